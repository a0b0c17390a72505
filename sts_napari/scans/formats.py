"""The one door through which scans and masks are read and written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from nibabel.filebasedimages import ImageFileError
from PIL import Image, UnidentifiedImageError

from sts_napari.arrays import Array, Mask
from sts_napari.errors import UnreadableError
from sts_napari.files import atomic_write
from sts_napari.kinds import Kind
from sts_napari.scans import nifti, raster
from sts_napari.scans.names import kind_of
from sts_napari.scans.scan import Geometry, Scan, limit_in_words


def read_scan(path: Path) -> Scan:
    """Read a panoramic or a CBCT, or raise `UnreadableError` with the cause."""
    with _causes(path) as kind:
        scan = raster.read_scan(path) if kind is Kind.PXI else nifti.read_scan(path)
    if scan.array.dtype.kind == "f" and not (finite := np.isfinite(scan.array)).all():
        # Resampling tools fill what lies outside the field with NaN.
        darkest = scan.array[finite].min() if finite.any() else 0
        return Scan(np.where(finite, scan.array, darkest), scan.geometry, scan.note)
    return scan


def read_mask(path: Path, on: Geometry | None = None) -> Scan:
    """Read a mask's stored values. With `on`, it must lie on that grid, in any axis order."""
    with _causes(path) as kind:
        return raster.read_mask(path, on) if kind is Kind.PXI else nifti.read_mask(path, on)


def write_mask(path: Path, mask: Mask, on: Geometry, *, binary: bool = False) -> None:
    """Write a mask in the standard orientation back onto its source's grid."""
    with atomic_write(path) as file:
        encode_mask(file, mask, on, binary=binary)


def encode_mask(file: BinaryIO, mask: Mask, on: Geometry, *, binary: bool = False) -> None:
    """Write PNG or gzipped NIfTI. Binary is 0/255 in a PNG, so that it shows, and 0/1 in NIfTI."""
    if mask.shape != on.shape:
        raise ValueError(f"a mask of shape {mask.shape} does not lie on a grid of {on.shape}")
    tooth = np.uint8(255 if on.kind is Kind.PXI else 1)
    _encode(file, (mask > 0) * tooth if binary else mask, on)


def write_scan(path: Path, scan: Scan) -> None:
    with atomic_write(path) as file:
        _encode(file, scan.array, scan.geometry)


def _encode(file: BinaryIO, array: Array, on: Geometry) -> None:
    if on.kind is Kind.PXI:
        raster.write(file, array)
    else:
        nifti.write(file, array, on)


@contextmanager
def _causes(path: Path) -> Iterator[Kind]:
    """Turn whatever a decoder raises into a cause that a user can act on."""
    if not path.exists():
        raise UnreadableError("there is no such file")
    kind = kind_of(path)
    if kind is None:
        raise UnreadableError("only PNG, JPEG, TIFF, BMP and NIfTI files can be read")
    try:
        yield kind
    except UnreadableError:
        raise
    except PermissionError as error:
        raise UnreadableError("you have no permission to read it") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(f"it is {limit_in_words(kind)}") from error
    except MemoryError as error:
        raise UnreadableError("there is not enough free memory to read it") from error
    except (UnidentifiedImageError, ImageFileError) as error:
        cause = "its content is not what its name says" if path.stat().st_size else "it is empty"
        raise UnreadableError(cause) from error
    except Exception as error:  # the decoders raise a dozen unrelated types on damaged files
        detail = str(error).partition("\n")[0]
        raise UnreadableError(f"it is damaged or cut short ({detail})") from error
