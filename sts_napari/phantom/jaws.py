"""Jaws as labels: generated ones, and real ones made ready to be scanned."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.phantom.fields import blur, noise
from sts_napari.phantom.tooth import Tooth, dentition

FIELD_MM = (62.0, 76.0, 84.0)


@dataclass(frozen=True)
class Jaws:
    """Anatomy in the standard orientation, on cubic voxels of `step` mm."""

    teeth: Mask
    bone: Array
    step: float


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
    return Jaws(teeth, bone & (teeth == 0), step)


def from_labels(labels: Mask, step: float) -> Jaws:
    """Jaws from a volume where 1 is bone and 2 upward are teeth, with a gap around each root."""
    teeth = np.where(labels > 1, labels, np.uint8(0))
    solid = ndimage.minimum_filter(ndimage.maximum_filter(labels > 0, 5), 5)
    sockets = solid & ndimage.maximum_filter(labels == 1, 5)
    bone = (sockets | (labels == 1)) & (teeth == 0)
    # Such labels keep neighbours apart too, where real crowns touch.
    grown = ndimage.grey_dilation(teeth, footprint=ndimage.generate_binary_structure(3, 1))
    return Jaws(np.where((teeth == 0) & ~bone, grown, teeth), bone, step)


def close_bite(jaws: Jaws) -> Jaws:
    """Raise the lower jaw until the teeth meet, unless the jaws already touch."""
    parts, _ = ndimage.label(jaws.bone | (jaws.teeth > 0))
    sizes = np.bincount(parts[jaws.teeth > 0])
    if len(sizes) < 3 or np.sort(sizes)[-2] < sizes.max() / 3:
        return jaws
    lowest = max(np.argsort(sizes)[-2:], key=lambda part: np.nonzero(parts == part)[0].mean())
    lower = parts == lowest
    above, below = (jaws.teeth > 0) & ~lower, (jaws.teeth > 0) & lower
    box = bounding_box(jaws.teeth)
    lift, touching = 1, 12 / jaws.step**3
    while lift < 12 / jaws.step and (above[box][:-lift] & below[box][lift:]).sum() < touching:
        lift += 1

    def moved(array: Array) -> Array:
        result: Array = array * ~lower
        result[:-lift] = np.where(result[:-lift] > 0, result[:-lift], (array * lower)[lift:])
        return result

    teeth = moved(jaws.teeth)
    return Jaws(teeth, moved(jaws.bone) & (teeth == 0), jaws.step)


def extract(jaws: Jaws, gone: Array) -> Jaws:
    """Take out the teeth marked in `gone` and let their sockets heal."""
    healed = gone & (blur(jaws.bone, 2.5 / jaws.step) > 0.3)
    return Jaws(jaws.teeth * ~gone, jaws.bone | healed, jaws.step)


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
