"""What the numbering network is told of each tooth. The first columns are the tooth's place."""

from collections.abc import Sequence

import numpy as np

from sts_napari.arrays import Array
from sts_napari.teeth.outlines import Outline

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)]).astype(np.float32)
KNOTS = np.linspace(-1, 1, 8, dtype=np.float32), np.linspace(-1, 1, 5, dtype=np.float32)
# Directions spread evenly over a sphere, along a spiral.
_HEIGHTS = np.linspace(-1, 1, 40)
_AROUND = np.sqrt(1 - _HEIGHTS**2) * np.exp(2.39996j * np.arange(40))
SPHERE = np.stack([_HEIGHTS, _AROUND.real, _AROUND.imag]).astype(np.float32)
LEVELS = np.linspace(-1, 1, 6, dtype=np.float32)
# By the scan's dimensions.
FEATURES = {
    2: 7 + len(_ANGLES) + len(KNOTS[0]) * len(KNOTS[1]),
    3: 4 + len(_HEIGHTS) + 6 * len(LEVELS),
}


def describe(outlines: Sequence[Outline], shape: Sequence[float]) -> Array:
    """(teeth, `FEATURES`). A panoramic has no scale; a CBCT has no telling frame."""
    points = np.stack([outline.points for outline in outlines]).astype(np.float32)
    sizes = np.array([outline.area for outline in outlines], np.float32)
    columns = _of_panoramic(points, sizes, shape) if len(shape) == 2 else _of_volume(points, sizes)
    return np.hstack(columns).astype(np.float32)


def _of_volume(points: Array, volumes: Array) -> list[Array]:
    """Place, size, reach in every direction, and the cross-section at each height, from mm."""
    centres = points.mean(axis=1)
    local = points - centres[:, None]
    z, y, x = np.moveaxis(local, -1, 0)
    low, high = z.min(axis=1, keepdims=True), z.max(axis=1, keepdims=True)
    height = (2 * z - low - high) / (high - low + 1e-3)
    weights = np.maximum(1 - abs(height[:, None] - LEVELS[:, None]) / (LEVELS[1] - LEVELS[0]), 0)
    shares = weights.sum(axis=2, keepdims=True)
    moments = weights @ np.stack([y, x, y * y, x * x, y * x], axis=-1) / (shares + 0.5)
    middle, squares = moments[..., :2], moments[..., 2:]
    spread = squares - middle[..., [0, 1, 0]] * middle[..., [0, 1, 1]]
    sections = np.concatenate([shares * 8 / points.shape[1], middle / 2, spread / 4], axis=-1)
    return [
        (centres - np.average(centres, axis=0, weights=np.sqrt(volumes))) / 20,
        1.5 * np.log(volumes[:, None] / 450),
        (local @ SPHERE).max(axis=1) / 2 - 3.5,
        sections.reshape(len(points), -1),
    ]


def _of_panoramic(points: Array, areas: Array, shape: Sequence[float]) -> list[Array]:
    """Place and shape, in units of the usual tooth's length."""
    low, high = points.min(axis=1), points.max(axis=1)
    centres, halves = (low + high) / 2, (high - low) / 2 + 1e-3
    unit = 2 * np.average(np.linalg.norm(halves, axis=1), weights=areas)
    local = points - centres[:, None]
    in_dentition = (centres - np.average(centres, axis=0, weights=areas)) / unit
    in_image = (centres - np.divide(shape, 2)) / unit
    reach = (local @ DIRECTIONS).max(axis=1) / unit
    # Where in its box the outline runs, which shows forked roots and tapering.
    down, across = (
        np.maximum(
            1 - abs((local / halves[:, None])[..., axis, None] - knots) / (knots[1] - knots[0]), 0
        )
        for axis, knots in enumerate(KNOTS)
    )
    passes = (down.transpose(0, 2, 1) @ across).reshape(len(points), -1) * (12 / points.shape[1])
    sizes = np.stack(
        [np.sqrt(areas) / unit * 8 - 3.5, *(np.log(halves / unit).T * 2 + [[2], [3.5]])], axis=1
    )
    return [in_dentition, in_image, sizes, reach * 6 - 2, passes]
