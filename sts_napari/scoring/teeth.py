"""Tooth by tooth, as the STS 2024 challenge scores."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Mask
from sts_napari.teeth.codes import FDI


@dataclass(frozen=True)
class ToothScores:
    dice: float  # the mean over the true mask's FDI codes
    identification: float  # codes with an IoU above 0.5, over the codes in either mask


def score_teeth(prediction: Mask, truth: Mask) -> ToothScores:
    """A tooth left unnumbered counts as missed."""
    predicted, true, both = (
        np.bincount(values, minlength=256)[sorted(FDI)]
        for values in (
            prediction[prediction > 0],
            truth[truth > 0],
            truth[(prediction == truth) & (truth > 0)],
        )
    )
    if not true.any():
        return ToothScores(*[float(not predicted.any())] * 2)
    found = both > (predicted + true - both) / 2
    dice = 2 * both[true > 0] / (predicted + true)[true > 0]
    return ToothScores(float(dice.mean()), float(found.sum() / ((predicted + true) > 0).sum()))
