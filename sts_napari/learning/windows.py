"""Running the network over an image of any size."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from sts_napari.learning.model import Model
from sts_napari.learning.network import ResidualUNet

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
    if window == list(padded.shape[2:]):
        chances = run(padded)
    else:
        from monai.inferers.utils import sliding_window_inference  # late: slow to import

        blended = sliding_window_inference(padded, window, 1, run, OVERLAP, "gaussian")
        chances = torch.as_tensor(blended)
    unpadded: list[slice] = [slice(None), *(slice(0, side) for side in image.shape)]
    return chances[0][tuple(unpadded)]


def _window_side(side: int, longest: int, stride: int) -> int:
    """The shortest window that covers `side` in as few steps as the longest one would."""
    count = 1
    while (needed := side / (count - (count - 1) * OVERLAP)) > longest:
        count += 1
    return -int(-needed // stride) * stride
