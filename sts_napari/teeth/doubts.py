"""Which teeth of a draft deserve a second look."""

from collections.abc import Mapping

import numpy as np

from sts_napari.arrays import Array

# A draft's doubts are two arrays indexed by code: the share of each outline that the model
# expects to have wrong, and the chance that each number is wrong.
OUTLINE, NUMBER = "outline_doubt", "number_doubt"
LIMITS = {OUTLINE: 0.09, NUMBER: 0.15}
WORDS = {OUTLINE: "outline", NUMBER: "number"}


def doubtful_teeth(doubts: Mapping[str, Array]) -> dict[int, str]:
    """Code to what is doubted ("outline", "number" or both), the most doubted first."""
    excess = {name: doubts[name] / limit for name, limit in LIMITS.items() if name in doubts}
    worst = np.max([np.zeros(256), *excess.values()], axis=0)
    return {
        code: " and ".join(WORDS[name] for name in excess if excess[name][code] > 1)
        for code in np.argsort(-worst).tolist()
        if worst[code] > 1
    }
