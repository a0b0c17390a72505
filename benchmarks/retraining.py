"""Whether retraining pays: python benchmarks/retraining.py [PART...]

The parts are unlabelled, clinic, active, doubt, race, cbct and curves, which draws the picture in
docs/. Budgets are the processor's seconds, so use one core: OMP_NUM_THREADS=1. Finished runs are
kept in models/build/trials.
"""

import sys
from functools import partial
from pathlib import Path
from statistics import fmean

import new_scanner
import numpy as np
import peers
from common import table
from matplotlib.figure import Figure
from trials import (
    RECIPE,
    SEEDS,
    Curve,
    case,
    cases,
    dice,
    from_imagenet,
    from_nothing,
    images,
    remembered,
    remembered_model,
    rotated,
    samples,
    spread,
    trained,
)

from sts_napari.kinds import Kind
from sts_napari.learning.cookbook import find_recipe
from sts_napari.learning.inference import draft
from sts_napari.learning.model import Model, load_model, shipped_model
from sts_napari.project.variety import varied_order
from sts_napari.scans.likeness import Likeness, unpacked
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.doubts import doubt_by_tooth

LABELS = {"8 labels": (8, False), "8 labels and 69 without": (8, True), "77 labels": (77, False)}
ORDERS = {"the worklist's": (True, 2), "random": (False, 2), "random, twice as many": (False, 4)}
# Core-seconds. Of two minutes on two cores, reading, checking and the helpers leave this much.
CLINIC, ROUND, OTHER_DEVICES, PEERS, SCANNER = 170, 35, 100, 280, 100
GOAL = 0.92


def unlabelled() -> None:
    """From ImageNet. Each seed labels another eight cases."""
    ends = {
        name: [from_nothing(*arm, seed)[0][-1][1] for seed in SEEDS] for name, arm in LABELS.items()
    }
    few, _, many = map(fmean, ends.values())
    rows = [[name, spread(of, 4), (fmean(of) - few) / (many - few)] for name, of in ends.items()]
    table(["training", "Dice on abdi/test", "share of the gap closed"], rows)


def new_clinic(device: str, seed: int) -> list[float]:
    """Dice before and after, on the device's other cases and then on abdi/test."""

    def run() -> list[float]:
        start, paths = (
            load_model(from_nothing(77, False, seed)[1]),
            rotated(images(device), 3 * seed),
        )
        learned = trained(start, RECIPE.retraining, samples(paths[:4]), [], CLINIC, seed)
        tests = cases(paths[4:]), cases(images("abdi/test"))
        return [dice(model, test) for test in tests for model in (start, learned)]

    return list(remembered(run, device, seed, RECIPE.retraining, CLINIC))


def clinic() -> None:
    rows = []
    for device in ("akudental", "hitl"):
        before, after, old, new = np.transpose([new_clinic(device, seed) for seed in SEEDS])
        figures = before, after, (after - before) / (1 - before), old - new
        rows.append([device, *(spread(list(figure)) for figure in figures)])
    table(["new device", "Dice before", "after", "errors saved", "lost on abdi/test"], rows)


def _of_other_devices() -> Model:
    paths = images("akudental") + images("hitl") + images("hitl-children")
    return remembered_model(
        lambda: trained(from_imagenet(0), RECIPE.training, samples(paths), [], OTHER_DEVICES, 0),
        "other devices", RECIPE.training, OTHER_DEVICES,
    )  # fmt: skip


def _offered(model: Model, pool: list[Path], done: list[Path]) -> list[Path]:
    doubts = [draft(model, case(path)[0].array, (1, 1)).doubt for path in pool]
    looks = unpacked([Likeness.of(case(path)[0]).look for path in pool + done])
    return [pool[index] for index in varied_order(np.array(doubts), *np.split(looks, [len(pool)]))]


def dentist(worklist: bool, each: int, seed: int) -> list[float]:
    """Dice at the start, and after each of two rounds in which so many drafts are corrected."""

    def run() -> list[float]:
        model, test = _of_other_devices(), cases(images("abdi/test"))
        pool, done = rotated(images("abdi/train"), 26 * seed)[:40], list[Path]()
        pool = [pool[index] for index in np.random.default_rng(seed).permutation(len(pool))]
        scores = [remembered(partial(dice, model, test), "start", RECIPE.training, OTHER_DEVICES)]
        for round_ in range(2):
            pool = _offered(model, pool, done) if worklist else pool
            done, pool = done + pool[:each], pool[each:]
            material = samples(done), samples(pool, labelled=False)
            model = trained(model, RECIPE.retraining, *material, ROUND, 10 * seed + round_)
            scores.append(dice(model, test))
        return scores

    return list(remembered(run, worklist, each, seed, RECIPE.retraining, ROUND))


def active() -> None:
    """A model of the other devices meets 40 abdi cases. Their true masks are the corrections."""
    rows = []
    for name, (worklist, each) in ORDERS.items():
        start, *rounds = zip(*(dentist(worklist, each, seed) for seed in SEEDS), strict=True)
        rows.append([name, 2 * each, start[0], *(spread(scores, 4) for scores in rounds)])
    table(["order", "labels", "Dice on abdi/test at first", "after one round", "after two"], rows)


def doubt() -> None:
    """Each drafted tooth is scored against the true tooth that it shares most with."""
    teeth = []
    for scan, label in cases(images("abdi/test")):
        result = draft(shipped_model(Kind.PXI), scan.array, (1, 1))
        doubts = doubt_by_tooth(result.tooth_doubts)
        for code in teeth_in(result.mask) if label.separated else ():
            under = np.bincount(label.mask[result.mask == code], minlength=2)
            true = label.mask == under[1:].argmax() + 1
            teeth.append((Overlap.of(result.mask == code, true).dice, doubts[code]))
    scores, doubts = np.transpose(teeth)
    worst, doubted = scores <= np.quantile(scores, 0.1), doubts >= np.quantile(doubts, 0.7)
    head = ["teeth of abdi/test", "of the worst tenth, among the most doubted 30%"]
    table(head, [[len(teeth), float(doubted[worst].mean())]])


def peer(name: str, seed: int) -> Curve:
    run = partial(getattr(peers, name), PEERS, (100, 190) if name == "segresnet" else (140,), seed)
    return list(remembered(run, name, seed, PEERS))


def _racers() -> dict[str, list[Curve]]:
    return {
        "ours": [from_nothing(77, False, seed)[0] for seed in SEEDS],
        "SegResNet-16": [peer("segresnet", seed) for seed in SEEDS],
        "nnU-Net 2D": [peer("nnunet", seed) for seed in SEEDS],
    }


def race() -> None:
    rows = []
    for name, runs in _racers().items():
        reached = [next((f"{at:.0f}" for at, d in run if d >= GOAL), "not reached") for run in runs]
        ends = np.transpose([run[-1] for run in runs])
        rows.append([name, ", ".join(reached), f"{ends[0].mean():.0f}", spread(list(ends[1]))])
    table(["training", f"core-seconds to Dice {GOAL}", "in all", "Dice by then"], rows)


def scanner(pool: bool, seed: int) -> float:
    recipe = find_recipe(Kind.CBCT)

    def run() -> float:
        labelled, others = new_scanner.material(recipe.grid, seed)
        start = shipped_model(Kind.CBCT)
        model = trained(start, recipe.retraining, labelled, others if pool else [], SCANNER, seed)
        return dice(model, new_scanner.scans("test"))

    return float(remembered(run, pool, seed, recipe.retraining, SCANNER, new_scanner.SCANNER))


def cbct() -> None:
    before = dice(shipped_model(Kind.CBCT), new_scanner.scans("test"))
    arms = {"3 labels": False, "3 labels and 20 without": True}
    rows = [[name, spread([scanner(pool, s) for s in SEEDS], 4)] for name, pool in arms.items()]
    table(["retraining", "Dice on simulated scans"], [["none", before], *rows])


def curves() -> None:
    figure = Figure(figsize=(11, 3.3), layout="constrained")
    by_labels: dict[str, list[Curve]] = {
        name: [[*zip((0, each, 2 * each), dentist(worklist, each, s), strict=True)] for s in SEEDS]
        for name, (worklist, each) in ORDERS.items()
    }
    few = {name: [from_nothing(*arm, seed)[0] for seed in SEEDS] for name, arm in LABELS.items()}
    panels = {
        "Unlabelled scans": (few, "core-seconds"),
        "Beside other trainers": (_racers(), "core-seconds"),
        "The order of the cases": (by_labels, "labels"),
    }
    for axes, (title, (arms, unit)) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for name, runs in arms.items():
            at, scores = np.transpose(runs, (2, 0, 1))
            axes.plot(at.mean(0), scores.mean(0), ".-", label=name)
            axes.fill_between(at.mean(0), scores.min(0), scores.max(0), alpha=0.2)
        axes.set(title=title, xlabel=unit, ylabel="Dice on abdi/test")
        axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/pictures/curves.png", dpi=90)


if __name__ == "__main__":
    parts = {p.__name__: p for p in (unlabelled, clinic, active, doubt, race, cbct, curves)}
    for part in sys.argv[1:] or parts:
        parts[part]()
