"""Volumes as NIfTI."""

import math
from pathlib import Path
from typing import BinaryIO

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel.filebasedimages import ImageFileError

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.scans.causes import MISNAMED
from sts_napari.scans.orientation import tilt_degrees, to_stored
from sts_napari.scans.scan import Geometry
from sts_napari.scans.volumes import Volume, one_volume

MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
SLAB = 2**21  # voxels
MOST_DEFLATED = 1032  # the best ratio that gzip can reach


def open_volume(path: Path) -> Volume:
    try:
        image, zipped = nib.load(path), path.suffix.lower() == ".gz"
    except ImageFileError as error:
        raise UnreadableError(MISNAMED) from error
    if not isinstance(image, nib.Nifti1Image):
        raise UnreadableError("it is not a NIfTI volume")
    shape, header, dtype = one_volume(image.shape), image.header, image.get_data_dtype()
    if dtype.kind not in "uif":
        raise UnreadableError("it holds colours or complex numbers, not grey values")
    affine = np.array(image.affine)
    affine[:3] *= MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)

    def voxels(geometry: Geometry) -> Array:
        """Slab by slab into the standard array, so that it is never held twice."""
        # ISA-L inflates about three times faster than the zlib that nibabel would use.
        with (igzip.open if zipped else open)(path, "rb") as stream:
            files = image.make_file_map({"image": stream})
            proxy = image.from_file_map(files, mmap=False).dataobj.reshape(shape)
            scaled = (proxy.slope, proxy.inter) != (1, 0)
            real = np.float32 if scaled else dtype.newbyteorder("=")
            stored = to_stored(np.empty(geometry.shape, real), geometry)
            step = max(SLAB // (shape[0] * shape[1]), 1)
            for start in range(0, shape[2], step):
                stored[..., start : start + step] = proxy[..., start : start + step]
            stream.read(1)  # gzip compares its checksum only at the end of the stream
        return stored

    oriented = bool(header["qform_code"] or header["sform_code"])
    volume = Volume(
        shape, affine, oriented or header.get_zooms()[:3] != (1, 1, 1), oriented, voxels
    )
    if math.prod(shape) * dtype.itemsize > path.stat().st_size * (MOST_DEFLATED if zipped else 1):
        raise UnreadableError("it is damaged or cut short (it is too small for its voxels)")
    return volume


def write(file: BinaryIO, array: Array, on: Geometry) -> None:
    """Write gzipped. The header is new, so no free text of the source's can come along."""
    affine = np.array(on.affine)
    image = nib.Nifti1Image(to_stored(array, on), affine)
    image.set_qform(affine, "scanner" if tilt_degrees(affine) < 0.05 else 0)  # it cannot shear
    image.set_sform(affine, "scanner")
    image.header.set_xyzt_units("mm")
    with igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as zipped:
        image.to_stream(zipped)
