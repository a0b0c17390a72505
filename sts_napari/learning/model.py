"""A model: a U-Net with the recipe that it was made by, and the helpers that learned with it."""

import copy
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from sts_napari.learning.blocks import fold_norms
from sts_napari.learning.device import best_device, half_precision, place
from sts_napari.learning.network import CHANNELS, ResidualUNet
from sts_napari.learning.numbering import NumberingNetwork
from sts_napari.learning.pretrained import RESNET, fetched, repositories
from sts_napari.learning.recipe import Recipe, parse_recipe
from sts_napari.learning.weights import load_weights, save_tensors
from sts_napari.shipped import shipped_weights

if TYPE_CHECKING:
    from sts_napari.learning.methods.ensemble import Ensemble

# Input and output channels. A click model takes the image, the tooth so far, the clicks that add
# and those that take away, and gives the tooth.
SEGMENTS = 1, CHANNELS
CLICK_CHANNELS = 4, 1
NUMBERING, CLICKS = "numbering/", "clicks/"  # what the helpers' tensors' names begin with


@dataclass(frozen=True)
class Model:
    """A helper that is None is the shipped one. Once it has run, its weights must not change."""

    recipe: Recipe
    network: "ResidualUNet | Ensemble"
    numbering: NumberingNetwork | None = None
    clicks: "Model | None" = None
    simulated: bool = False  # it was retrained, and still has not met a real scan
    blank: bool = False  # it has learned no teeth yet
    _quick: dict[object, nn.Module] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @torch.no_grad()
    def run(self, images: Tensor) -> Tensor:
        """The U-Net's logits on the CPU, from a copy that is made for speed and cannot learn."""
        device = best_device(self.recipe.kind.dims)
        dtype = half_precision(device) or torch.float32
        if (device, dtype) not in self._quick:
            fold_norms(network := copy.deepcopy(self.network).eval())
            self._quick[device, dtype] = place(network, device).to(dtype)
        logits: Tensor = self._quick[device, dtype](images.to(device, dtype))
        return logits.cpu()

    @property
    def click_model(self) -> "Model":
        return self.clicks or shipped_model(f"{self.recipe.kind}-clicks", CLICK_CHANNELS)


def new_model(
    recipe: Recipe, channels: tuple[int, int] = SEGMENTS, *, blank: bool = False
) -> Model:
    """A `blank` one is to be trained, and its encoders start from any weights that were fetched.
    Otherwise it is only there to be filled with a model's weights."""
    if recipe.method:
        from sts_napari.learning.methods.ensemble import Ensemble

        weights = fetched if blank else lambda _: None
        ensemble = Ensemble(recipe.method, recipe.training.patch, weights)
        return Model(recipe, ensemble, blank=blank)
    assert recipe.network
    network = ResidualUNet(recipe.kind.dims, recipe.network, *channels)
    if blank and RESNET in repositories(recipe) and (file := fetched(RESNET)):
        network.start_from_resnet(file)
    return Model(recipe, network, blank=blank)


def save_model(model: Model, path: Path) -> None:
    header, tensors = asdict(model.recipe), model.network.state_dict()
    header["simulated"] = model.simulated
    if model.numbering is not None:
        header[NUMBERING] = model.numbering.shape
        tensors |= model.numbering.state_dict(prefix=NUMBERING)
    if model.clicks is not None:
        header[CLICKS] = asdict(model.clicks.recipe)
        tensors |= model.clicks.network.state_dict(prefix=CLICKS)
    save_tensors(tensors, header, path)


def load_model(path: Path, channels: tuple[int, int] = SEGMENTS) -> Model:
    def build(header: dict[str, Any], tensors: dict[str, Tensor]) -> Model:
        def fill(network: nn.Module, prefix: str) -> None:
            names = [name for name in tensors if name.startswith(prefix)]
            network.load_state_dict({n.removeprefix(prefix): tensors.pop(n) for n in names})
            network.eval()

        numbering = clicks = None
        if NUMBERING in header:
            fill(numbering := NumberingNetwork(**header.pop(NUMBERING)), NUMBERING)
        if CLICKS in header:
            clicks = new_model(parse_recipe(header.pop(CLICKS)), CLICK_CHANNELS)
            fill(clicks.network, CLICKS)
        simulated = bool(header.pop("simulated", False))
        model = new_model(parse_recipe(header), channels)
        fill(model.network, "")
        return Model(model.recipe, model.network, numbering, clicks, simulated)

    return load_weights(path, build)


@cache
def shipped_model(name: str, channels: tuple[int, int] = SEGMENTS) -> Model:
    """`name` is a folder of `models/`."""
    return load_model(shipped_weights(name), channels)
