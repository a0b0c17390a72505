"""A tooth of a CBCT as a closed surface, in the patient's millimetres."""

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage
from skimage.measure import marching_cubes

from sts_napari.arrays import Array, Box
from sts_napari.scans.orientation import LPS, standard_affine
from sts_napari.scans.scan import Geometry

TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])
HEAD = b"sts-napari, millimetres, SPACE=LPS"  # Slicer reads the space from this


def encode(box: Box, inside: Array, on: Geometry) -> bytes:
    solid = np.pad(inside, 3)
    # Smoothed, but every voxel's centre stays on its own side of the surface.
    smooth = ndimage.gaussian_filter(solid.astype(np.float32), 0.8)
    smooth = np.where(solid, np.maximum(smooth, 0.7), np.minimum(smooth, 0.3))
    points, faces, *_ = marching_cubes(smooth, 0.5)
    places = apply_affine(LPS @ standard_affine(on), points + [side.start - 3 for side in box])
    corners = places[faces]
    if np.linalg.det(corners - places.mean(axis=0)).sum() < 0:  # inside out
        corners = corners[:, ::-1]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    triangles = np.zeros(len(faces), TRIANGLE)
    triangles["corners"] = corners
    triangles["normal"] = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
    return HEAD.ljust(80) + len(faces).to_bytes(4, "little") + triangles.tobytes()
