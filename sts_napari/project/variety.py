"""The order in which drafts are offered: doubted ones first, but not ten of a sort."""

import numpy as np
from scipy.spatial.distance import cdist

from sts_napari.arrays import Array

CHOSEN = 40  # places that are filled one by one; later ones take no account of each other
REMEMBERED = 500  # of the cases that dentists have worked on, the latest


def varied_order(doubts: Array, looks: Array, seen: Array) -> list[int]:
    """Indices into `doubts` and the rows of `looks`. `seen` has the looks of finished cases.

    A case is worth its doubt, less as far as it looks like one that is finished or comes earlier.
    """
    usual = np.sqrt(np.vstack([looks, seen]).var(axis=0).sum()) or 1
    nearest = cdist(looks, seen[-REMEMBERED:]).min(axis=1, initial=usual)
    order: list[int] = []
    while True:
        worth = (doubts + 1e-6) * (0.1 + nearest / usual)
        worth[order] = -1
        if len(order) == min(CHOSEN, len(doubts)):
            return [*order, *np.argsort(-worth, kind="stable")[: len(doubts) - len(order)].tolist()]
        order.append(int(worth.argmax()))
        nearest = np.minimum(nearest, cdist(looks, looks[order[-1:]])[:, 0])
