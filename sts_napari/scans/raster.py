"""Panoramics and their masks as PNG, JPEG, TIFF or BMP."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans.scan import Geometry, Scan, check_size, size_in_words

FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B")


def read_scan(file: Path | BinaryIO) -> Scan:
    array = grey(_open(file))
    return Scan(array, Geometry(array.shape, (1.0, 1.0)))


def read_mask(path: Path, on: Geometry | None) -> Scan:
    array = _mask_values(_open(path))
    if on is not None and array.shape != on.shape:
        found, wanted = size_in_words(array.shape[::-1]), size_in_words(on.shape[::-1])
        raise UnreadableError(f"it is {found} where {wanted} is needed")
    return (
        Scan(np.flip(array, on.flipped), on)
        if on
        else Scan(array, Geometry(array.shape, (1.0, 1.0)))
    )


def write(file: BinaryIO, array: Array, on: Geometry) -> None:
    """Values that PNG cannot hold are stretched to 16 bits."""
    if array.dtype not in (np.uint8, np.uint16):
        values = array.astype(np.float32) - array.min()
        array = np.rint(values * (65535 / (values.max() or 1))).astype(np.uint16)
    Image.fromarray(np.flip(array, on.flipped)).save(file, "PNG", compress_level=1)


def _open(file: Path | BinaryIO) -> Image.Image:
    with Image.open(file, formats=FORMATS) as image:
        check_size(image.size, Kind.PXI)
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise UnreadableError("it has several pages; save the panoramic alone")
        if image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0].args):
            return ImageOps.exif_transpose(_deep_colour(image))
        return ImageOps.exif_transpose(image)


def _deep_colour(image: Any) -> Image.Image:
    """Pillow keeps only the high byte of 16-bit colours, which is 4 bits of a 12-bit radiograph."""
    import imagecodecs

    image.fp.seek(0)
    decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
    colours = decode(image.fp.read())
    colours = colours if colours.shape[-1] <= 4 else np.moveaxis(colours, 0, -1)
    deep = Image.fromarray(np.rint(colours[..., :3].mean(axis=-1)).astype(np.uint16))
    deep.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return deep


def grey(image: Image.Image) -> Array:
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
        return grey(image)
    pixels = np.asarray(image.convert("RGBA"))
    colour = pixels[..., :3] * (pixels[..., 3:] > 127)
    if (colour == colour[..., :1]).all():
        drawn = pixels[..., 3] > 127
        # Black strokes on a transparent sheet: only the alpha channel tells where they are.
        return colour[..., 0] if colour.any() or drawn.all() else drawn.astype(np.uint8)
    # Colours carry no numbers, whatever their brightness happens to be.
    return np.where(colour.max(axis=-1) > 31, np.uint8(255), np.uint8(0))
