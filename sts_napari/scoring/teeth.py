"""Tooth by tooth, as the STS 2024 challenge scores."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.teeth.codes import FDI


@dataclass(frozen=True)
class ToothScores:
    dice: float  # the mean over the true mask's FDI codes
    identification: float  # codes with an IoU above 0.5, over the codes in either mask


def score_teeth(prediction: Mask, truth: Mask) -> ToothScores:
    """A tooth left unnumbered counts as missed."""
    predicted, true, both = _counts(prediction, truth)
    if not true.any():
        return ToothScores(*[float(not predicted.any())] * 2)
    found = both > (predicted + true - both) / 2
    dice = 2 * both[true > 0] / (predicted + true)[true > 0]
    return ToothScores(float(dice.mean()), float(found.sum() / ((predicted + true) > 0).sum()))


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
