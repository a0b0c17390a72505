"""The wheel and the right button in a CBCT's planes, the same on napari's canvas and beside it."""

from collections.abc import Callable

import numpy as np
from qtpy.QtCore import QEvent, QPointF, Qt

from sts_napari.arrays import Array
from sts_napari.gui.frame import Frame
from sts_napari.gui.view import View

NOTCH = 120  # of a mouse wheel; a touchpad sends parts of it
BUTTONS = (
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseButtonRelease,
    QEvent.Type.MouseButtonDblClick,
)


def place_of(event: QEvent) -> QPointF:
    return QPointF(event.position())


class Steering:
    def __init__(self, view: View, look: Callable[[Array, float], None]) -> None:
        self._view, self._look, self._turned = view, look, 0.0

    def takes(self, event: QEvent, frame: Frame) -> bool:
        """The wheel goes through the slices, or with Ctrl zooms. The right button aims."""
        right = Qt.MouseButton.RightButton
        if event.type() == QEvent.Type.Wheel:
            notches = event.angleDelta().y() / NOTCH
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                under = (frame.to_pixel(place_of(event)) * frame.spacing)[frame.axes]
                zoom = float(np.clip(frame.zoom * 1.2**notches, 0.3, 300))
                self._look(under + (frame.centre - under) * frame.zoom / zoom, zoom)
            else:
                self._turned, slices = np.modf(self._turned + notches)
                self._view.go_to(frame.cursor - slices * (np.arange(3) == frame.cut))
            return True
        pressed = event.type() in BUTTONS and event.button() == right
        if pressed or (event.type() == QEvent.Type.MouseMove and event.buttons() == right):
            self._view.go_to(frame.to_pixel(place_of(event)))
            return True
        return False
