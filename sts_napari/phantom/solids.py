"""Simple shapes on a grid. Places and sizes are in voxels; only the box round a shape is made."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sts_napari.arrays import Array, Box, box_around

Point = Sequence[float] | Array


def egg(shape: Sequence[int], centre: Point, radii: Point) -> tuple[Box, Array]:
    """A box, and in it the distance from the centre, which is 1 on the ellipsoid's surface."""
    box = box_around(centre, np.multiply(radii, 1.25), shape)
    squares = [
        (offset / float(radius)) ** 2
        for offset, radius in zip(_offsets(box, centre), radii, strict=True)
    ]
    return box, np.sqrt(squares[0] + squares[1] + squares[2])


def draw_egg(into: Array, centre: Point, radii: Point, value: float = 1) -> None:
    box, distance = egg(into.shape, centre, radii)
    into[box][distance < 1] = value


def draw_rod(
    into: Array, through: Sequence[Point] | Array, radius: float, value: float = 1
) -> None:
    """A round rod with straight pieces from point to point."""
    for start, end in pairwise(np.asarray(through, float)):
        way = end - start
        box = box_around((start + end) / 2, abs(way) / 2 + radius, into.shape)
        pairs = list(zip(_offsets(box, start), way.tolist(), strict=True))
        along = np.clip(sum(at * step for at, step in pairs) / (float(way @ way) + 1e-6), 0, 1)
        into[box][sum((at - along * step) ** 2 for at, step in pairs) < radius**2] = value


def height_along(box: Box, direction: Array) -> Array:
    """How far each voxel of a box lies in a direction."""
    z, y, x = _offsets(box, (0, 0, 0))
    down, back, left = direction.tolist()
    height: Array = z * down + y * back + x * left
    return height


def _offsets(box: Box, origin: Point) -> list[Array]:
    return [(axis - at).astype(np.float32) for axis, at in zip(np.ogrid[box], origin, strict=True)]
