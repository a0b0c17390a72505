"""Arrays as Qt images."""

import numpy as np
from qtpy.QtGui import QColor, QImage
from skimage.segmentation import find_boundaries

from sts_napari.arrays import Array, Mask
from sts_napari.teeth.colours import tooth_colour

RGB = (np.array([tooth_colour(code) for code in range(256)]) * 255).astype(np.uint8)
OPAQUE = [int(value) for value in RGB.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1])]


def grey(values: Array, window: tuple[float, float]) -> QImage:
    low, high = window
    levels = (values.astype(np.float32) - low) * (255 / (high - low))
    return _image(levels.clip(0, 255).astype(np.uint8), QImage.Format.Format_Grayscale8)


def teeth(mask: Mask, selected: int, *, outlines: bool) -> QImage:
    if outlines:
        mask = mask * find_boundaries(mask, mode="inner")
    alphas = [0, *[255 if outlines else 77] * 255]
    alphas[selected] = max(alphas[selected], 140) * bool(selected)
    return _indexed(mask, [alpha << 24 | rgb for alpha, rgb in zip(alphas, OPAQUE, strict=True)])


def tint(strength: Mask, colour: str) -> QImage:
    rgb = QColor(colour).rgb() & 0xFFFFFF
    return _indexed(strength, [alpha << 24 | rgb for alpha in range(256)])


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
