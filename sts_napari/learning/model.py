"""A model: a network with the recipe that it was made by, and its one-file form."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.learning.network import ResidualUNet
from sts_napari.learning.recipe import Recipe, parse_recipe

FORMAT = 1
KEY = "sts_napari"


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    network: ResidualUNet


def new_model(recipe: Recipe) -> Model:
    return Model(recipe, ResidualUNet(recipe.kind.dims, recipe.network))


def save_model(model: Model, path: Path) -> None:
    """Write safetensors, with the kernels in half precision and the recipe in the header."""
    from safetensors.torch import save  # late: training itself must not need it

    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in model.network.state_dict().items()
    }
    header = json.dumps({"format": FORMAT, "recipe": asdict(model.recipe)})
    with atomic_write(path) as file:
        file.write(save(tensors, {KEY: header}))


def load_model(path: Path) -> Model:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] > FORMAT:
            raise UserError(f"{path} needs a newer sts-napari.")
        model = new_model(parse_recipe(header["recipe"]))
        model.network.load_state_dict(tensors)
    except FileNotFoundError as error:
        raise UserError(f"There is no model at {path}.") from error
    except (SafetensorError, OSError, KeyError, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is not an sts-napari model, or it is damaged.") from error
    model.network.eval()
    return model
