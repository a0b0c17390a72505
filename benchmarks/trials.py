"""What the retraining benchmarks share: timed training, scoring, and remembering finished runs."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import torch
from common import borrow, data

from sts_napari.learning.inference import draft
from sts_napari.learning.model import Model, new_model
from sts_napari.learning.recipe import Schedule, read_recipe
from sts_napari.learning.samples import Sample, labelled_sample, unlabelled_sample
from sts_napari.learning.strategies import segmentation_trainer
from sts_napari.scans import Scan, read_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.shipped import shipped_recipe
from sts_napari.teeth.values import Label

build, pxi_data = borrow("models", "build"), borrow("models", "pxi_data")
RECIPE, SEEDS = read_recipe(shipped_recipe("pxi")), (0, 1, 2)


def remembered(run: Callable[[], Any], *setting: object) -> Any:
    """A run's result is kept in models/build/, so that a stopped benchmark goes on."""
    name = hashlib.sha256(repr((setting, RECIPE)).encode()).hexdigest()[:16]
    file = build.WORK / "trials" / f"{name}.json"
    if not file.exists():
        result = run()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(result))
    return json.loads(file.read_text())


def spread(figures: Sequence[float], digits: int = 3) -> str:
    """The mean and the standard deviation."""
    return f"{fmean(figures):.{digits}f} ± {stdev(figures):.{digits}f}"


def images(folder: str) -> list[Path]:
    return list(pxi_data.images(data(), folder))


@cache
def case(path: Path) -> tuple[Scan, Label]:
    return read_scan(path), pxi_data.label_of(path)


@cache
def sample(path: Path, labelled: bool) -> Sample:
    if labelled:
        return labelled_sample(case(path)[0].array, (1, 1), case(path)[1], RECIPE.grid)
    return unlabelled_sample(read_scan(path).array, (1, 1), RECIPE.grid)


def from_imagenet(seed: int) -> Model:
    torch.manual_seed(seed)
    pxi_data.start_from_imagenet(model := new_model(RECIPE))
    return model


def trained(
    start: Model,
    schedule: Schedule,
    labelled: Sequence[Sample],
    pool: Sequence[Sample],
    core_seconds: float,
    seed: int,
) -> Model:
    """The last step's weights. Time is the processor's, so that other work does not change it."""
    trainer = segmentation_trainer(start, schedule, labelled, pool, seed)
    for _ in trainer.run_seconds(core_seconds, time.process_time):
        pass
    return Model(start.recipe, trainer.teacher)


def dice(model: Model, paths: Sequence[Path]) -> float:
    return fmean(
        Overlap.of(draft(model, scan.array, (1, 1)).mask, label.mask).dice
        for scan, label in map(case, paths)
    )
