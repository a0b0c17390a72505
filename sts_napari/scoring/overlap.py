"""Overlap of two masks, tooth against background. Empty against empty is a perfect match."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array


@dataclass(frozen=True)
class Overlap:
    """Counts of pixels."""

    both: int
    predicted: int
    true: int
    total: int

    @classmethod
    def of(cls, prediction: Array, truth: Array) -> "Overlap":
        counts = (np.logical_and(prediction, truth), prediction, truth)
        both, predicted, true = (int(np.count_nonzero(array)) for array in counts)
        return cls(both, predicted, true, truth.size)

    @property
    def either(self) -> int:
        return self.predicted + self.true - self.both

    @property
    def dice(self) -> float:
        return _ratio(2 * self.both, self.predicted + self.true)

    @property
    def iou(self) -> float:
        return _ratio(self.both, self.either)

    @property
    def background_iou(self) -> float:
        return _ratio(self.total - self.either, self.total - self.both)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 1.0
