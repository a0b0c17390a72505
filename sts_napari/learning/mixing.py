"""Mixing two patches: a piece of one in the other, or the look of one on the other."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sts_napari.learning.appearance import blur

SMOOTHING = 6  # frequencies that are averaged, so that no tooth of the donor comes along


def pieces(count: int, patch: Sequence[int], chance: float, rng: np.random.Generator) -> Tensor:
    """For CutMix: (count, 1, *patch), true in a random box of some of the patches."""
    where = torch.zeros(count, 1, *patch, dtype=torch.bool)
    for row in np.flatnonzero(rng.random(count) < chance):
        sides = np.multiply(patch, rng.uniform(0.3, 0.8, len(patch))).astype(int)
        corner = rng.integers(np.subtract(patch, sides) + 1)
        where[row, 0][tuple(map(slice, corner.tolist(), (corner + sides).tolist()))] = True
    return where


def cut_mixed(patches: Tensor, where: Tensor) -> Tensor:
    """Each patch, with the one before it showing through its piece."""
    return patches.roll(1, 0).where(where, patches)


def with_spectrum(
    images: Tensor, donors: Tensor, chance: float, rng: np.random.Generator
) -> Tensor:
    """Move some images' Fourier amplitudes towards a donor's. The phases keep the teeth."""
    mixed = images.clone()
    for row in np.flatnonzero(rng.random(len(images)) < chance):
        own, other = (
            torch.fft.fftshift(torch.fft.fftn(image - image.mean()))
            for image in (images[row], donors[rng.integers(len(donors))])
        )
        gain = (blur(other.abs(), SMOOTHING) + 1e-3) / (blur(own.abs(), SMOOTHING) + 1e-3)
        own *= gain.clamp(0.2, 5) ** rng.uniform(0.3, 1)
        mixed[row] = torch.fft.ifftn(torch.fft.ifftshift(own)).real + images[row].mean()
    return mixed
