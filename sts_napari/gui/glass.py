"""A clear sheet over napari's canvas that the marks are drawn on.

They could be napari layers, but those take tens of milliseconds for every change.
"""

from qtpy.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from qtpy.QtGui import QMouseEvent, QPainter, QWheelEvent
from qtpy.QtWidgets import QMainWindow, QWidget

from sts_napari.gui.canvas import Canvas
from sts_napari.gui.marks import Marks
from sts_napari.gui.steering import Steering, place_of


class Glass(QWidget):
    def __init__(self, under: QWidget, canvas: Canvas, marks: Marks) -> None:
        super().__init__(under)
        self._canvas, self._marks = canvas, marks
        self._steering = Steering(canvas.view, canvas.view.look)
        self._mouse: QPointF | None = None
        self._refit = QTimer(self, singleShot=True, timeout=self._resized)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent;")
        self.resize(under.size())
        under.installEventFilter(self)
        marks.changed.connect(self.update)

    def paintEvent(self, _: object) -> None:
        if self._canvas.flat:
            with QPainter(self) as painter:
                self._marks.paint(painter, self._canvas.view.frame, self._mouse)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(event.size())
            self._refit.start()
        elif event.type() in (QEvent.Type.MouseMove, QEvent.Type.Leave):
            self._mouse = place_of(event) if event.type() == QEvent.Type.MouseMove else None
            self.update()
        if isinstance(event, QMouseEvent | QWheelEvent) and self.isVisible() and self._canvas.flat:
            return self._canvas.volume and self._steering.takes(event, self._canvas.view.frame)
        return False

    def _resized(self) -> None:
        if self._canvas.flat:
            self._canvas.view.refit()


def canvas_widget(window: QWidget) -> QWidget | None:
    """napari does not hand out the widget that it draws on, but Qt can find it."""
    central = window.centralWidget() if isinstance(window, QMainWindow) else None
    widgets = central.findChildren(QWidget) if central else []
    return next((widget for widget in widgets if widget.inherits("QOpenGLWidget")), None)
