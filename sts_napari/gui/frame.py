"""How one plane of a scan lies on one widget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qtpy.QtCore import QPointF, QRectF

from sts_napari.arrays import Array, Box

# The array's axis that is cut, then those that run down and across the screen.
PLANES = {"Axial": (0, 1, 2), "Coronal": (1, 0, 2), "Sagittal": (2, 0, 1)}


@dataclass(frozen=True)
class Frame:
    """Pairs are (down, across). A pixel of the scan has all of the scan's axes."""

    axes: list[int]
    centre: Array  # of the widget, in the scan's units of length
    zoom: float  # screen pixels for each such unit
    size: Array  # of the widget
    spacing: Array
    cursor: tuple[int, ...]  # the pixel that all planes go through

    @property
    def cut(self) -> int | None:
        """The axis that this is a slice of; None for a panoramic."""
        return next((axis for axis in range(len(self.spacing)) if axis not in self.axes), None)

    @property
    def plane(self) -> Box:
        return tuple(
            slice(at, at + 1) if axis == self.cut else slice(None)
            for axis, at in enumerate(self.cursor)
        )

    def flat(self, part: Array) -> Array:
        """A part of this plane as a picture."""
        return part if self.cut is None else part.squeeze(self.cut)

    def to_screen(self, pixel: Sequence[float] | Array) -> QPointF:
        y, x = ((pixel * self.spacing)[self.axes] - self.centre) * self.zoom + self.size / 2
        return QPointF(x, y)

    def rectangle(self, box: Box) -> QRectF:
        low, high = np.array([(side.start, side.stop) for side in box]).T - 0.5
        return QRectF(self.to_screen(low), self.to_screen(high))

    def to_pixel(self, point: QPointF) -> Array:
        pixel = np.array(self.cursor, float)
        place = (np.array([point.y(), point.x()]) - self.size / 2) / self.zoom + self.centre
        pixel[self.axes] = place / self.spacing[self.axes]
        return pixel


def fitted(box: Box, axes: list[int], spacing: Sequence[float], size: Array) -> tuple[Array, float]:
    """The centre and zoom that show a box."""
    edges = np.array([(box[axis].start, box[axis].stop) for axis in axes]) - 0.5
    edges *= np.take(spacing, axes)[:, None]
    return edges.mean(axis=1), 0.98 * float(min(np.maximum(size, 1) / np.ptp(edges, axis=1)))
