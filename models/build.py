"""Train a shipped model from its recipe: python models/build.py NAME

STS_NAPARI_DATA names the folder of public data. A stopped run goes on from its checkpoint in
models/build/, where the finished stages are kept too; empty that folder to start afresh.
"""

import argparse
import os
import shutil
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import cbct_data
import click_data
import numbering_data
import pxi_data
import torch

from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import ClickLesson
from sts_napari.learning.device import best_device
from sts_napari.learning.model import CLICK_CHANNELS, load_model, new_model
from sts_napari.learning.numbering import NumberingNetwork
from sts_napari.learning.numbering_lesson import numbering_lesson
from sts_napari.learning.pretrained import RESNET, fetch
from sts_napari.learning.recipe import Grid, read_recipe
from sts_napari.learning.samples import Sample
from sts_napari.learning.strategies import segmentation_trainer
from sts_napari.learning.trainer import Trainer
from sts_napari.learning.weights import save_weights
from sts_napari.shipped import shipped_recipe, shipped_weights

WORK = Path(__file__).parent / "build"
SCANS = WORK / "scans"


def one_device(data: Path) -> Path:
    """The panoramic model's first stage, on abdi less the cases that designs are chosen on."""
    recipe, others = read_recipe(shipped_recipe("pxi"), full=True), pxi_data.held_out(data)
    without = pxi_data.tuning_images(data) + others["akudental"] + others["hitl"]

    def trainer() -> Trainer[Any]:
        fetch(RESNET)
        start = new_model(recipe, blank=True)
        samples = list(pxi_data.samples(data, recipe.grid, without, prostheses=False))
        return segmentation_trainer(start, recipe.training, samples)

    return stage("pxi-one-device", trainer, recipe.training.steps, asdict(recipe))


def pxi(data: Path, without: str = "") -> Path:
    """The second stage, on every device. The benchmarks' shorter ones leave some images out."""
    recipe, start = read_recipe(shipped_recipe("pxi"), full=True), load_model(one_device(data))
    schedule = replace(recipe.training, learning_rate=recipe.training.learning_rate / 2)
    left_out = pxi_data.held_out(data)[without] if without else []
    samples = pxi_data.samples(data, recipe.grid, left_out, prostheses=True)
    name, share = (f"pxi-without-{without}", 0.2) if without else ("pxi", 0.6)
    steps = round(schedule.steps * share)
    return stage(
        name, lambda: segmentation_trainer(start, schedule, list(samples)), steps, asdict(recipe)
    )


def cbct(data: Path) -> Path:
    return _from_nothing("cbct", cbct_data.samples, data)


def finder(data: Path) -> Path:
    return _from_nothing("cbct-finder", cbct_data.finder_samples, data)


def _from_nothing(
    name: str, samples: Callable[[Path, Grid, Path], Iterator[Sample]], data: Path
) -> Path:
    recipe = read_recipe(shipped_recipe(name), full=True)

    def trainer() -> Trainer[Any]:
        material = list(samples(data, recipe.grid, SCANS))
        return segmentation_trainer(new_model(recipe), recipe.training, material)

    return stage(name, trainer, recipe.training.steps, asdict(recipe))


def numbering(kind: Kind, data: Path) -> Path:
    recipe = tomllib.loads(shipped_recipe(f"{kind}-numbering").read_text())
    network, schedule = NumberingNetwork(**recipe["network"]), recipe["training"]
    lesson = partial(numbering_lesson, numbering_data.source(kind, data), schedule["batch"])
    trainer = partial(Trainer, network, lesson, schedule["learning_rate"], best_device(2))
    return stage(f"{kind}-numbering", trainer, schedule["steps"], recipe)


def clicks(kind: Kind, data: Path) -> Path:
    recipe = read_recipe(shipped_recipe(f"{kind}-clicks"), full=True)
    start, schedule = new_model(recipe, CLICK_CHANNELS), recipe.training
    click_data.start_from(start, load_model(one_device(data) if kind is Kind.PXI else cbct(data)))
    lesson = ClickLesson(
        recipe.training, recipe.augment, list(click_data.examples(kind, data, recipe.grid, SCANS))
    )
    device = best_device(kind.dims)
    trainer = partial(Trainer, start.network, lesson, schedule.learning_rate, device)
    return stage(f"{kind}-clicks", trainer, schedule.steps, asdict(recipe))


def stage(name: str, make: Callable[[], Trainer[Any]], steps: int, recipe: dict[str, Any]) -> Path:
    """Train unless that is already done. The last step's weights are kept: none is picked."""
    output, checkpoint = WORK / f"{name}.safetensors", WORK / f"{name}.checkpoint"
    if output.exists():
        return output
    trainer = make()
    if checkpoint.exists():
        trainer.load_checkpoint(checkpoint)
    began, losses = time.monotonic(), []
    for tick in trainer.run_steps(steps):
        losses.append(tick.loss)
        if tick.step % 100 == 0:
            minutes, mean = (time.monotonic() - began) / 60, sum(losses) / len(losses)
            print(f"{name}  step {tick.step}  loss {mean:.4f}  {minutes:.1f} min", flush=True)
            losses.clear()
            trainer.save_checkpoint(checkpoint)
    save_weights(trainer.teacher, recipe, output)
    checkpoint.unlink(missing_ok=True)
    return output


if __name__ == "__main__":
    builders: dict[str, Callable[[Path], Path]] = {"pxi": pxi, "cbct": cbct, "cbct-finder": finder}
    for kind in Kind:
        builders[f"{kind}-numbering"] = partial(numbering, kind)
        builders[f"{kind}-clicks"] = partial(clicks, kind)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=builders)
    model = parser.parse_args().model
    if "STS_NAPARI_DATA" not in os.environ:
        parser.error("set STS_NAPARI_DATA to the folder of public data (see docs/models.md)")
    torch.manual_seed(0)
    shutil.copyfile(builders[model](Path(os.environ["STS_NAPARI_DATA"])), shipped_weights(model))
