"""The doubt, the outlines and the selected tooth, in any plane. napari is slow at all three."""

import numpy as np
from qtpy.QtCore import QPointF
from qtpy.QtGui import QImage, QPainter

from sts_napari.arrays import Array, Box, Mask, bounding_box
from sts_napari.gui import pictures
from sts_napari.gui.frame import Frame
from sts_napari.teeth.colours import DOUBT

# The overlay's opacity for each value of the map: it begins at 90, and is strongest at 220.
OPACITIES = np.interp(np.arange(256), (90, 220), (0, 170)).astype(int).tolist()
LINE = 2  # screen pixels


class DoubtPainter:
    """Keeps its last picture of each plane, since every move of the mouse draws it again."""

    def __init__(self) -> None:
        self._last: dict[int | None, tuple[Array, int, QImage]] = {}

    def paint(self, painter: QPainter, frame: Frame, values: Array, seen: Box) -> None:
        """`values` cover the box `seen`, at any resolution."""
        cut, index = frame.cut, 0
        if cut is not None:
            side = seen[cut]
            share = (frame.cursor[cut] + 0.5 - side.start) / (side.stop - side.start)
            if not 0 <= share < 1:
                return
            index = int(share * values.shape[cut])
        last = self._last.get(cut)
        if last is None or last[0] is not values or last[1] != index:
            plane = values if cut is None else values.take(index, cut)
            picture = pictures.tint(plane, DOUBT, OPACITIES)
            last = self._last[cut] = values, index, picture
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(frame.rectangle(seen), last[2])


def paint_teeth(
    painter: QPainter, frame: Frame, mask: Mask, selected: int, *, outlines: bool
) -> None:
    """All teeth's outlines if wanted, and the selected tooth. They are traced on the screen's own
    pixels, so they are as quick and as thin at any zoom."""
    seen = _on_screen(frame, mask)
    if outlines:
        painter.drawImage(0, 0, pictures.outlines(seen, LINE))
    rows, columns = box = bounding_box(seen == (selected or -1), LINE)
    if (tooth := seen[box] * (seen[box] == selected)).size:
        if not outlines:
            painter.drawImage(columns.start, rows.start, pictures.teeth(tooth))
        rim = pictures.edges(tooth, LINE if outlines else 1) * np.uint8(255)
        painter.drawImage(columns.start, rows.start, pictures.tint(rim, "white"))


def _on_screen(frame: Frame, mask: Mask) -> Mask:
    plane = frame.flat(mask[frame.plane])
    corner = frame.to_pixel(QPointF(0.5, 0.5))[frame.axes]
    steps = 1 / frame.zoom / frame.spacing[frame.axes]
    for axis, (first, step, count) in enumerate(zip(corner, steps, frame.size, strict=True)):
        at = np.rint(first + step * np.arange(count)).astype(int)
        beyond = (at < 0) | (at >= plane.shape[axis])
        plane = plane.take(at, axis, mode="clip")
        plane.swapaxes(0, axis)[beyond] = 0
    return plane
