"""Dice against a label that began as some model's draft, without favouring that model.

A dentist leaves an outline alone when it is near enough. Such a stretch of the label is the draft's
own, so its model would score perfectly there and an equally good one would not.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.scoring.overlap import Overlap

NEAR_ENOUGH_MM = 0.5
PANORAMIC_MM = 190.0  # the root of a usual panoramic's area, which has to stand in for its scale


def fair_dice(prediction: Mask, label: Mask, draft: Mask | None, spacing: Sequence[float]) -> float:
    """Close to an outline that the label has kept from `draft`, nothing counts as wrong."""
    if draft is None or not label.any():
        return Overlap.of(prediction, label).dice
    steps = spacing if label.ndim == 3 else [PANORAMIC_MM / math.sqrt(label.size)] * 2
    reach = [max(round(NEAR_ENOUGH_MM / step), 1) for step in steps]
    box = bounding_box(label, margin=max(reach) + 1)
    truth = label[box] > 0
    inherited = _edges(truth) & _edges(draft[box] > 0) & (truth == (draft[box] > 0))
    forgiven = ndimage.maximum_filter(inherited, [2 * side - 1 for side in reach])
    judged = prediction > 0
    np.copyto(judged[box], truth, where=forgiven)
    return Overlap.of(judged, label).dice


def _edges(inside: Array) -> Array:
    """The pixels on both sides of the outline."""
    return np.asarray(
        ndimage.binary_dilation(inside) & ~ndimage.binary_erosion(inside, border_value=1)
    )
