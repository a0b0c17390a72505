"""Which teeth of a draft deserve a second look."""

from collections.abc import Mapping

import numpy as np

from sts_napari.arrays import Array

# A draft's doubts are two arrays indexed by code: the share of each outline that the model
# expects to have wrong, and the chance that each number is wrong.
OUTLINE, NUMBER = "outline_doubt", "number_doubt"
LIMITS = {OUTLINE: 0.11, NUMBER: 0.15}
WORDS = {OUTLINE: "outline", NUMBER: "number"}


def doubt_by_tooth(doubts: Mapping[str, Array]) -> Array:
    """Both doubts as one, by code."""
    return np.asarray(sum(_excess(doubts).values(), np.zeros(256)))


def doubtful_teeth(doubts: Mapping[str, Array]) -> dict[int, str]:
    """Code to what is doubted ("outline", "number" or both), the most doubted first."""
    excess = _excess(doubts)
    doubted = np.flatnonzero(np.any([share > 1 for share in excess.values()], axis=0))
    return {
        code: " and ".join(WORDS[name] for name in excess if excess[name][code] > 1)
        for code in doubted[np.argsort(-doubt_by_tooth(doubts)[doubted])].tolist()
    }


def _excess(doubts: Mapping[str, Array]) -> dict[str, Array]:
    return {name: doubts[name] / limit for name, limit in LIMITS.items() if name in doubts}
