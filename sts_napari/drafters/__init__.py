"""Whatever can draft a scan: our own models, and nnU-Net's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sts_napari.kinds import Kind
from sts_napari.learning.inference import Draft, draft
from sts_napari.learning.model import Model, load_model
from sts_napari.learning.weights import read_recipe_of
from sts_napari.scans import Scan

NNUNET = "nnunet"  # the one key of the recipe in such a model's weights file


class Drafter(Protocol):
    @property
    def kind(self) -> Kind: ...

    def draft(self, scan: Scan, on_window: Callable[[], None] = ...) -> Draft:
        """`on_window` is called before each pass of a network; it may raise to give up."""


@dataclass(frozen=True)
class OwnModel:
    model: Model

    @property
    def kind(self) -> Kind:
        return self.model.recipe.kind

    def draft(self, scan: Scan, on_window: Callable[[], None] = lambda: None) -> Draft:
        return draft(self.model, scan.array, scan.geometry.spacing, on_window)


def load_drafter(path: Path) -> Drafter:
    """From a weights file, or from the folder of a trained nnU-Net."""
    if not path.is_dir() and NNUNET not in read_recipe_of(path):
        return OwnModel(load_model(path))
    from sts_napari.drafters.nnunet import NnUNet

    return NnUNet.from_folder(path) if path.is_dir() else NnUNet.from_file(path)
