"""A tooth's pixels as polygons, for formats that have no holes."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import find_contours

from sts_napari.arrays import Array, Box


def polygons_of(box: Box, inside: Array, *, through_pixels: bool) -> list[Array]:
    """One (n, 2) of x and y for each piece; a hole is joined to the outline by a cut of no width.

    The line runs through the outermost pixels' centres, or else between pixels.
    """
    pieces, count = ndimage.label(np.pad(inside, 1), np.ones((3, 3)))
    polygons = []
    for piece in range(1, count + 1):
        lines = find_contours(pieces == piece, 0.999 if through_pixels else 0.5, "high")
        outline, *holes = sorted(lines, key=lambda line: line[:, 0].min())
        for hole in holes:
            distances, nearest = KDTree(outline).query(hole)
            start = int(distances.argmin())
            loop, at = np.roll(hole[:-1], -start, axis=0), nearest[start]
            outline = np.vstack([outline[: at + 1], loop, loop[:1], outline[at:]])
        points = _corners((outline[:-1] * 2).round() / 2)
        polygons.append((points + [side.start - 1 for side in box])[:, ::-1])
    return polygons


def _corners(points: Array) -> Array:
    """Without the points on a straight line, but at least three."""
    moves = (points != np.roll(points, 1, axis=0)).any(axis=1)
    points = points[moves] if moves.any() else points[:1]
    steps = points - np.roll(points, 1, axis=0)
    turns = points[(steps != np.roll(steps, -1, axis=0)).any(axis=1)]
    return turns if len(turns) >= 3 else np.resize(turns if len(turns) else points, (3, 2))
