"""Between a volume's stored axes and the standard orientation. Affines lead to RAS millimetres."""

import numpy as np
from nibabel import orientations
from nibabel.affines import apply_affine, voxel_sizes

from sts_napari.arrays import Array
from sts_napari.scans.scan import Geometry

STANDARD = orientations.axcodes2ornt(("I", "P", "L"))
LPS = np.diag([-1.0, -1.0, 1.0, 1.0])  # between RAS and the space of DICOM and ITK, either way


def geometry_from(stored_shape: tuple[int, ...], affine: Array) -> Geometry:
    order = np.argsort(_turn(affine)[:, 0])
    shape, spacing = tuple(stored_shape[axis] for axis in order), voxel_sizes(affine)[order]
    return Geometry(shape, tuple(spacing.tolist()), tuple(map(tuple, affine.tolist())))


def standard_geometry(shape: tuple[int, ...], spacing: tuple[float, ...]) -> Geometry:
    """A grid for a volume that has no file; it is stored as LPS, as scanners do."""
    down, back, left = spacing
    return Geometry(shape, spacing, tuple(map(tuple, np.diag([-left, -back, down, 1]).tolist())))


def to_standard(stored: Array, affine: Array) -> Array:
    return np.asarray(orientations.apply_orientation(stored, _turn(affine)))


def to_stored(array: Array, on: Geometry) -> Array:
    """A view of a standard array with its file's axes. A picture's are (row, column)."""
    if on.affine is None:
        return np.flip(array, on.flipped)
    back = orientations.ornt_transform(STANDARD, orientations.io_orientation(np.array(on.affine)))
    return np.asarray(orientations.apply_orientation(array, back))


def stored_shape(on: Geometry) -> tuple[int, ...]:
    return to_stored(np.broadcast_to(0, on.shape), on).shape


def stored_axes(affine: Array) -> tuple[list[int], list[int]]:
    """The standard axis that each of a file's axes is, and the standard axes that run backwards."""
    turn = _turn(affine).astype(int)
    return turn[:, 0].tolist(), turn[turn[:, 1] < 0, 0].tolist()


def standard_affine(on: Geometry) -> Array:
    """From the standard array's indices."""
    affine = np.array(on.affine)
    return np.asarray(affine @ orientations.inv_ornt_aff(_turn(affine), stored_shape(on)))


def corners(on: Geometry) -> Array:
    """Where the standard array's origin and the far end of each axis lie in the patient."""
    return np.asarray(apply_affine(standard_affine(on), np.vstack([[0, 0, 0], np.diag(on.shape)])))


def directions_of(letters: str) -> Array:
    """The 3x3 matrix of an orientation such as "LPS"."""
    matrix = np.zeros((3, 3))
    for axis, (way, sign) in enumerate(orientations.axcodes2ornt(tuple(letters))):
        matrix[int(way), axis] = sign
    return matrix


def tilt_degrees(affine: Array) -> float:
    """How far the axes are from right angles, as after a tilted gantry."""
    axes = affine[:3, :3] / voxel_sizes(affine)
    return float(np.degrees(np.arcsin(min(abs(axes.T @ axes - np.eye(3)).max(), 1))))


def _turn(affine: Array) -> Array:
    return np.asarray(orientations.ornt_transform(orientations.io_orientation(affine), STANDARD))
