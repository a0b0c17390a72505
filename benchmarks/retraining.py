"""Whether retraining pays: python benchmarks/retraining.py [PART...]

The parts are doubt and unlabelled. Finished runs are kept in models/build/trials.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import table
from trials import (
    RECIPE,
    SEEDS,
    case,
    dice,
    from_imagenet,
    images,
    remembered,
    sample,
    spread,
    trained,
)

from sts_napari.kinds import Kind
from sts_napari.learning.inference import draft
from sts_napari.learning.model import shipped_model
from sts_napari.learning.recipe import Schedule
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.doubts import OUTLINE

CORE_SECONDS = 960


def doubt() -> None:
    """Each drafted tooth is scored against the true tooth that it shares most with."""
    teeth = []
    for scan, label in map(case, images("abdi/test")):
        result = draft(shipped_model(Kind.PXI), scan.array, (1, 1))
        for code in teeth_in(result.mask) if label.separated else ():
            under = np.bincount(label.mask[result.mask == code], minlength=2)
            true = label.mask == under[1:].argmax() + 1
            teeth.append(
                (Overlap.of(result.mask == code, true).dice, result.tooth_doubts[OUTLINE][code])
            )
    scores, doubts = np.transpose(teeth)
    worst, doubted = scores <= np.quantile(scores, 0.1), doubts >= np.quantile(doubts, 0.7)
    head = ["teeth of abdi/test", "of the worst tenth, among the most doubted 30%"]
    table(head, [[len(teeth), float(doubted[worst].mean())]])


def unlabelled() -> None:
    """From ImageNet, at equal processor time. Each seed labels another eight cases."""
    train, plain = images("abdi/train"), RECIPE.training
    mixed = replace(RECIPE.retraining, learning_rate=plain.learning_rate)

    def run(schedule: Schedule, labelled: list[Path], seed: int) -> float:
        pool = [sample(path, False) for path in train if path not in labelled]
        taught = [sample(path, True) for path in labelled]
        model = trained(from_imagenet(seed), schedule, taught, pool, CORE_SECONDS, seed)
        return dice(model, images("abdi/test"))

    rows = []
    arms = {"8 labels": (plain, 8), "8 labels and 69 without": (mixed, 8), "77 labels": (plain, 77)}
    for name, (schedule, count) in arms.items():
        chosen = ((train[8 * seed :] + train[: 8 * seed])[:count] for seed in SEEDS)
        runs = [
            remembered(partial(run, schedule, labelled, seed), name, seed, CORE_SECONDS)
            for seed, labelled in zip(SEEDS, chosen, strict=True)
        ]
        rows.append([name, spread(runs)])
    table(["training", "Dice on abdi/test"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (doubt, unlabelled)}
    for part in sys.argv[1:] or parts:
        parts[part]()
