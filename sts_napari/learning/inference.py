"""Drafting a mask for one scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array, Box, Mask, bounding_box
from sts_napari.learning.appearance import LINEAR
from sts_napari.learning.finder import dentition_box
from sts_napari.learning.grid import to_source, to_working
from sts_napari.learning.model import Model
from sts_napari.learning.network import CORE, TOOTH
from sts_napari.learning.numbering import numbered
from sts_napari.learning.windows import predict
from sts_napari.teeth.doubts import NUMBER, OUTLINE
from sts_napari.teeth.split import grow_teeth, without_rods, without_specks
from sts_napari.teeth.survey import each_tooth

# Teeth are grown over all that is at least this likely, a little past their outline.
REACH = 0.15
# A large scan's background is a sum of doubts below this, which mean nothing.
FAINT = 0.02
WHOLE_HEAD, FEW = 1e6, 3  # cubic mm, far more than the box round any dentition; and pieces
SEAM = 0.04  # the doubt of an unclear border that is as long as the tooth is broad
ZOOMS = 0.8, 1.6
# Working pixels, by the scan's dimensions: most of a panoramic's teeth; a CBCT's least field.
SOME_TEETH = {2: 40_000, 3: 10_000}
TOOTH_MM, CUT = 20.0, 40  # a tooth's length, and the working pixels of a cut through one


@dataclass(frozen=True)
class Draft:
    mask: Mask  # on the scan's grid
    doubt: float  # the share of the outline that the model expects to have wrong (1 - Dice)
    doubt_map: Mask  # on the working grid; 255 where tooth and background are equally likely
    seen: Box  # the part of the scan that was looked at closely, which `doubt_map` covers
    tooth_doubts: dict[str, Array]  # see `teeth.doubts`


def draft(
    model: Model,
    array: Array,
    spacing: Sequence[float],
    on_window: Callable[[], None] = lambda: None,
) -> Draft:
    """Outline and number the teeth of a scan in the standard orientation.

    `on_window` is called before each pass of a network; it may raise to give up.
    """
    seen = dentition_box(array, spacing, on_window)
    chances = _chances(model, array[seen], spacing, on_window)
    if (wider := _past_cut_teeth(seen, chances[TOOTH].numpy(), spacing, array.shape)) != seen:
        seen, chances = wider, _chances(model, array[wider], spacing, on_window)
    grid, tooth, core = model.recipe.grid, chances[TOOTH].numpy(), chances[CORE].numpy()
    owners = grow_teeth(tooth > REACH, core, grid.smallest_core)
    inside = tooth > 0.5
    owners = without_specks(owners, inside, grid.smallest_core)
    step = np.multiply(spacing, array[seen].shape) / tooth.shape
    if array.ndim == 3:
        owners = without_rods(owners, inside, step.tolist())
        if tooth.size * step.prod() > WHOLE_HEAD:
            owners = _without_stray_bones(owners, tooth)
    owners, number_doubt = numbered(owners, inside, step.tolist(), model.numbering)
    return finished(owners, tooth, core, number_doubt, seen, array.shape)


def finished(
    owners: Mask, tooth: Array, core: Array, number_doubt: Array, seen: Box, shape: Sequence[int]
) -> Draft:
    """A draft from the teeth and the chances of tooth and core, on a grid that covers `seen`."""
    wrong, teeth = np.minimum(tooth, 1 - tooth), owners * (tooth > 0.5)
    near = wrong > FAINT
    expected = np.bincount(owners[near], wrong[near], 256)
    sizes = 2 * np.bincount(owners[tooth > 0.5], minlength=256) + expected
    # A few wrong pieces in a toothless jaw teach little, and must not make it the most doubted.
    doubt = float(expected.sum() / max(sizes.sum(), 2 * SOME_TEETH[tooth.ndim]))
    outline_doubt = (expected / np.maximum(sizes, 1)).astype(np.float32) + _seam_doubt(teeth, core)
    outline_doubt[0] = 0
    mask = np.zeros(shape, np.uint8)
    mask[seen] = to_source(owners, torch.from_numpy(tooth), mask[seen].shape)
    doubts = {OUTLINE: outline_doubt, NUMBER: number_doubt}
    return Draft(mask, doubt, _doubt_map(wrong * near), seen, doubts)


def _seam_doubt(teeth: Mask, core: Array) -> Array:
    """By code. Where the network saw no seam between two teeth, the border is only a guess."""
    box, unclear = bounding_box(teeth), np.zeros(256)
    teeth, core = teeth[box], core[box]
    for axis in range(teeth.ndim):
        codes, chance = np.moveaxis(teeth, axis, 0), np.moveaxis(core, axis, 0)
        border = np.nonzero((codes[1:] != codes[:-1]) & (np.minimum(codes[1:], codes[:-1]) > 0))
        for side in (codes[1:], codes[:-1]):
            unclear += np.bincount(side[border], chance[1:][border], 256)
    surfaces = np.bincount(teeth[teeth > 0], minlength=256) ** (1 - 1 / teeth.ndim)
    return np.asarray(SEAM * unclear / np.maximum(surfaces, 1), np.float32)


def _without_stray_bones(owners: Mask, tooth: Array) -> Mask:
    """The finder saw no teeth in this head. A dentition overrules it; a few weak pieces do not."""
    pieces = [*each_tooth(owners * (tooth > 0.5))]
    weak = [code for code, box, pixels in pieces if tooth[box][pixels].mean() < 0.9]
    return owners if len(pieces) > FEW else owners * ~np.isin(owners, weak)


def _past_cut_teeth(seen: Box, tooth: Array, spacing: Sequence[float], shape: Sequence[int]) -> Box:
    """The box, moved out wherever it cuts through a tooth that the finder had missed."""
    sides = []
    for axis, (side, step, size) in enumerate(zip(seen, spacing, shape, strict=True)):
        before, after = (
            round(TOOTH_MM / step) * int((tooth.take(end, axis) > 0.5).sum() > CUT)
            for end in (0, -1)
        )
        sides.append(slice(max(side.start - before, 0), min(side.stop + after, size)))
    return tuple(sides)


def _chances(
    model: Model, array: Array, spacing: Sequence[float], on_window: Callable[[], None]
) -> Tensor:
    """Devices differ in how large they show the teeth. So find them, then look again at the scale
    that the network knows best, in the mirror, and blend both looks."""
    grid = model.recipe.grid
    first = predict(model, to_working(array, spacing, grid), on_window)
    if not grid.tooth_length:
        return first
    cores, _ = ndimage.label((first[CORE] > 0.8).numpy())
    cores[(np.bincount(cores.ravel()) < 2 * grid.smallest_core)[cores]] = 0
    lengths = [box[0].stop - box[0].start for box in ndimage.find_objects(cores) if box]
    if not lengths:
        return first
    zoom = float(np.clip(grid.tooth_length / np.quantile(lengths, 0.6), *ZOOMS))
    image = to_working(array, spacing, grid, zoom)
    chances: Tensor = functional.interpolate(first[None], image.shape, mode=LINEAR[array.ndim])[0]
    box = bounding_box((chances[TOOTH] > 0.5).numpy(), margin=grid.tooth_length // 3)
    chances[:, *box].lerp_(predict(model, image[box].flip(-1), on_window).flip(-1), 0.6)
    return chances


def _doubt_map(wrong: Array) -> Mask:
    """Averaged, because every outline is doubted to within a pixel and only broad doubt is news."""
    doubt_map = (wrong * 510).astype(np.uint8)
    box = bounding_box(doubt_map, margin=2)
    doubt_map[box] = ndimage.uniform_filter(doubt_map[box], 5 if wrong.ndim == 2 else 3)
    return doubt_map
