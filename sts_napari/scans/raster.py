"""Panoramics and their masks as PNG, JPEG, TIFF or BMP."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans.scan import Geometry, Scan, check_size, size_in_words

FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B")


def read_scan(path: Path) -> Scan:
    array = _grey(_open(path))
    return Scan(array, Geometry(array.shape, (1.0, 1.0)))


def read_mask(path: Path, on: Geometry | None) -> Scan:
    array = _mask_values(_open(path))
    if on is not None and array.shape != on.shape:
        found, wanted = size_in_words(array.shape[::-1]), size_in_words(on.shape[::-1])
        raise UnreadableError(f"it is {found} where {wanted} is needed")
    return Scan(array, Geometry(array.shape, (1.0, 1.0)))


def write(file: BinaryIO, array: Array) -> None:
    Image.fromarray(array).save(file, "PNG", compress_level=1)


def _open(path: Path) -> Image.Image:
    with Image.open(path, formats=FORMATS) as image:
        check_size(image.size, Kind.PXI)
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise UnreadableError("it has several pages; save the panoramic alone")
        return ImageOps.exif_transpose(image)


def _grey(image: Image.Image) -> Array:
    if image.mode not in DEEP_MODES:
        return np.asarray(image.convert("L"))
    array = np.asarray(image)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _mask_values(image: Image.Image) -> Array:
    if image.mode == "P":
        # A grey palette is a way to store grey values; in a coloured one the index is the label.
        indices = np.asarray(image)
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        used = palette[np.flatnonzero(np.bincount(indices.ravel()))]
        return palette[indices, 0] if (used == used[:, :1]).all() else indices
    if image.mode == "L" or image.mode in DEEP_MODES:
        return _grey(image)
    pixels = np.asarray(image.convert("RGBA"))
    colour = pixels[..., :3] * (pixels[..., 3:] > 127)
    if (colour == colour[..., :1]).all():
        drawn = pixels[..., 3] > 127
        # Black strokes on a transparent sheet: only the alpha channel tells where they are.
        return colour[..., 0] if colour.any() or drawn.all() else drawn.astype(np.uint8)
    # Colours carry no numbers, whatever their brightness happens to be.
    return np.where(colour.max(axis=-1) > 31, np.uint8(255), np.uint8(0))
