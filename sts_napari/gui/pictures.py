"""Arrays as Qt images."""

from collections.abc import Iterable

import numpy as np
from qtpy.QtGui import QColor, QImage

from sts_napari.arrays import Array, Mask
from sts_napari.teeth.colours import tooth_colour

TEETH_OPACITY = 0.3
RGB = (np.array([tooth_colour(code) for code in range(256)]) * 255).astype(np.uint8)
OPAQUE = [int(value) for value in RGB.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1])]


def grey(values: Array, window: tuple[float, float]) -> QImage:
    low, high = window
    levels = (values.astype(np.float32) - low) * (255 / (high - low))
    return _image(levels.clip(0, 255).astype(np.uint8), QImage.Format.Format_Grayscale8)


def teeth(mask: Mask, opacity: float = TEETH_OPACITY) -> QImage:
    return _indexed(mask, [0, *(round(255 * opacity) << 24 | rgb for rgb in OPAQUE[1:])])


def outlines(mask: Mask, width: int = 1) -> QImage:
    return teeth(mask * edges(mask, width), 1)


def edges(mask: Mask, width: int) -> Array:
    """The pixels of each tooth that lie at its rim."""
    edge = np.zeros(mask.shape, bool)
    for codes, marks in ((mask, edge), (mask.T, edge.T)):
        differs = codes[width:] != codes[:-width]
        marks[width:] |= differs
        marks[:-width] |= differs
    return edge & (mask > 0)


def tint(strength: Mask, colour: str, opacities: Iterable[int] = range(256)) -> QImage:
    rgb = QColor(colour).rgb() & 0xFFFFFF
    image = _indexed(strength, [alpha << 24 | rgb for alpha in opacities])
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def coloured(rgb: Array) -> QImage:
    return _image(rgb.astype(np.uint8), QImage.Format.Format_RGB888)


def _indexed(values: Mask, table: list[int]) -> QImage:
    image = _image(values, QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image


def _image(pixels: Array, layout: QImage.Format) -> QImage:
    height, width = pixels.shape[:2]
    row = pixels.size // max(height, 1)
    return QImage(pixels.tobytes(), width, height, row, layout).copy()
