"""Making a patch look as if another device had taken it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

LINEAR = {2: "bilinear", 3: "trilinear"}


def restyle(images: Tensor, strength: float, rng: np.random.Generator) -> Tensor:
    """Change the grey values of (batch, 1, *size) on the CPU; nothing moves."""
    return torch.stack([_restyle(image, strength, rng) for image in images])


def smooth_noise(
    channels: int, size: Sequence[int], knots: int, rng: np.random.Generator
) -> Tensor:
    coarse = rng.standard_normal((channels,) + (knots,) * len(size), np.float32)
    return _enlarge(torch.from_numpy(coarse), size)


def _restyle(image: Tensor, strength: float, rng: np.random.Generator) -> Tensor:
    size = image.shape[1:]

    def sometimes(chance: float) -> bool:
        return rng.random() < chance * min(strength, 1)

    def around_zero(spread: float) -> float:
        return rng.uniform(-spread, spread) * strength

    if sometimes(0.5):  # the vendors' local contrast filters
        broad = blur(image, rng.uniform(8, 40))
        image = broad * rng.uniform(0.5, 1) + (image - broad) * (
            1 + strength * rng.uniform(-0.3, 1.5)
        )
    if sometimes(0.3):  # edge enhancement
        image = image + (image - blur(image, rng.uniform(2, 5))) * rng.uniform(0, 2) * strength
    elif sometimes(0.3):  # a low resolution, or a patient who moved
        image = blur(image, rng.uniform(1, 1 + 1.2 * strength))
    if sometimes(0.7):  # another tone curve
        image = image + around_zero(0.25) * torch.sin(
            rng.uniform(1.5, 3.5) * image + rng.uniform(0, 6.3)
        )
    if sometimes(0.5):  # uneven exposure
        image = image + smooth_noise(1, size, int(rng.integers(2, 7)), rng) * around_zero(0.25)
    image = image * float(np.exp(around_zero(0.45))) + around_zero(0.35)
    if sometimes(0.5):
        grain = [max(round(side / rng.uniform(1, 2)), 1) for side in size]
        noise = torch.from_numpy(rng.standard_normal((1, *grain), np.float32))
        image = image + _enlarge(noise, size) * around_zero(0.1)
    if sometimes(0.25):  # an 8-bit export that burns out the brightest parts
        image = image.clamp(max=max(float(image.max()) * rng.uniform(0.7, 1), 0.6))
    return image


def blur(image: Tensor, pixels: float) -> Tensor:
    size = image.shape[1:]
    small = [max(round(side / pixels), 1) for side in size]
    mode = "area" if pixels > 2 else LINEAR[len(size)]
    return _enlarge(functional.interpolate(image[None], small, mode=mode)[0], size)


def _enlarge(image: Tensor, size: Sequence[int]) -> Tensor:
    larger: Tensor = functional.interpolate(image[None], list(size), mode=LINEAR[len(size)])
    return larger[0]
