"""CBCT scans and their masks as NIfTI."""

from pathlib import Path
from typing import BinaryIO

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel import orientations
from nibabel.affines import apply_affine, voxel_sizes

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans.scan import Geometry, Scan, check_size, size_in_words

STANDARD = orientations.axcodes2ornt(("I", "P", "L"))
MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
# A header that has lost its voxel size says 1 mm, which makes a CBCT far larger than a head.
LARGEST_VOXEL_MM, LARGEST_FIELD_LITRES = 5.0, 27.0


def read_scan(path: Path) -> Scan:
    stored, affine, oriented = _read(path)
    note = "" if oriented else "its header gives no orientation, so left and right may be swapped"
    scan = _to_standard(stored, affine, note)
    spacing = np.array(scan.geometry.spacing)
    if (
        spacing.max() > LARGEST_VOXEL_MM
        or spacing.prod() * scan.array.size > LARGEST_FIELD_LITRES * 1e6
    ):
        size = " x ".join(f"{side:g}" for side in spacing)
        raise UnreadableError(
            f"its header gives voxels of {size} mm, too large for a dental scan of its size"
        )
    return scan


def read_mask(path: Path, on: Geometry | None) -> Scan:
    stored, affine, oriented = _read(path)
    if on is None:
        return _to_standard(stored, affine)
    if on.affine is None:
        raise UnreadableError("it is a volume where a picture is needed")
    target = np.array(on.affine)
    # Scripts save masks with a blank or identity header and mean "in the scan's voxel order".
    blank = not oriented or np.allclose(np.abs(affine), np.eye(4))
    mask = _to_standard(stored, target if blank else affine)
    if mask.geometry.shape != on.shape:
        wanted = size_in_words(_to_stored(np.broadcast_to(0, on.shape), target).shape)
        raise UnreadableError(f"it is {size_in_words(stored.shape)} where {wanted} is needed")
    if np.abs(_corners(mask.geometry) - _corners(on)).max() > min(on.spacing) / 2:
        raise UnreadableError("its header puts it elsewhere in the patient, or at another scale")
    return mask


def standard_geometry(shape: tuple[int, ...], spacing: tuple[float, ...]) -> Geometry:
    """A grid for a volume that has no file; it is stored as LPS, as scanners do."""
    down, back, left = spacing
    return Geometry(shape, spacing, tuple(map(tuple, np.diag([-left, -back, down, 1]).tolist())))


def stored_axes(affine: Array) -> tuple[list[int], list[int]]:
    """The standard axis that each of a file's axes is, and the standard axes that run backwards."""
    turn = _turn(affine).astype(int)
    return turn[:, 0].tolist(), turn[turn[:, 1] < 0, 0].tolist()


def write(file: BinaryIO, array: Array, on: Geometry) -> None:
    """Write gzipped. The header is new, so no free text of the source's can come along."""
    affine = np.array(on.affine)
    image = nib.Nifti1Image(_to_stored(array, affine), affine)
    image.set_qform(affine, "scanner")
    image.set_sform(affine, "scanner")
    image.header.set_xyzt_units("mm")
    with igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as zipped:
        image.to_stream(zipped)


def _read(path: Path) -> tuple[Array, Array, bool]:
    """The voxels as stored, their affine in millimetres, and whether the header orients them."""
    image = nib.load(path)
    if not isinstance(image, nib.Nifti1Image):
        raise UnreadableError("it is not a NIfTI volume")
    shape, header = image.shape, image.header
    if len(shape) < 3 or any(side != 1 for side in shape[3:]):
        raise UnreadableError(f"it is {size_in_words(shape)}, not one volume")
    if image.get_data_dtype().kind not in "uif":
        raise UnreadableError("it holds colours or complex numbers, not grey values")
    check_size(shape[:3], Kind.CBCT)
    affine = np.array(image.affine)
    affine[:3] *= MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise UnreadableError("its header gives no usable voxel size")
    # ISA-L inflates about three times faster than the zlib that nibabel would use.
    with (igzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
        files = image.make_file_map({"image": stream})
        proxy = image.from_file_map(files, mmap=False).dataobj
        scaled = (proxy.slope, proxy.inter) != (1, 0)
        stored = np.asarray(proxy, np.float32) if scaled else np.asarray(proxy)
        stream.read(1)  # gzip compares its checksum only at the end of the stream
    stored = stored.astype(stored.dtype.newbyteorder("="), copy=False).reshape(shape[:3], order="F")
    return stored, affine, bool(header["qform_code"] or header["sform_code"])


def _turn(affine: Array) -> Array:
    return np.asarray(orientations.ornt_transform(orientations.io_orientation(affine), STANDARD))


def _to_standard(stored: Array, affine: Array, note: str = "") -> Scan:
    turn = _turn(affine)
    array = np.ascontiguousarray(orientations.apply_orientation(stored, turn))
    spacing = voxel_sizes(affine)[np.argsort(turn[:, 0])]
    rows = tuple(tuple(row) for row in affine.tolist())
    return Scan(array, Geometry(array.shape, tuple(spacing.tolist()), rows), note)


def _to_stored(array: Array, affine: Array) -> Array:
    back = orientations.ornt_transform(STANDARD, orientations.io_orientation(affine))
    return np.asarray(orientations.apply_orientation(array, back))


def _corners(geometry: Geometry) -> Array:
    """Where the standard array's origin and the far end of each axis lie in the patient."""
    affine = np.array(geometry.affine)
    stored_shape = _to_stored(np.broadcast_to(0, geometry.shape), affine).shape
    standard = affine @ orientations.inv_ornt_aff(_turn(affine), stored_shape)
    return np.asarray(apply_affine(standard, np.vstack([[0, 0, 0], np.diag(geometry.shape)])))
