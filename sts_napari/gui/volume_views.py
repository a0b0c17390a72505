"""All that a CBCT has beside napari's canvas: two more planes, two overviews, and its own tools."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QSplitter, QWidget

from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.frame import PLANES
from sts_napari.gui.marks import Marks
from sts_napari.gui.overview_panes import SurfacePane, UnrolledPane
from sts_napari.gui.overviews import Overviews
from sts_napari.gui.parts import STYLE, column, row, slider
from sts_napari.gui.plane_pane import PlanePane
from sts_napari.gui.tools import Tools
from sts_napari.scans.preview import PRESETS

# Shares of the window.
SIDE, FOOT = 0.24, 0.33
OWN = ("plane", "between", "limit", *PRESETS)


class VolumeViews:
    def __init__(self, desk: Desk, tools: Tools, marks: Marks, actions: Actions) -> None:
        self._desk, self._tools, self._actions = desk, tools, actions
        self._docks: list[QDockWidget] = []
        self._allowed = False
        self.overviews = Overviews(desk)
        self.planes = [PlanePane(desk, tools, marks, rank) for rank in (0, 1)]
        self.surface = SurfacePane(desk, self.overviews)
        self.unrolled = UnrolledPane(desk, self.overviews, marks)
        self.limit = slider(0, 130, 60, "The brush's limit, from soft tissue to beyond dentine")

        self.side, self.foot = QSplitter(Qt.Orientation.Vertical), QWidget(styleSheet=STYLE)
        for pane in (*self.planes, self.surface):
            self.side.addWidget(pane)
        buttons = map(actions.button, ("plane", *PRESETS, "between", "limit"))
        self.foot.setLayout(column(row(*buttons, self.limit), self.unrolled, stretch=self.unrolled))

        actions.on("plane", self._turn)
        actions.on("between", tools.between.carry)
        for name in PRESETS:
            actions.on(name, partial(self._use_preset, name))
        actions["limit"].toggled.connect(self._set_limit)
        self.limit.valueChanged.connect(partial(self._limit_moved, actions))
        desk.changed.connect(self._show)
        desk.canvas.view.framed.connect(self._show)
        self._show()

    def allow(self, allowed: bool) -> None:
        """They come and go with the panel."""
        self._allowed = allowed
        self._show()

    def _show(self) -> None:
        canvas = self._desk.canvas
        for name in OWN:
            self._actions[name].setEnabled(canvas.volume)
        for name in PRESETS:
            self._actions[name].setChecked(name == canvas.preset)
        wanted = canvas.volume and self._allowed
        if wanted and not self._docks:
            self._dock()
        for dock in self._docks:
            if dock.isHidden() == wanted:
                dock.setVisible(wanted)
                self._hide_slice_numbers(wanted)

    def _hide_slice_numbers(self, hidden: bool) -> None:
        """Each plane shows its own, and on Qt 5 napari clips those beside its slider."""
        for label in self.side.window().findChildren(QWidget):
            if label.objectName().startswith("slice_label"):
                label.setHidden(hidden)

    def _dock(self) -> None:
        window = self._desk.canvas.viewer.window
        for widget, area, name in ((self.side, "left", "Planes"), (self.foot, "bottom", "Arch")):
            dock = window.add_dock_widget(widget, area=area, name=name, add_vertical_stretch=False)
            dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
            dock.setTitleBarWidget(QWidget())
            self._docks.append(dock)
        self._hide_slice_numbers(True)
        main = self.side.window()
        main.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
        main.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        main.resizeDocks(self._docks[:1], [int(main.width() * SIDE)], Qt.Orientation.Horizontal)
        main.resizeDocks(self._docks[1:], [int(main.height() * FOOT)], Qt.Orientation.Vertical)

    def _turn(self) -> None:
        names, view = list(PLANES), self._desk.canvas.view
        view.set_plane(names[(names.index(view.plane) + 1) % len(names)])

    def _use_preset(self, name: str) -> None:
        self._desk.canvas.use_preset(name)
        self._show()

    def _limit_moved(self, actions: Actions, _: int) -> None:
        actions["limit"].setChecked(True)
        self._set_limit(True)

    def _set_limit(self, on: bool) -> None:
        self._tools.brush.limit = self.limit.value() / 100 if on else None
        self._tools.changed.emit()
