"""A network's weights and its recipe in one safetensors file, which can hold no code."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor, nn

from sts_napari.errors import UserError
from sts_napari.files import atomic_write

FORMAT = 1
KEY = "sts_napari"
T = TypeVar("T")


def save_weights(network: nn.Module, recipe: dict[str, Any], path: Path) -> None:
    """Kernels are kept in half precision, which halves the file and changes no draft visibly."""
    from safetensors.torch import save  # late: training itself must not need it

    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    with atomic_write(path) as file:
        file.write(save(tensors, {KEY: json.dumps({"format": FORMAT, "recipe": recipe})}))


def load_weights(path: Path, build: Callable[[dict[str, Any], dict[str, Tensor]], T]) -> T:
    """`build` gets the recipe and the tensors."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] > FORMAT:
            raise UserError(f"{path} needs a newer sts-napari.")
        return build(header["recipe"], tensors)
    except FileNotFoundError as error:
        raise UserError(f"There is no model at {path}.") from error
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{path} is not an sts-napari model of that sort, or it is damaged."
        ) from error
