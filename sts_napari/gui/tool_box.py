"""The tools' buttons, and how the scan is shown."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QSlider, QWidget

from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.lettering import Lettering
from sts_napari.gui.parts import column, row
from sts_napari.gui.tools import Tool, Tools
from sts_napari.gui.view import PLANES
from sts_napari.kinds import Kind

BUTTONS = (
    ("select", "click", "brush", "eraser", "outline", "split", "merge"),
    ("new", "undo", "redo", "outlines", "doubt", "fit", "plane"),
)


class ToolBox(QWidget):
    def __init__(self, desk: Desk, tools: Tools, lettering: Lettering, actions: Actions) -> None:
        super().__init__()
        self._desk, self._tools, self._actions, canvas = desk, tools, actions, desk.canvas
        self.brush = _slider(1, 60, tools.brush, "The size of the brush and the eraser ([ and ])")
        self.level = _slider(-50, 50, 0, "Level: darker or brighter")
        self.window_width = _slider(-50, 50, 0, "Window: less or more contrast")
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
        actions.on("smaller", lambda: tools.set_brush(int(tools.brush / 1.2)))
        actions.on("larger", lambda: tools.set_brush(int(tools.brush * 1.2) + 1))
        actions.on("fit", canvas.view.toggle_whole)
        actions.on("plane", self._turn)
        actions["numbers"].setChecked(True)
        actions["numbers"].toggled.connect(lettering.show_numbers)
        actions["outlines"].toggled.connect(canvas.set_outline_only)
        actions["doubt"].toggled.connect(canvas.set_doubt_shown)
        self.brush.valueChanged.connect(tools.set_brush)
        self.level.valueChanged.connect(self._set_window)
        self.window_width.valueChanged.connect(self._set_window)
        tools.changed.connect(self._show)
        desk.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        scan = self._desk.canvas.scan
        volume = scan is not None and scan.kind is Kind.CBCT
        for tool in Tool:
            self._actions[tool].setChecked(tool is self._tools.tool)
        self._actions["click"].setEnabled(not volume)
        self.buttons["plane"].setVisible(volume)
        self._actions["plane"].setText(self._plane())
        self.brush.setValue(self._tools.brush)

    def _plane(self) -> str:
        order = self._desk.canvas.viewer.dims.order
        return next((name for name, axes in PLANES.items() if axes[0] == order[0]), "Axial")

    def _turn(self) -> None:
        names, sheet = list(PLANES), self._desk.sheet
        self._desk.canvas.view.set_plane(names[(names.index(self._plane()) + 1) % len(names)])
        if sheet and (tooth := sheet.teeth.get(self._desk.selected)):
            self._desk.canvas.view.go_to(tooth.centre)
        self._show()

    def _set_window(self, _: int) -> None:
        self._desk.canvas.set_window(
            -self.level.value() / 100, 2 ** (-self.window_width.value() / 25)
        )


def _slider(low: int, high: int, value: int, tip: str) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal, toolTip=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
    slider.setRange(low, high)
    slider.setValue(value)
    return slider
