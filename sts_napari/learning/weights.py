"""A network's weights and its recipe in one safetensors file, which can hold no code."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from sts_napari.errors import UserError
from sts_napari.files import atomic_write

FORMAT = 1
KEY = "sts_napari"
T = TypeVar("T")


def save_weights(network: nn.Module, recipe: dict[str, Any], path: Path) -> None:
    save_tensors(network.state_dict(), recipe, path)


def save_tensors(tensors: dict[str, Tensor], recipe: dict[str, Any], path: Path) -> None:
    """Kernels are kept in half precision, which halves the file and changes no draft visibly."""
    from safetensors.torch import save  # late: training itself must not need it

    kept = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).to(
            "cpu", copy=True, memory_format=torch.contiguous_format
        )
        for name, tensor in tensors.items()
    }
    with atomic_write(path) as file:
        file.write(save(kept, {KEY: json.dumps({"format": FORMAT, "recipe": recipe})}))


def load_weights(path: Path, build: Callable[[dict[str, Any], dict[str, Tensor]], T]) -> T:
    """`build` gets the recipe and the tensors."""
    with _opened(path) as (recipe, file):
        return build(recipe, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118


def read_recipe_of(path: Path) -> dict[str, Any]:
    with _opened(path) as (recipe, _):
        return recipe


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            if header["format"] > FORMAT:
                raise UserError(f"{path} needs a newer sts-napari.")
            yield dict(header["recipe"]), file
    except FileNotFoundError as error:
        raise UserError(f"There is no model at {path}.") from error
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{path} is not an sts-napari model of that sort, or it is damaged."
        ) from error
