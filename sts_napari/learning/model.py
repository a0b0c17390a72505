"""A model: a U-Net with the recipe that it was made by."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from torch import Tensor

from sts_napari.learning.network import CHANNELS, ResidualUNet
from sts_napari.learning.recipe import Recipe, parse_recipe
from sts_napari.learning.weights import load_weights, save_weights
from sts_napari.shipped import shipped_weights

# Input and output channels.
SEGMENTS = 1, CHANNELS


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    network: ResidualUNet


def new_model(recipe: Recipe, channels: tuple[int, int] = SEGMENTS) -> Model:
    return Model(recipe, ResidualUNet(recipe.kind.dims, recipe.network, *channels))


def save_model(model: Model, path: Path) -> None:
    save_weights(model.network, asdict(model.recipe), path)


def load_model(path: Path, channels: tuple[int, int] = SEGMENTS) -> Model:
    def build(recipe: dict[str, Any], tensors: dict[str, Tensor]) -> Model:
        model = new_model(parse_recipe(recipe), channels)
        model.network.load_state_dict(tensors)
        model.network.eval()
        return model

    return load_weights(path, build)


@cache
def shipped_model(name: str) -> Model:
    """`name` is a kind of scan, or "cbct-finder"."""
    return load_model(shipped_weights(name))
