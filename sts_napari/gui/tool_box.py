"""The tools' buttons, and how the scan is shown."""

from functools import partial

from qtpy.QtWidgets import QLabel, QWidget

from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.marks import Marks
from sts_napari.gui.parts import column, row, slider
from sts_napari.gui.tools import Tool, Tools

BUTTONS = (
    ("select", "click", "brush", "eraser", "outline", "split", "merge"),
    ("new", "undo", "redo", "outlines", "doubt", "fit"),
)


class ToolBox(QWidget):
    def __init__(self, desk: Desk, tools: Tools, marks: Marks, actions: Actions) -> None:
        super().__init__()
        self._desk, self._tools, self._actions, canvas = desk, tools, actions, desk.canvas
        self.brush = slider(
            1, 60, tools.brush.size, "The size of the brush and the eraser ([ and ])"
        )
        self.level = slider(-50, 50, 0, "Level: darker or brighter")
        self.window_width = slider(-50, 50, 0, "Window: less or more contrast")
        self.buttons = {name: actions.button(name) for line in BUTTONS for name in line}
        lines = [row(*(self.buttons[name] for name in line)) for line in BUTTONS]
        sliders = row(
            QLabel("Size"),
            self.brush,
            QLabel("Level"),
            self.level,
            QLabel("Window"),
            self.window_width,
        )
        self.setLayout(column(*lines, sliders))

        for tool in Tool:
            actions.on(tool, partial(tools.use, tool))
        actions.on("new", tools.new_tooth)
        actions.on("undo", tools.undo)
        actions.on("redo", partial(tools.undo, redo=True))
        actions.on("smaller", lambda: tools.set_brush(int(tools.brush.size / 1.2)))
        actions.on("larger", lambda: tools.set_brush(int(tools.brush.size * 1.2) + 1))
        actions.on("fit", canvas.view.toggle_whole)
        canvas.preset_used.connect(self._centre_window)
        actions["numbers"].setChecked(True)
        actions["numbers"].toggled.connect(marks.show_numbers)
        actions["outlines"].toggled.connect(canvas.set_outline_only)
        actions["doubt"].toggled.connect(canvas.set_doubt_shown)
        self.brush.valueChanged.connect(tools.set_brush)
        self.level.valueChanged.connect(self._set_window)
        self.window_width.valueChanged.connect(self._set_window)
        tools.changed.connect(self._show)
        desk.changed.connect(self._name_overlay)
        self._wanted = {"Doubt": False, "Changes": True}
        self._show()

    def _show(self) -> None:
        for tool in Tool:
            self._actions[tool].setChecked(tool is self._tools.tool)
        self.brush.setValue(self._tools.brush.size)

    def _name_overlay(self) -> None:
        """A mask that waits for a grade shows what was changed in place of the model's doubt."""
        action, sheet = self._actions["doubt"], self._desk.sheet
        if sheet is not None and action.text() != (
            name := "Changes" if sheet.record.changes else "Doubt"
        ):
            self._wanted[action.text()] = action.isChecked()
            action.setText(name)
            action.setChecked(self._wanted[name])

    def _centre_window(self) -> None:
        self.level.setValue(0)
        self.window_width.setValue(0)

    def _set_window(self, _: int) -> None:
        self._desk.canvas.set_window(
            -self.level.value() / 100, 2 ** (-self.window_width.value() / 25)
        )
