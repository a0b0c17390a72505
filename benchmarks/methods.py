"""The challenge's methods beside our defaults: python benchmarks/methods.py [PART...]

The parts are pxi, cbct and scoring. Every recipe has its small size and the same processor time, so
use one core: OMP_NUM_THREADS=1. Each part's full report goes to models/build/methods.
"""

import sys
from collections.abc import Iterator
from functools import partial

import new_scanner
import numpy as np
import torch
from common import seconds, table
from medpy.metric import binary
from trials import build, cases, images, remembered_model, trained

from sts_napari.comparing.entries import Entry
from sts_napari.comparing.leaderboard import write_leaderboard
from sts_napari.drafters import OwnModel
from sts_napari.kinds import Kind
from sts_napari.learning.cookbook import find_recipe, recipe_files
from sts_napari.learning.model import Model
from sts_napari.learning.pretrained import fetch_all, unfetched
from sts_napari.learning.run import starting_point
from sts_napari.learning.samples import labelled_sample, unlabelled_sample
from sts_napari.scans import Scan
from sts_napari.scoring.ranking import Ranking
from sts_napari.scoring.scores import score
from sts_napari.teeth.values import Label

CORE_SECONDS = 150


def learned(name: str) -> Model:
    """From 8 labelled and 69 unlabelled cases of abdi/train, or 3 and 20 simulated CBCTs."""
    recipe = find_recipe(name)

    def run() -> Model:
        torch.manual_seed(0)
        start, schedule = starting_point(recipe, None)
        grid, train = start.recipe.grid, images("abdi/train")
        if recipe.kind is Kind.CBCT:
            return trained(start, schedule, *new_scanner.material(grid, 0), CORE_SECONDS, 0)
        labelled = [
            labelled_sample(s.array, (1, 1), label, grid) for s, label in cases(train[::10])
        ]
        others = cases([path for path in train if path not in train[::10]])
        pool = [unlabelled_sample(scan.array, (1, 1), grid) for scan, _ in others]
        return trained(start, schedule, labelled, pool, CORE_SECONDS, 0)

    return remembered_model(run, recipe, unfetched(recipe), CORE_SECONDS)


def entry(name: str) -> Entry:
    model, made = OwnModel(learned(name)), Entry()
    for number, (scan, truth) in enumerate(_tests(model.kind), 1):
        drafted = Label(model.draft(scan).mask, separated=True)
        made.add(str(number), drafted, truth, scan.geometry.spacing, partial(_itself, scan))
    return made


def leaderboard(kind: Kind) -> None:
    recipes = {name: find_recipe(name) for name in recipe_files(kind)}
    print(*fetch_all([*recipes.values()]).problems, sep="\n")
    entries = {name: entry(name) for name in recipes}
    about = f"Each recipe learned for {CORE_SECONDS} core-seconds, from no dental weights."
    write_leaderboard(entries, about, build.WORK / "methods" / kind)
    ranking = Ranking.of({name: one.scores for name, one in entries.items()})
    ours, rows = ranking.p_values("sts_score")[ranking.methods.index(kind)], []
    for index, name in enumerate(ranking.methods):
        total, dice, hausdorff = (
            ranking.figures[k][index] for k in ("sts_score", "dice", "sts_hausdorff")
        )
        spread = f"{dice.mean():.3f} ± {dice.std(ddof=1):.3f}"
        rows.append(
            [name, total.mean(), spread, hausdorff.mean(), "" if name == kind else ours[index]]
        )
    table(["recipe", "score", "Dice", "H", "p that ours is better"], rows)


def scoring() -> None:
    """Two simulated dentitions, set into the challenge's largest size."""
    masks = [np.zeros((400, 640, 640), bool) for _ in range(2)]
    truth = np.kron(new_scanner.scans("test")[0][1].mask > 0, np.ones((2, 2, 2), bool))
    for mask, shift in zip(masks, (20, 22), strict=True):
        mask[tuple(slice(shift, shift + side) for side in truth.shape)] = truth
    masks[0][300:304, 500:504, 500:504] = True  # a stray island
    found: dict[str, list[float]] = {}

    def ours() -> None:
        scores = score(masks[0], masks[1], (1, 1, 1))
        hausdorff = scores.sts_hausdorff * np.linalg.norm(masks[0].shape)
        found["ours"] = [scores.dice, scores.iou, scores.hd95, float(hausdorff)]

    def theirs() -> None:
        found["MedPy"] = [float(f(*masks)) for f in (binary.dc, binary.jc, binary.hd95, binary.hd)]

    times = {"ours": seconds(ours, 3), "MedPy": seconds(theirs, 0)}
    rows = [[name, time, *(f"{v:.9f}" for v in found[name])] for name, time in times.items()]
    table(["640x640x400", "seconds", "Dice", "IoU", "HD95", "Hausdorff"], rows)


def _tests(kind: Kind) -> Iterator[tuple[Scan, Label]]:
    yield from new_scanner.scans("test") if kind is Kind.CBCT else cases(images("abdi/test"))


def _itself(scan: Scan) -> Scan:
    return scan


if __name__ == "__main__":
    parts = {kind.value: partial(leaderboard, kind) for kind in Kind} | {
        "scoring": partial(scoring)
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
