"""Carrying corrections that were drawn on a few slices through the slices between them."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.errors import UserError
from sts_napari.teeth.edits import Edit

NEAR_MM = 1.2  # this far from the corrections, the outlines between stay as they are


def carried(mask: Mask, axis: int, before: Mapping[int, Mask], spacing: Sequence[float]) -> Edit:
    """`before` holds the corrected slices along `axis`, by index, as they were at first."""
    stack = np.moveaxis(mask, axis, 0)
    changed = {index: old != stack[index] for index, old in sorted(before.items())}
    keys: dict[int, list[int]] = {}
    for index, where in changed.items():
        for code in np.setdiff1d([before[index][where], stack[index][where]], [0]).tolist():
            keys.setdefault(code, []).append(index)
    gaps = [(code, a, b) for code, drawn in keys.items() for a, b in pairwise(drawn) if b - a > 1]
    if not gaps:
        raise UserError("First correct one tooth on two or more slices, with some left between.")

    steps = np.delete(spacing, axis)
    flat = bounding_box(np.any([*changed.values()], axis=0), round(4 * NEAR_MM / steps.min()))
    first, last = min(changed), max(changed)
    content = stack[first : last + 1, *flat].copy()
    for code, a, b in gaps:
        ends = [stack[index][flat] == code for index in (a, b)]
        drawn = [end != (before[i][flat] == code) for end, i in zip(ends, (a, b), strict=True)]
        for plane, (zone, tooth) in enumerate(_blends(ends, drawn, b - a, steps), a + 1 - first):
            there = content[plane]
            there[zone & ~tooth & (there == code)] = 0
            there[zone & tooth & (there == 0)] = code
    box = list(flat)
    box.insert(axis, slice(first, last + 1))
    return Edit(tuple(box), np.moveaxis(content, 0, axis), gaps[0][0])


def _blends(
    ends: list[Array], drawn: list[Array], count: int, steps: Array
) -> list[tuple[Array, Array]]:
    """For each slice between: where it may change, and the tooth there."""
    zone = _depth(convex_hull_image(drawn[0] | drawn[1]), steps) > -NEAR_MM
    depths, drift = [_depth(end, steps) for end in ends], np.zeros(2)
    one, other = (end & zone for end in ends)
    # A slanting root lies apart on the two slices, and would vanish in a blend on the spot.
    if one.any() and other.any() and (one & other).sum() < 0.5 * min(one.sum(), other.sum()):
        drift = np.subtract(ndimage.center_of_mass(other), ndimage.center_of_mass(one))

    def blend(share: float) -> Array:
        moved = (
            ndimage.shift(depth, drift * by, order=1, mode="nearest") if drift.any() else depth
            for depth, by in zip(depths, (share, share - 1), strict=True)
        )
        return np.asarray((1 - share) * next(moved) + share * next(moved) > 0)

    return [(zone, blend(index / count)) for index in range(1, count)]


def _depth(region: Array, steps: Array) -> Array:
    """mm inside the outline; negative outside."""
    if not region.any() or region.all():
        return np.full(region.shape, NEAR_MM if region.any() else -NEAR_MM / 4)
    inside, outside = (ndimage.distance_transform_edt(side, steps) for side in (region, ~region))
    return np.asarray(inside - outside)
