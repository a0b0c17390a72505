"""Jaws as labels, and the changes that concern them as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box, widened
from sts_napari.phantom.fields import blur
from sts_napari.teeth.codes import FDI, is_upper

LOWER = np.array([code in FDI and not is_upper(code) for code in range(256)])


@dataclass(frozen=True)
class Jaws:
    """Anatomy in the standard orientation, on cubic voxels of `step` mm. Teeth have FDI codes."""

    teeth: Mask
    bone: Array
    step: float
    bite: Array  # the voxel where the front teeth meet, which the head is built around
    crownward: dict[int, Array]  # each tooth's direction from its root to its crown
    germs: frozenset[int] = frozenset()  # teeth whose roots are still growing

    @classmethod
    def of(cls, teeth: Mask, bone: Array, step: float) -> "Jaws":
        """From a dentition in which every tooth has erupted more or less upright."""
        crownward, edges = {}, {}
        for code, at in ndimage.value_indices(teeth, ignore_value=0).items():
            points = np.stack(at, axis=1)[::3]
            way = np.array([1.0 if is_upper(int(code)) else -1.0, 0, 0])
            for _ in range(2):
                order = np.argsort((points * way).sum(axis=1))
                root, *_, crown = (points[part].mean(axis=0) for part in np.array_split(order, 4))
                way = (crown - root) / np.linalg.norm(crown - root)
            crownward[int(code)], edges[int(code)] = way, crown + way * 2.5 / step
        front = sorted(edges, key=lambda code: code % 10)[:4]
        return cls(teeth, bone, step, np.mean([edges[code] for code in front], axis=0), crownward)

    def boxes(self, margin: float = 0) -> dict[int, Box]:
        """Each tooth's box, with a margin in mm."""
        margins = [round(margin / self.step)] * 3
        found = enumerate(ndimage.find_objects(self.teeth), 1)
        return {code: widened(box, margins, self.teeth.shape) for code, box in found if box}


def from_labels(teeth: Mask, bone: Array, step: float) -> Jaws:
    """Jaws from labels that leave a gap round each root and between neighbours."""
    solid = _closed(bone | (teeth > 0), 5)
    bone = (bone | (solid & ndimage.maximum_filter(bone, 5))) & (teeth == 0)
    teeth, box = teeth.copy(), bounding_box(teeth, margin=3)
    highest = ndimage.maximum_filter(teeth[box], 5)
    lowest = ndimage.minimum_filter(np.where(teeth[box] > 0, teeth[box], np.uint8(255)), 5)
    # Real crowns touch, so they grow a little everywhere and further towards each other.
    cross = ndimage.generate_binary_structure(3, 1)
    for where in (~bone[box], (highest > lowest) & ~ndimage.maximum_filter(bone[box], 3)):
        grown = ndimage.grey_dilation(teeth[box], footprint=cross)
        np.copyto(teeth[box], grown, where=where & (teeth[box] == 0))
    return Jaws.of(teeth, bone, step)


def close_bite(jaws: Jaws) -> Jaws:
    """Raise the lower jaw until the teeth meet, front and back."""
    below = LOWER[jaws.teeth]
    above = (jaws.teeth > 0) & ~below
    facing = above.any(axis=0) & below.any(axis=0)
    if not facing.any():
        return jaws
    gaps = (below.argmax(axis=0) + above[::-1].argmax(axis=0) - len(above))[facing]
    rows = np.nonzero(facing)[0]
    # A jaw opens like a wedge, so the lift is a line through the narrowest gap of each stretch.
    stretches = [part for part in np.array_split(np.arange(len(rows)), 6) if len(part)]
    slope, start = np.polyfit(
        [rows[part].mean() + 1e-3 * index for index, part in enumerate(stretches)],
        [np.quantile(gaps[part], 0.08) for part in stretches],
        1,
    )
    ahead = np.arange(below.shape[1]).clip(rows.min(), rows.max())
    lifts = np.rint(start + slope * ahead).clip(0).astype(int)
    parts, _ = ndimage.label(jaws.bone)
    holding = [
        np.bincount(parts[ndimage.maximum_filter(jaw, 3)], minlength=parts.max() + 1)
        for jaw in (above, below)
    ]
    lower = below | ((holding[1] > 5 * holding[0])[parts] & jaws.bone)
    if jaws.bone.any() and not (lower & jaws.bone).any():
        return jaws  # the labels run the two jaws together

    def raised(array: Array) -> Array:
        moving, result = array * lower, array * ~lower
        for row, lift in enumerate(lifts):
            there = result[: len(array) - lift, row]
            np.copyto(there, moving[lift:, row], where=there == 0)
        return np.asarray(result)

    teeth = raised(jaws.teeth)
    bite = jaws.bite - [lifts[rows.min()] / 2, 0, 0]
    return replace(jaws, teeth=teeth, bone=raised(jaws.bone) & (teeth == 0), bite=bite)


def extract(jaws: Jaws, gone: Array) -> Jaws:
    """Take out what is marked in `gone` and let the sockets heal."""
    healed = gone & (blur(jaws.bone, 2.5 / jaws.step) > 0.3)
    return replace(jaws, teeth=jaws.teeth * ~gone, bone=jaws.bone | healed)


def framed(jaws: Jaws, step: float, low: Sequence[float], high: Sequence[float]) -> Jaws:
    """The jaws on another grid, which reaches from `low` to `high` mm as seen from the bite."""
    wanted = [
        np.rint(at + np.arange(start, stop, step) / jaws.step).astype(int)
        for at, start, stop in zip(jaws.bite, low, high, strict=True)
    ]
    padded = np.ix_(
        *(at.clip(-1, size) + 1 for at, size in zip(wanted, jaws.teeth.shape, strict=True))
    )
    teeth, bone = (np.pad(array, 1)[padded] for array in (jaws.teeth, jaws.bone))
    return replace(jaws, teeth=teeth, bone=bone, step=step, bite=np.negative(low) / step)


def _closed(array: Array, size: int) -> Array:
    return np.asarray(ndimage.minimum_filter(ndimage.maximum_filter(array, size), size))
