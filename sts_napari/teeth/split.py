"""Splitting a region into single teeth by growing each from its core."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import watershed

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.teeth.codes import UNNUMBERED
from sts_napari.teeth.survey import each_tooth

# Each level of coreness that seeds are taken at, and how often they are eroded there.
LEVELS = ((0.98, 1), (0.9, 1), (0.5, 0))
ROD_MM, ROD_SECTION = 34.0, 10.0  # a tooth so long has a far larger mean section, in square mm


def cores_of(mask: Mask, seam: int) -> Array:
    """Each tooth without its rim and without what lies within `seam` pixels of a neighbour."""
    cores = np.zeros(mask.shape, bool)
    box = bounding_box(mask, margin=1)
    teeth = mask[box]
    if teeth.size:
        size = 2 * seam + 1
        highest = ndimage.maximum_filter(teeth, size)
        lowest = ndimage.minimum_filter(np.where(teeth > 0, teeth, np.uint8(255)), size)
        cores[box] = (highest == lowest) & ndimage.binary_erosion(teeth > 0, border_value=1)
    return cores


def grow_teeth(region: Array, coreness: Array, smallest_core: int) -> Mask:
    """Give each pixel of `region` to the tooth whose core reaches it first; `coreness` is 0..1.

    Parts of the region that hold no core of `smallest_core` pixels are stray islands and go.
    """
    teeth = np.zeros(region.shape, np.uint8)
    box = bounding_box(region)
    if region[box].size:
        seeds = _seeds(coreness[box] * region[box], smallest_core)
        teeth[box] = as_unnumbered(watershed(-coreness[box], seeds, mask=region[box]))
    return teeth


def _seeds(coreness: Array, smallest: int) -> Array:
    """A faint seam shows only at a high level, and a faint tooth only at a low one. So take the
    cores of the strictest level, then those of each looser level that hold none yet."""
    seeds, count = np.zeros(coreness.shape, np.int32), 0
    for level, erosions in LEVELS:
        cores = coreness > level
        pieces, found = ndimage.label(
            ndimage.binary_erosion(cores, iterations=erosions) if erosions else cores
        )
        new = np.bincount(pieces[cores], minlength=found + 1) >= smallest
        new[0] = new[pieces[seeds > 0]] = False
        seeds += ((count + np.cumsum(new, dtype=np.int32)) * new)[pieces]
        count += int(new.sum())
    return seeds


def without_specks(teeth: Mask, inside: Array, smallest: int) -> Mask:
    """Drop the pieces of `teeth * inside` that have fewer than `smallest` pixels."""
    box = bounding_box(teeth)
    kept = teeth.copy()
    if teeth[box].size:
        pieces = label(teeth[box] * inside[box], connectivity=1)
        kept[box][(np.bincount(pieces.ravel()) < smallest)[pieces] & (pieces > 0)] = 0
    return kept


def without_rods(teeth: Mask, inside: Array, spacing: Sequence[float]) -> Mask:
    """Drop a CBCT's pieces that are longer than any tooth and thin: wires, tubes and markers."""
    kept = np.arange(256, dtype=np.uint8)
    for code, _, pixels in each_tooth(teeth * inside):
        length, volume = max(np.multiply(pixels.shape, spacing)), pixels.sum() * np.prod(spacing)
        kept[code] *= length < ROD_MM or volume > ROD_SECTION * length
    return kept[teeth]


def as_unnumbered(pieces: Array) -> Mask:
    """Turn pieces labelled 1..n into unnumbered teeth, counted from the image's left.

    No pixel is dropped: when the codes run out, the smallest pieces share the last one.
    """
    boxes = ndimage.find_objects(pieces)
    found = [(piece, box) for piece, box in enumerate(boxes, 1) if box is not None]
    found.sort(key=lambda piece: -np.count_nonzero(pieces[piece[1]] == piece[0]))
    largest = sorted(found[: len(UNNUMBERED) - 1], key=lambda p: p[1][-1].start + p[1][-1].stop)
    codes = np.full(len(boxes) + 1, UNNUMBERED[-1], np.uint8)
    codes[0] = 0
    codes[[piece for piece, _ in largest]] = UNNUMBERED[: len(largest)]
    return codes[pieces]
