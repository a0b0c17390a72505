"""Methods' recipes and material for the tests."""

import os
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import pytest
import torch
from making import simulated

from sts_napari.learning.cookbook import find_recipe, recipe_files
from sts_napari.learning.methods.architectures import BUILDERS
from sts_napari.learning.model import new_model
from sts_napari.learning.run import trainer_for
from sts_napari.learning.samples import labelled_sample, unlabelled_sample
from sts_napari.teeth.values import Label

METHODS = [name for name in recipe_files() if "rank" in name]


def need_extra():
    if not find_spec("segmentation_models_pytorch") and "WITH_METHODS" not in os.environ:
        pytest.skip("the extra 'methods' is not installed")


def recipe_of(name, *, full=False):
    recipe = find_recipe(name, full=full)
    if any(recipe.method.design(n).architecture not in BUILDERS for n in recipe.method.networks):
        need_extra()
    return recipe


@cache
def material(kind, grid, labelled=2, unlabelled=2):
    cases = [simulated(kind, seed) for seed in range(labelled + unlabelled)]
    return (
        [
            labelled_sample(s.array, s.geometry.spacing, Label(m, True), grid)
            for s, m in cases[:labelled]
        ],
        [unlabelled_sample(s.array, s.geometry.spacing, grid) for s, _ in cases[labelled:]],
    )


def course_of(name, **counts):
    """Panoramics are made smaller still, since whole ones get pseudo-labels."""
    torch.manual_seed(0)
    recipe = recipe_of(name)
    if recipe.grid.pixels:
        recipe = replace(recipe, grid=replace(recipe.grid, pixels=30_000))
    start = replace(new_model(recipe), blank=True)
    return start, trainer_for(start, recipe.training, *material(recipe.kind, recipe.grid, **counts))


def flat(network):
    return torch.cat([weight.detach().flatten().cpu() for weight in network.parameters()])
