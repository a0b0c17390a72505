"""The figures for one case, among them the STS 2023 challenge's score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.surfaces import distances_between, surface_points


@dataclass(frozen=True)
class Scores:
    """`hd95` is in the units of the spacing. The `sts_` figures follow the organisers' scorer."""

    dice: float
    iou: float
    hd95: float
    sts_dice: float
    sts_iou: float
    sts_hausdorff: float
    sts_score: float


def challenge_score(dice: float, iou: float, hausdorff: float) -> float:
    return 0.4 * dice + 0.3 * iou + 0.3 * (1 - hausdorff)


def score(prediction: Array, truth: Array, spacing: Sequence[float]) -> Scores:
    """Compare two masks of one shape; every non-zero value counts as tooth."""
    if prediction.shape != truth.shape:
        raise ValueError(f"shapes {prediction.shape} and {truth.shape} differ")
    overlap = Overlap.of(prediction, truth)
    if overlap.predicted and overlap.true:
        surfaces = surface_points(prediction), surface_points(truth)
        pixels = distances_between(*surfaces, (1.0,) * truth.ndim)
        cubic = len(set(spacing)) == 1
        lengths = pixels * spacing[0] if cubic else distances_between(*surfaces, spacing)
        hd95 = float(np.percentile(lengths, 95))
        hausdorff = float(pixels.max()) / math.hypot(*truth.shape)
    else:
        # With one side empty there is no distance, so the largest possible one stands in.
        hd95 = math.hypot(*np.multiply(truth.shape, spacing)) if overlap.either else 0.0
        hausdorff = 1.0
    sts_dice = overlap.dice if overlap.predicted else 0.0
    # The scorer's "IoU" is the background's in 2D, and the mean of both classes in 3D.
    sts_iou = overlap.background_iou
    if truth.ndim == 3:
        sts_iou = (sts_iou + overlap.iou) / 2
    total = challenge_score(sts_dice, sts_iou, hausdorff)
    return Scores(overlap.dice, overlap.iou, hd95, sts_dice, sts_iou, hausdorff, total)
