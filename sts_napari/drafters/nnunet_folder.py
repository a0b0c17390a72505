"""Reading a trained nnU-Net v2 folder without running anything that it holds."""

import json
import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sts_napari.errors import UserError

CHECKPOINTS = "checkpoint_final.pth", "checkpoint_best.pth"


class _Dropped:
    """Stands in for NumPy's scalars, which are only a checkpoint's training log."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...


def models_in(folder: Path) -> list[Path]:
    """The folders with plans and folds, here or up to two levels down."""
    plans = (path for depth in range(3) for path in folder.glob("*/" * depth + "plans.json"))
    return sorted(path.parent for path in plans if any(path.parent.glob("fold_*")))


def read_folder(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What describes the model, and one fold's weights: that of all cases, or else the first."""
    found = models_in(folder)
    if len(found) != 1:
        names = f" It holds {', '.join(path.name for path in found)}." if found else ""
        raise UserError(
            f"{folder} is not one trained nnU-Net v2 model, which is a folder with plans.json, "
            f"dataset.json and fold_0 or fold_all.{names}"
        )
    folds = sorted(found[0].glob("fold_*"), key=lambda fold: (fold.name != "fold_all", fold.name))
    files = [fold / name for name in CHECKPOINTS for fold in folds if (fold / name).is_file()]
    if not files:
        raise UserError(f"No fold of {found[0]} holds {' or '.join(CHECKPOINTS)}.")
    checkpoint = _unpickled(files[0])
    try:
        plans, dataset = (
            json.loads((found[0] / name).read_bytes()) for name in ("plans.json", "dataset.json")
        )
        # The rest of dataset.json may list the files, and so the patients, that it learned from.
        kept = {key: dataset[key] for key in ("labels", "channel_names") if key in dataset}
        configuration = checkpoint["init_args"]["configuration"]
        described = {"plans": plans, "dataset": kept, "configuration": configuration}
        return described, checkpoint["network_weights"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{found[0]} cannot be read as an nnU-Net model: {error}") from error


def _unpickled(path: Path) -> Any:
    try:
        wanted = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        if foreign := [name for name in wanted if not name.startswith("numpy.")]:
            raise UserError(f"{path} was not opened, because it would run {', '.join(foreign)}.")
        with torch.serialization.safe_globals([(_Dropped, name) for name in wanted]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, ValueError, EOFError, OSError) as error:
        raise UserError(f"{path} is damaged, or holds more than weights.") from error
