"""One of the two planes beside napari's canvas. The tools work in it just as there."""

import numpy as np
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QMouseEvent, QPainter, QWheelEvent
from qtpy.QtWidgets import QWidget

from sts_napari.arrays import Array, Box
from sts_napari.gui import pictures
from sts_napari.gui.desk import Desk
from sts_napari.gui.frame import PLANES, Frame, fitted
from sts_napari.gui.marks import Marks
from sts_napari.gui.steering import Steering, place_of
from sts_napari.gui.tools import Tool, Tools

LEFT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton


class PlanePane(QWidget):
    def __init__(self, desk: Desk, tools: Tools, marks: Marks, rank: int) -> None:
        """`rank` is 0 or 1: which of the planes that are not the large one this is."""
        super().__init__(mouseTracking=True, minimumHeight=60)
        self._desk, self._tools, self._marks, self._rank = desk, tools, marks, rank
        self._view, self._canvas = desk.canvas.view, desk.canvas
        self._steering = Steering(self._view, self._look)
        self._own: tuple[Array, float] | None = None  # centre and zoom, once moved by hand
        self._mouse: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._view.framed.connect(self._follow)
        self._view.moved.connect(self._keep_cursor_in_sight)
        marks.changed.connect(self.update)

    @property
    def plane(self) -> str:
        return [name for name in PLANES if name != self._view.plane][self._rank]

    @property
    def frame(self) -> Frame:
        axes, size = list(PLANES[self.plane][1:]), np.array([self.height(), self.width()], float)
        centre, zoom = self._own or fitted(self._view.shown, axes, self._canvas.spacing, size)
        return self._view.frame_of(axes, centre, zoom, size)

    def paintEvent(self, _: object) -> None:
        canvas = self._canvas
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if canvas.scan is None or not canvas.volume:
                return
            frame = self.frame
            box = _in_sight(frame, canvas.scan.array.shape)
            if (mask := canvas.mask) is not None or canvas.scan.array[box].size:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                grey = pictures.grey(frame.flat(canvas.scan.array[box]), canvas.window)
                painter.drawImage(frame.rectangle(box), grey)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            if mask is not None and mask[box].size and not canvas.outline_only:
                painter.drawImage(frame.rectangle(box), pictures.teeth(frame.flat(mask[box])))
            self._marks.paint(painter, frame, self._mouse)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._mouse = None
            self.update()
        if not (isinstance(event, QMouseEvent | QWheelEvent) and self._canvas.volume):
            return bool(super().event(event))
        if not self._steering.takes(event, self.frame):
            self._use_tool(event)
        self._mouse = place_of(event)
        self.update()
        return True

    def _use_tool(self, event: QMouseEvent) -> None:
        frame, tools, place = self.frame, self._tools, place_of(event)
        if event.type() == QEvent.Type.MouseMove:
            pans = event.buttons() == (LEFT if tools.tool is Tool.SELECT else MIDDLE)
            if (pans or event.buttons() == MIDDLE) and self._mouse is not None:
                moved = place - self._mouse
                self._look(frame.centre - np.array([moved.y(), moved.x()]) / frame.zoom, frame.zoom)
            if event.buttons() & LEFT:
                tools.move(place)
        elif event.button() != LEFT:
            return
        elif event.type() == QEvent.Type.MouseButtonRelease:
            tools.release(place)
        elif event.type() == QEvent.Type.MouseButtonDblClick and tools.tool is Tool.SELECT:
            self._view.set_plane(self.plane)
        else:
            tools.press(frame, place)

    def _look(self, centre: Array, zoom: float) -> None:
        self._own = centre, zoom
        self.update()

    def _follow(self) -> None:
        self._own = None
        self.update()

    def _keep_cursor_in_sight(self) -> None:
        if self._canvas.volume and self.isVisible() and not self.underMouse():
            frame = self.frame
            if not self.rect().contains(frame.to_screen(frame.cursor).toPoint()):
                self._look((frame.spacing * frame.cursor)[frame.axes], frame.zoom)


def _in_sight(frame: Frame, shape: tuple[int, ...]) -> Box:
    low = np.floor(frame.to_pixel(QPointF(0, 0))).clip(0, shape)
    high = (np.ceil(frame.to_pixel(QPointF(*frame.size[::-1]))) + 1).clip(0, shape)
    return tuple(map(slice, low.astype(int).tolist(), high.astype(int).tolist()))
