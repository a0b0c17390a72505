"""Every command's words and key, in one table for the buttons, the menus and the help."""

from collections.abc import Callable
from dataclasses import dataclass

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QAction, QMenu, QSizePolicy, QToolButton, QWidget


@dataclass(frozen=True)
class Command:
    label: str
    keys: tuple[str, ...]
    does: str
    toggles: bool = False
    repeats: bool = False  # while its key is held


def _command(
    label: str, key: str, does: str, toggles: bool = False, repeats: bool = False
) -> Command:
    return Command(label, tuple(key.split(" or ")) if key else (), does, toggles, repeats)


COMMANDS = {
    "next": _command("▶", "N or PgDown", "Next case"),
    "previous": _command("◀", "P or PgUp", "Previous case"),
    "excellent": _command("Excellent", "1", "Excellent: accept the case as a training label"),
    "good": _command("Good", "2", "Good: send the case back for a touch-up"),
    "fair": _command("Fair", "3", "Fair: have the case outlined again"),
    "poor": _command("Poor", "4", "Poor: have the case outlined again"),
    "tooth_excellent": _command("Excellent", "Alt+1", "Grade the selected tooth excellent"),
    "tooth_good": _command("Good", "Alt+2", "Grade the selected tooth good"),
    "tooth_fair": _command("Fair", "Alt+3", "Grade the selected tooth fair"),
    "tooth_poor": _command("Poor", "Alt+4", "Grade the selected tooth poor"),
    "tooth_ungraded": _command(
        "Not graded singly", "Alt+0", "Take back the selected tooth's grade"
    ),
    "feedback": _command("Feedback", "F", "Type feedback on the case"),
    "tooth_feedback": _command(
        "Feedback on this tooth", "Shift+F", "Type feedback on the selected tooth"
    ),
    "submit": _command("Submit", "Ctrl+Return", "Hand the case in; this accepts a touch-up"),
    "aside": _command("Set aside", "A", "Set an unusable scan aside, or bring it back"),
    "select": _command("Select", "S", "Click to select a tooth, drag to move the scan", True),
    "click": _command(
        "Click", "C", "Click a missed tooth or part to add it, or inside a tooth to trim it", True
    ),
    "brush": _command(
        "Brush", "B", "Paint the tooth that the stroke starts on, or a new one", True
    ),
    "eraser": _command("Eraser", "E", "Erase", True),
    "outline": _command(
        "Outline", "O", "Draw round a tooth to add it or to replace its outline", True
    ),
    "split": _command("Split", "X", "Draw a line between two teeth that share a colour", True),
    "merge": _command("Merge", "M", "Click the piece that belongs to the selected tooth", True),
    "missed": _command(
        "Missed", "K", "Click where a tooth was missed; this makes the case poor", True
    ),
    "new": _command("New tooth", "T", "Make the next stroke or click a tooth of its own"),
    "delete": _command("Delete tooth", "Del or Backspace", "Delete the selected tooth"),
    "islands": _command(
        "Remove islands", "U", "Keep the selected tooth's largest piece, or clear all crumbs"
    ),
    "renumber": _command("Renumber…", "R", "Type the selected tooth's number"),
    "shift_left": _command(
        "Shift left", ",", "Shift the selected tooth's number left, with those in its way"
    ),
    "shift_right": _command(
        "Shift right", ".", "Shift the selected tooth's number right, with those in its way"
    ),
    "swap": _command(
        "Swap left and right", "", "Exchange the quadrants of the selected tooth's jaw"
    ),
    "look": _command("Next flagged", "Q", "Go to the next remark, warning or doubted tooth"),
    "undo": _command("Undo", "Ctrl+Z", "Undo", repeats=True),
    "redo": _command("Redo", "Ctrl+Y or Ctrl+Shift+Z", "Redo", repeats=True),
    "smaller": _command("Smaller brush", "[", "Smaller brush", repeats=True),
    "larger": _command("Larger brush", "]", "Larger brush", repeats=True),
    "outlines": _command("Outlines", "V", "Show the teeth as outlines only", True),
    "numbers": _command("Numbers", "L", "Show the teeth's numbers on the scan", True),
    "doubt": _command(
        "Doubt",
        "D",
        "Show in orange where the model is unsure, or what a dentist has changed",
        True,
    ),
    "fit": _command("Fit", "Z", "Show all the teeth, then the whole scan"),
    "plane": _command("Next plane", "W", "Make the next plane of a CBCT the large one"),
    "bone": _command("Bone", "H", "Show a CBCT with the contrast for bone", True),
    "tooth": _command("Tooth", "J", "Show a CBCT with the contrast for teeth", True),
    "between": _command(
        "Fill between", "I", "Carry what you drew on a few slices through the slices between"
    ),
    "limit": _command(
        "Limit", "G", "In a CBCT, brush only what is brighter, and erase only what is darker", True
    ),
    "help": _command("Help", "F1", "Help"),
}


def keys_in_words(command: Command) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(QKeySequence(key).toString(native) for key in command.keys)


class Actions(dict[str, QAction]):
    """The commands as Qt actions, whose keys work wherever the window's focus is."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__()
        for name, command in COMMANDS.items():
            action = self[name] = QAction(command.label, panel)
            action.setShortcuts([QKeySequence(key) for key in command.keys])
            action.setToolTip(
                f"{command.does} ({keys_in_words(command)})" if command.keys else command.does
            )
            action.setCheckable(command.toggles)
            action.setAutoRepeat(command.repeats)
            panel.addAction(action)

    def on(self, name: str, call: Callable[[], object]) -> None:
        self[name].triggered.connect(lambda *_: call())

    def button(self, name: str) -> QToolButton:
        button = _button()
        button.setDefaultAction(self[name])
        return button

    def claim_keys(self, window: QWidget) -> None:
        """Qt ignores a key that two actions have, so napari's menus give up those that we use."""
        ours = {key.toString() for action in self.values() for key in action.shortcuts()}
        in_menus = [action for menu in window.findChildren(QMenu) for action in menu.actions()]
        for action in {*window.findChildren(QAction), *in_menus} - set(self.values()):
            action.setShortcuts([key for key in action.shortcuts() if key.toString() not in ours])


def push_button(label: str, tip: str, call: Callable[[], object]) -> QToolButton:
    button = _button(label, tip)
    button.clicked.connect(lambda *_: call())
    return button


def menu_button(label: str, tip: str, menu: QMenu) -> QToolButton:
    button = _button(label, tip)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def _button(label: str = "", tip: str = "") -> QToolButton:
    button = QToolButton(text=label, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
    button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    return button
