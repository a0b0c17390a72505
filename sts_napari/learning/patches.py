"""Cutting randomly placed, turned and warped patches out of samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array
from sts_napari.learning.appearance import smooth_noise
from sts_napari.learning.network import CHANNELS, CORE
from sts_napari.learning.recipe import Augment
from sts_napari.learning.samples import Sample, opened

ON_TEETH = 0.65  # the share of patches centred near a landmark


class Batch(NamedTuple):
    image: Tensor  # (batch, 1, *patch)
    target: Tensor  # (batch, channel, *patch), 0..1
    known: Tensor  # like `target`: 1 where the label speaks of that channel

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=device.type == "cuda") for part in self))


def draw_batch(
    samples: Sequence[Sample],
    count: int,
    patch: tuple[int, ...],
    augment: Augment,
    rng: np.random.Generator,
) -> Batch:
    weights = np.array([sample.weight for sample in samples])
    chosen = [samples[i] for i in rng.choice(len(samples), count, p=weights / weights.sum())]
    cut = torch.stack(
        [cut_patch(one, _centre(one, patch, rng), patch, augment, rng) for one in chosen]
    )
    image, target, unsure = cut.split([1, CHANNELS, 1], dim=1)
    known = (1 - unsure).repeat_interleave(CHANNELS, dim=1)
    for row, sample in enumerate(chosen):
        known[row, CORE] *= sample.separated
    return Batch(image, target, known)


def _centre(sample: Sample, patch: tuple[int, ...], rng: np.random.Generator) -> Array:
    size = np.array(opened(sample.image).shape)
    centre = rng.uniform(0, size)
    if len(sample.landmarks) and rng.random() < ON_TEETH:
        centre = rng.choice(sample.landmarks) + rng.normal(0, np.array(patch) / 6)
    reach = np.minimum(np.array(patch) * 0.35, size / 2)
    return np.asarray(centre.clip(reach, size - reach))


def cut_patch(
    sample: Sample,
    centre: Array,
    patch: tuple[int, ...],
    augment: Augment,
    rng: np.random.Generator,
) -> Tensor:
    """One patch as (planes, *patch): the image, then the planes of the target."""
    image = opened(sample.image)
    size, dims = np.array(image.shape), len(patch)
    points = _offsets(patch, augment, rng) + torch.from_numpy(centre).float()

    # Only the box under the patch is read, because the sample may be mapped from disk.
    flat = points.reshape(-1, dims).T.contiguous()
    low = flat.amin(1).floor().long().numpy().clip(0, size - 1)
    high = (flat.amax(1).ceil().long().numpy() + 2).clip(low + 1, size)
    box = tuple(slice(start, stop) for start, stop in zip(low, high, strict=True))
    outside = rng.uniform(-1.2, 1.2) if rng.random() < 0.3 else -1.0
    source = torch.zeros((1, CHANNELS + 2, *(high - low).tolist()))
    source[0, 0] = torch.from_numpy(np.array(image[box])).float() - outside
    if sample.target is not None:
        source[0, 1:] = torch.from_numpy(np.array(opened(sample.target)[:, *box])) / 255
    unit = (points - torch.from_numpy(low - 0.5).float()) * torch.from_numpy(
        2 / (high - low)
    ).float()
    cut = functional.grid_sample(source, (unit - 1).flip(-1)[None], align_corners=False)[0]
    cut[0] += outside
    return cut


def _offsets(patch: tuple[int, ...], augment: Augment, rng: np.random.Generator) -> Tensor:
    """Where each pixel of the patch is read from, relative to its centre: (*patch, dims)."""
    dims = len(patch)
    angles = np.triu(np.radians(rng.triangular(-1, 0, 1, (dims, dims)) * augment.degrees), 1)
    scale = augment.zoom ** rng.uniform(-1, 1) * augment.stretch ** rng.uniform(-1, 1, dims)
    scale[-1] *= rng.choice([-1, 1])  # a mirrored jaw is a jaw; an upside-down one is not
    # torch's exponential, not SciPy's: that one wakes BLAS threads, which halve training speed.
    turn = torch.matrix_exp(torch.from_numpy(angles - angles.T))
    matrix = (turn * torch.from_numpy(scale)).float()
    axes = [torch.arange(side) - (side - 1) / 2 for side in patch]
    offsets = torch.stack(torch.meshgrid(axes, indexing="ij"), -1) @ matrix.T
    warp = smooth_noise(dims, patch, 4, rng).movedim(0, -1)
    return offsets + warp * (augment.warp * rng.random())
