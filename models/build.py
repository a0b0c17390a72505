"""Train a shipped model from its recipe: python models/build.py pxi|cbct

STS_NAPARI_DATA names the folder of public data. A stopped run goes on from its checkpoint in
models/build/, where the finished stages are kept too; empty that folder to start afresh.
"""

import argparse
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pxi_data
import torch

from sts_napari.kinds import Kind
from sts_napari.learning.model import Model, load_model, new_model, save_model
from sts_napari.learning.recipe import Schedule, read_recipe
from sts_napari.learning.samples import Sample
from sts_napari.learning.trainer import Trainer
from sts_napari.shipped import shipped_recipe, shipped_weights

WORK = Path(__file__).parent / "build"


def build_pxi(data: Path) -> None:
    """First on one device, which gives the model for the unseen-device figures; then on all."""
    recipe = read_recipe(shipped_recipe(Kind.PXI))
    start = new_model(recipe)
    pxi_data.start_from_imagenet(start)
    first = recipe.training
    one = stage(
        "pxi-one-device", start, first, pxi_data.samples(data, recipe.grid, one_device=True)
    )
    second = replace(first, steps=first.steps // 2, learning_rate=first.learning_rate / 2)
    samples = pxi_data.samples(data, recipe.grid, one_device=False)
    shutil.copyfile(stage("pxi", load_model(one), second, samples), shipped_weights(Kind.PXI))


def build_cbct(data: Path) -> None:
    import cbct_data

    recipe = read_recipe(shipped_recipe(Kind.CBCT))
    samples = cbct_data.samples(data, recipe.grid)
    built = stage("cbct", new_model(recipe), recipe.training, samples)
    shutil.copyfile(built, shipped_weights(Kind.CBCT))


def stage(name: str, start: Model, schedule: Schedule, samples: Iterable[Sample]) -> Path:
    """Train unless that is already done. The last step's weights are kept: none is picked."""
    output, checkpoint = WORK / f"{name}.safetensors", WORK / f"{name}.checkpoint"
    if output.exists():
        return output
    trainer = Trainer(start, schedule, list(samples))
    if checkpoint.exists():
        trainer.load_checkpoint(checkpoint)
    began, losses = time.monotonic(), []
    for tick in trainer.run():
        losses.append(tick.loss)
        if tick.step % 100 == 0:
            minutes, mean = (time.monotonic() - began) / 60, sum(losses) / len(losses)
            print(f"{name}  step {tick.step}  loss {mean:.4f}  {minutes:.1f} min", flush=True)
            losses.clear()
            trainer.save_checkpoint(checkpoint)
    save_model(trainer.model, output)
    checkpoint.unlink(missing_ok=True)
    return output


if __name__ == "__main__":
    builders = {"pxi": build_pxi, "cbct": build_cbct}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=builders)
    builder = builders[parser.parse_args().model]
    if "STS_NAPARI_DATA" not in os.environ:
        parser.error("set STS_NAPARI_DATA to the folder of public data (see docs/models.md)")
    torch.manual_seed(0)
    builder(Path(os.environ["STS_NAPARI_DATA"]))
