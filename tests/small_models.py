"""Networks that train in seconds."""

from dataclasses import replace

import torch
from making import simulated

from sts_napari.kinds import Kind
from sts_napari.learning.model import new_model
from sts_napari.learning.recipe import Augment, Network, Schedule, read_recipe
from sts_napari.learning.samples import labelled_sample
from sts_napari.learning.strategies import segmentation_trainer
from sts_napari.shipped import shipped_recipe
from sts_napari.teeth.values import Label


def small(kind=Kind.PXI):
    torch.manual_seed(0)
    recipe = read_recipe(shipped_recipe(kind))
    schedule = Schedule((64, 64) if kind is Kind.PXI else (24, 24, 24), 4, 1e-2, "mean-teacher", 2)
    network, augment = Network(3, (8, 16), (1, 1), (8,)), Augment(10, 1.1, 1, 1, 0.2)
    recipe = replace(recipe, network=network, augment=augment, training=schedule)
    return replace(new_model(recipe), blank=True)


def sample(model, seed=0, separated=True):
    scan, mask = simulated(model.recipe.kind, seed)
    return labelled_sample(
        scan.array, scan.geometry.spacing, Label(mask, separated), model.recipe.grid
    )


def trainer_of(model, pool=()):
    return segmentation_trainer(model, model.recipe.training, [sample(model)], pool)


def weights_after(trainer, steps, of=6):
    for tick in trainer.run_steps(of):
        if tick.step == steps:
            break
    return torch.cat([weight.flatten() for weight in trainer.teacher.parameters()]).cpu()
