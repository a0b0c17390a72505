"""Drafting a mask for one scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from monai.inferers.utils import sliding_window_inference
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array, Mask
from sts_napari.learning.device import autocast, best_device, place
from sts_napari.learning.grid import to_source, to_working
from sts_napari.learning.model import Model
from sts_napari.learning.network import CORE, TOOTH
from sts_napari.teeth.split import grow_teeth

# The longest side that goes through the network at once, which bounds its memory.
WINDOW = {2: 2048, 3: 224}
OVERLAP = 0.12
# Teeth are grown over all that is at least this likely, a little past their outline.
REACH = 0.15


@dataclass(frozen=True)
class Draft:
    mask: Mask  # on the scan's grid
    doubt_map: Mask  # on the working grid; 255 where tooth and background are equally likely
    doubt: float  # the share of the outline that the model expects to have wrong (1 - Dice)


def draft(
    model: Model,
    array: Array,
    spacing: Sequence[float],
    on_window: Callable[[], None] = lambda: None,
) -> Draft:
    """Outline the teeth of a scan in the standard orientation.

    `on_window` is called before each pass of the network; it may raise to give up.
    """
    grid = model.recipe.grid
    chances = predict(model, to_working(array, spacing, grid), on_window)
    tooth = chances[TOOTH]
    owners = grow_teeth((tooth > REACH).numpy(), chances[CORE].numpy(), grid.smallest_core)
    wrong = torch.minimum(tooth, 1 - tooth)
    # A large scan's background is a sum of many tiny doubts that mean nothing.
    wrong[wrong < 0.02] = 0
    expected = float(wrong.sum())
    size = 2 * float((tooth > 0.5).sum()) + expected + 10 * grid.smallest_core
    doubt_map = wrong.mul_(510).round_().byte().numpy()
    return Draft(to_source(owners, tooth, array.shape), doubt_map, expected / size)


@torch.no_grad()
def predict(model: Model, image: Tensor, on_window: Callable[[], None] = lambda: None) -> Tensor:
    """Probabilities (channel, *size) for a normalised image on the working grid."""
    device = best_device(image.ndim)
    network = place(model.network, device).eval()
    stride = model.recipe.network.stride
    padding = [pad for side in reversed(image.shape) for pad in (0, -side % stride)]
    padded = functional.pad(image[None, None], padding, value=-1.0)

    def run(window: Tensor) -> Tensor:
        on_window()
        with autocast(device):
            logits: Tensor = network(window.to(device))
        return logits.sigmoid_().cpu()

    window = [_window_side(side, WINDOW[image.ndim], stride) for side in padded.shape[2:]]
    if window == list(padded.shape[2:]):
        chances = run(padded)
    else:
        blended = sliding_window_inference(padded, window, 1, run, OVERLAP, "gaussian")
        chances = torch.as_tensor(blended)
    return chances[0, :, *(slice(side) for side in image.shape)]


def _window_side(side: int, longest: int, stride: int) -> int:
    """The shortest window that covers `side` in as few steps as the longest one would."""
    count = 1
    while (needed := side / (count - (count - 1) * OVERLAP)) > longest:
        count += 1
    return -int(-needed // stride) * stride
