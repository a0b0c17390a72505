"""Running the network over an image of any size."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import whole
from sts_napari.learning.model import Model
from sts_napari.learning.network import CHANNELS, ResidualUNet

# The longest side that goes through the network at once, which bounds its memory.
WINDOW = {2: 2048, 3: 224}
OVERLAP = 0.12


@torch.no_grad()
def predict(model: Model, image: Tensor, on_window: Callable[[], None] = lambda: None) -> Tensor:
    """Probabilities (channel, *size) for a normalised image on the working grid."""
    if not isinstance(model.network, ResidualUNet):
        return model.network.predict(image, on_window)
    stride = model.network.stride
    padding = [pad for side in reversed(image.shape) for pad in (0, -side % stride)]
    padded = functional.pad(image[None, None], padding, value=-1.0)

    def run(window: Tensor) -> Tensor:
        on_window()
        return model.run(window).sigmoid_()

    window = [_window_side(side, WINDOW[image.ndim], stride) for side in padded.shape[2:]]
    chances = run(padded) if window == [*padded.shape[2:]] else _blended(run, padded, window)
    return chances[0][:, *whole(image.shape)]


def _blended(run: Callable[[Tensor], Tensor], image: Tensor, window: list[int]) -> Tensor:
    """Overlapping windows, each counting most in its middle. MONAI has this, but importing it takes
    longer than the whole draft."""
    size, weight = image.shape[2:], torch.ones(())
    for side in window:
        weight = weight[..., None] * torch.linspace(-4, 4, side).square().mul(-0.5).exp()
    starts = (
        np.linspace(
            0, length - side, math.ceil((length - side) / side / (1 - OVERLAP)) + 1, dtype=int
        )
        for length, side in zip(size, window, strict=True)
    )
    total, weights = torch.zeros(1, CHANNELS, *size), torch.zeros(size)
    for corner in product(*starts):
        box = tuple(slice(start, start + side) for start, side in zip(corner, window, strict=True))
        total[:, :, *box] += run(image[:, :, *box]) * weight
        weights[box] += weight
    return total.div_(weights)


def _window_side(side: int, longest: int, stride: int) -> int:
    """The shortest window that covers `side` in as few steps as the longest one would."""
    count = 1
    while (needed := side / (count - (count - 1) * OVERLAP)) > longest:
        count += 1
    return -int(-needed // stride) * stride
