"""Ranking several methods on the same cases, and asking how far that ranking can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from sts_napari.arrays import Array
from sts_napari.scoring.folders import Evaluation

LOWER_IS_BETTER = {"hd95", "sts_hausdorff"}
LEVEL, RESAMPLES = 0.05, 1000


@dataclass(frozen=True)
class Ranking:
    """`figures` are (method, case), and the methods are in the order of their mean score."""

    methods: list[str]
    figures: dict[str, Array]

    @classmethod
    def of(cls, results: dict[str, Evaluation]) -> "Ranking":
        """Every method must have been scored on the same cases."""
        methods = sorted(results, key=lambda name: -results[name].mean["sts_score"])
        first = results[methods[0]]
        rows = [[results[method].figures(case) for case in first.cases] for method in methods]
        figures = {
            key: np.array([[case[key] for case in row if key in case] for row in rows])
            for key in first.mean
        }
        return cls(methods, figures)

    def ranks(self, key: str) -> Array:
        """By the mean of one figure. Equal methods share the better rank."""
        return np.asarray(stats.rankdata(-self._gains(key).mean(axis=1), "min"))

    def p_values(self, key: str) -> Array:
        """[i, j]: one-sided Wilcoxon signed-rank test that method i is better than method j."""
        gains = self._gains(key)
        chances = np.ones((len(gains),) * 2)
        for one, other in np.argwhere((gains[:, None] != gains).any(axis=2)):
            chances[one, other] = stats.wilcoxon(
                gains[one], gains[other], alternative="greater"
            ).pvalue
        return chances

    def resampled_ranks(self) -> Array:
        """(method, resample): the ranks by score, on cases drawn again with replacement."""
        scores = self.figures["sts_score"]
        cases = scores.shape[1]
        counts = np.random.default_rng(0).multinomial(cases, [1 / cases] * cases, RESAMPLES)
        return np.asarray(stats.rankdata(-(scores @ counts.T).round(9), "min", axis=0))

    def _gains(self, key: str) -> Array:
        return -self.figures[key] if key in LOWER_IS_BETTER else self.figures[key]
