"""Tooth by tooth, as the STS 2024 challenge scores."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.surfaces import distances_between, surface_points
from sts_napari.teeth.codes import FDI

TOLERANCE = 2  # pixels, within which two surfaces count as one


@dataclass(frozen=True)
class Tooth:
    dice: float
    iou: float
    surface_dice: float


@dataclass(frozen=True)
class ToothScores:
    """The first three are means over the true mask's FDI codes."""

    dice: float
    iou: float
    surface_dice: float
    identification: float  # codes with an IoU above 0.5, over the codes in either mask
    teeth: dict[int, Tooth]


def score_teeth(prediction: Mask, truth: Mask) -> ToothScores:
    """A tooth left unnumbered counts as missed."""
    box = bounding_box(prediction | truth, margin=1)
    masks = [np.pad(mask[box], 1) for mask in (prediction, truth)]
    predicted, true = (
        {code: at for code, at in enumerate(ndimage.find_objects(mask), 1) if at and code in FDI}
        for mask in masks
    )
    if not true:
        perfect = float(not predicted)
        return ToothScores(perfect, perfect, perfect, perfect, {})
    teeth = dict.fromkeys(true, Tooth(0.0, 0.0, 0.0))
    for code in true.keys() & predicted.keys():
        sides = zip(predicted[code], true[code], strict=True)
        near = tuple(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in sides)
        teeth[code] = _score_tooth(*(mask[near] == code for mask in masks))
    dice, iou, surface = np.mean([astuple(tooth) for tooth in teeth.values()], axis=0).tolist()
    found = sum(tooth.iou > 0.5 for tooth in teeth.values())
    return ToothScores(dice, iou, surface, found / len(true.keys() | predicted.keys()), teeth)


def _score_tooth(prediction: Array, truth: Array) -> Tooth:
    overlap = Overlap.of(prediction, truth)
    apart = distances_between(surface_points(prediction), surface_points(truth), (1,) * truth.ndim)
    return Tooth(overlap.dice, overlap.iou, float(np.mean(apart <= TOLERANCE)))


def dice_by_tooth(one: Mask, other: Mask) -> dict[int, float]:
    """For each FDI code that either mask has."""
    counts = zip(sorted(FDI), *_counts(one, other), strict=True)
    return {code: float(2 * both / (a + b)) for code, a, b, both in counts if a + b}


def _counts(prediction: Mask, truth: Mask) -> list[Array]:
    """For each FDI code, its pixels in the one, in the other, and in both."""
    values = (
        prediction[prediction > 0],
        truth[truth > 0],
        truth[(prediction == truth) & (truth > 0)],
    )
    return [np.bincount(one, minlength=256)[sorted(FDI)] for one in values]
