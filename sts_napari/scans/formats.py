"""The one door through which scans and masks are read and written.

What only volumes need is imported late: nibabel takes a third of a second to load.
"""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.errors import UnreadableError
from sts_napari.files import atomic_write
from sts_napari.kinds import Kind
from sts_napari.scans import annotations, raster
from sts_napari.scans.causes import causes
from sts_napari.scans.finding import source_at
from sts_napari.scans.names import kind_of
from sts_napari.scans.scan import Geometry, Scan
from sts_napari.scans.source import Form, Given, Source


def read_scan(where: Path | Source, given: Given | None = None) -> Scan:
    """Read a panoramic or a CBCT, or raise `UnreadableError` with the cause."""
    source = where if isinstance(where, Source) else source_at(where)
    with causes(source.path):
        if source.kind is Kind.CBCT:
            from sts_napari.scans.volume_formats import volume_of
            from sts_napari.scans.volumes import scan_from

            scan = scan_from(volume_of(source), given or source.given)
        elif source.form is Form.DICOM:
            from sts_napari.scans.dicom.reading import read_radiograph

            scan = read_radiograph(source)
        else:
            embedded = source.form is Form.LABELME
            scan = (annotations.embedded_scan if embedded else raster.read_scan)(source.path)
    if scan.array.dtype.kind == "f" and not (finite := np.isfinite(scan.array)).all():
        # Resampling tools fill what lies outside the field with NaN.
        darkest = scan.array[finite].min() if finite.any() else 0
        return replace(scan, array=np.where(finite, scan.array, darkest))
    return scan


def read_mask(path: Path, on: Geometry | None = None) -> Scan:
    """Read a mask's stored values. With `on`, it must lie on that grid, in any axis order."""
    with causes(path):
        if (kind := kind_of(path)) is None:
            raise UnreadableError("it is neither a picture nor a volume")
        if kind is Kind.PXI:
            return raster.read_mask(path, on)
        from sts_napari.scans.volume_formats import volume_in
        from sts_napari.scans.volumes import mask_from

        return mask_from(volume_in(path), on)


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
        raster.write(file, array, on)
    else:
        from sts_napari.scans import nifti

        nifti.write(file, array, on)
