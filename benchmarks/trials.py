"""What the training benchmarks share: timed training, scoring, and remembering finished runs."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import torch
from common import borrow, data

from sts_napari.learning.cookbook import find_recipe
from sts_napari.learning.inference import draft
from sts_napari.learning.model import Model, load_model, new_model, save_model
from sts_napari.learning.pretrained import RESNET, fetch
from sts_napari.learning.recipe import Schedule
from sts_napari.learning.run import restrained, trainer_for
from sts_napari.learning.samples import Sample, labelled_sample, unlabelled_sample
from sts_napari.scans import Scan, read_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.values import Label

build, pxi_data = borrow("models", "build"), borrow("models", "pxi_data")
RECIPE, SEEDS = find_recipe("pxi"), (0, 1, 2)
FROM_NOTHING = 380  # core-seconds
Curve = list[tuple[float, float]]  # core-seconds, and Dice


def kept_as(*setting: object) -> Path:
    """Results are kept in models/build/trials, so that a stopped benchmark goes on."""
    folder: Path = build.WORK / "trials"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(repr(setting).encode()).hexdigest()[:16]


def remembered(run: Callable[[], Any], *setting: object) -> Any:
    file = kept_as(*setting).with_suffix(".json")
    if not file.exists():
        file.write_text(json.dumps(run()))
    return json.loads(file.read_text())


def remembered_model(run: Callable[[], Model], *setting: object) -> Model:
    file = kept_as(*setting).with_suffix(".safetensors")
    if not file.exists():
        save_model(run(), file)
    return load_model(file)


def spread(figures: Sequence[float], digits: int = 3) -> str:
    """The mean and the standard deviation."""
    return f"{fmean(figures):.{digits}f} ± {stdev(figures):.{digits}f}"


def images(folder: str) -> list[Path]:
    return list(pxi_data.images(data(), folder))


def rotated(paths: list[Path], by: int) -> list[Path]:
    return paths[by:] + paths[:by]


@cache
def case(path: Path) -> tuple[Scan, Label]:
    return read_scan(path), pxi_data.label_of(path)


@cache
def sample(path: Path, labelled: bool) -> Sample:
    if labelled:
        return labelled_sample(case(path)[0].array, (1, 1), case(path)[1], RECIPE.grid)
    return unlabelled_sample(read_scan(path).array, (1, 1), RECIPE.grid)


def samples(paths: Sequence[Path], *, labelled: bool = True) -> list[Sample]:
    return [sample(path, labelled) for path in paths]


def from_imagenet(seed: int) -> Model:
    fetch(RESNET)
    torch.manual_seed(seed)
    return new_model(RECIPE, blank=True)


class Stopwatch:
    """The processor's time, so that other work does not count, and less the time for scoring."""

    def __init__(self) -> None:
        self._began = time.process_time()

    def __call__(self) -> float:
        return time.process_time() - self._began

    def curve(
        self, steps: Iterator[object], marks: Sequence[float], score: Callable[[], float]
    ) -> Curve:
        """Take all the steps, and score at the first one after each mark and at the last."""
        points, waiting = [], list(marks)
        for _ in steps:
            if waiting and (now := self()) >= waiting[0]:
                waiting = [mark for mark in waiting if mark > now]
                points.append((now, score()))
                self._began = time.process_time() - now
        return [*points, (self(), score())]


def trained(
    start: Model,
    schedule: Schedule,
    labelled: Sequence[Sample],
    pool: Sequence[Sample],
    core_seconds: float,
    seed: int,
) -> Model:
    """The last step's weights, as a round of retraining would keep them."""
    trainer = trainer_for(start, schedule, labelled, pool, seed)
    for _ in trainer.run_seconds(core_seconds, Stopwatch()):
        pass
    return restrained(start, Model(start.recipe, trainer.teacher), schedule, len(labelled))


def dice(model: Model, cases: Sequence[tuple[Scan, Label]]) -> float:
    return fmean(
        Overlap.of(draft(model, scan.array, scan.geometry.spacing).mask, label.mask).dice
        for scan, label in cases
    )


def cases(paths: Sequence[Path]) -> list[tuple[Scan, Label]]:
    return [*map(case, paths)]


def from_nothing(labels: int, pool: bool, seed: int) -> tuple[Curve, Path]:
    """On abdi/train from ImageNet: the learning curve on abdi/test, and the last step's weights."""
    train, schedule = rotated(images("abdi/train"), 8 * seed), RECIPE.training
    setting = labels, pool, seed, schedule, FROM_NOTHING
    weights = kept_as(*setting).with_suffix(".safetensors")

    def run() -> Curve:
        chosen = train[:: math.ceil(len(train) / labels)]
        unlabelled = samples([p for p in train if pool and p not in chosen], labelled=False)
        trainer = trainer_for(from_imagenet(seed), schedule, samples(chosen), unlabelled, seed)
        model, test = partial(Model, RECIPE, trainer.teacher), cases(images("abdi/test"))
        marks = (40, 60, 80, 100, 130, 180, 270) if labels == len(train) else (100, 240)
        clock = Stopwatch()
        curve = clock.curve(
            trainer.run_seconds(FROM_NOTHING, clock), marks, lambda: dice(model(), test)
        )
        save_model(model(), weights)
        return curve

    return remembered(run, *setting), weights
