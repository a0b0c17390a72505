"""Distances between the surfaces of two masks."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from sts_napari.arrays import Array, bounding_box


def surface_points(mask: Array) -> Array:
    """Indices (n, dims) of the pixels with a background neighbour; outside is background."""
    box = bounding_box(mask)
    padded = np.pad(mask[box] > 0, 1)
    middle = (slice(1, -1),) * mask.ndim
    interior = padded[middle].copy()
    for axis in range(mask.ndim):
        for shifted in (slice(None, -2), slice(2, None)):
            interior &= padded[(*middle[:axis], shifted, *middle[axis + 1 :])]
    points: Array = np.argwhere(padded[middle] & ~interior) + [side.start for side in box]
    return points


def distances_between(one: Array, other: Array, spacing: Sequence[float]) -> Array:
    """From every point of each set to the nearest point of the other."""
    one, other = one * np.asarray(spacing), other * np.asarray(spacing)
    return np.concatenate(
        [
            KDTree(to, balanced_tree=False, compact_nodes=False).query(start, workers=-1)[0]
            for start, to in ((one, other), (other, one))
        ]
    )
