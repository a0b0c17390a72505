"""Jaws made from nothing but the textbook sizes of teeth."""

import numpy as np
from scipy.spatial import KDTree

from sts_napari.arrays import Array, Mask
from sts_napari.phantom.fields import noise
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.tooth import Tooth, dentition

FIELD_MM = (62.0, 76.0, 84.0)


def generate_jaws(rng: np.random.Generator, step: float = 0.5) -> Jaws:
    """Two arches with FDI-coded teeth in their bone."""
    shape = tuple(round(side / step) for side in FIELD_MM)
    teeth, bone = np.zeros(shape, np.uint8), np.zeros(shape, bool)
    z = (np.arange(shape[0], dtype=np.float32) * step - 30)[:, None, None]
    gap, half_width, row = rng.uniform(0, 1.5), rng.uniform(26, 30), list(dentition(rng))
    for upper in (True, False):
        along, across = _arch(shape[1:], step, half_width + upper, 13 - 2 * upper)
        down = (-z if upper else z) - gap
        flare = (0.35 if upper else 0.15) * np.exp(-((along / 22) ** 2))  # front roots lean back
        outward = across + flare * down
        thick = rng.uniform(4.6, 5.6) + 2 * np.minimum(abs(along) / 45, 1)
        crest = 10.5 - 1.8 * np.minimum(abs(along) / 30, 1)
        section = abs(outward / thick) ** 4 + abs((down - crest - 12) / 12) ** 6
        bone |= (section + 0.15 * noise(shape, 6 / step, rng) < 1) & (abs(along) < 74)
        if upper:
            bone |= (across < 0) & (abs(down - 23) < 1.2) & (abs(along) < 60)  # the palate
        for tooth in row:
            if tooth.upper == upper:
                _plant(teeth, tooth, along, outward, down)
    return Jaws.of(teeth, bone & (teeth == 0), step)


def _arch(
    shape: tuple[int, ...], step: float, half_width: float, front: float
) -> tuple[Array, Array]:
    """For each axial pixel: mm along the arch from the midline, and mm outward from it."""
    depth = np.linspace(0, 9, 300) ** 2
    x = half_width * np.sqrt(1 - np.exp(-depth / 21))
    curve = np.stack([front + depth, x], axis=1)
    length = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(curve, axis=0).T))])
    rows, columns = np.indices(shape) * step
    columns -= shape[1] * step / 2
    points = np.stack([rows, abs(columns)], axis=-1)
    distance, nearest = KDTree(curve).query(points)
    inside = (abs(columns) < np.interp(rows, curve[:, 0], x)) & (rows > front)
    along, across = length[nearest] * np.sign(columns), np.where(inside, -distance, distance)
    return along.astype(np.float32), across.astype(np.float32)


def _plant(teeth: Mask, tooth: Tooth, along: Array, outward: Array, down: Array) -> None:
    columns = (abs(along - tooth.along) < tooth.width) & (abs(outward).min(axis=0) < 8)
    depth = tooth.depth(along[columns] - tooth.along, outward[:, columns], down[:, 0])
    teeth[:, columns] = np.where(depth > 0, tooth.code, teeth[:, columns])
