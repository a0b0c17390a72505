"""Moving between a scan's own grid and the one that the network works on."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array, Mask, widened
from sts_napari.learning.recipe import Grid

SLAB = 2**24  # elements turned to floats at a time, so that a large CBCT is never copied whole


def working_shape(shape: Sequence[int], spacing: Sequence[float], grid: Grid) -> tuple[int, ...]:
    extent = [side * step for side, step in zip(shape, spacing, strict=True)]
    step = grid.spacing or (math.prod(extent) / grid.pixels) ** (1 / len(extent))
    return tuple(max(round(length / step), 1) for length in extent)


def to_working(array: Array, spacing: Sequence[float], grid: Grid, zoom: float = 1.0) -> Tensor:
    """Resize a scan for the network and put its grey values in about -1..1."""
    image = resize(
        array, [max(round(side * zoom), 1) for side in working_shape(array.shape, spacing, grid)]
    )
    return normalised(image, grey_range(image))


def grey_range(image: Tensor) -> tuple[float, float]:
    """The values that become -1 and 1, from a scan on the working grid."""
    sample = image.flatten()[:: 1 + 2 * (image.numel() // 200_000)].numpy()
    # The darkest value is often padding outside the field, far below air.
    inside = sample[sample > sample.min() + 1e-4 * np.ptp(sample)]
    inside = inside if inside.size else sample
    if image.ndim == 2:
        low, high = np.percentile(inside, [1, 99.5])
    else:  # a CBCT holds any amount of air, and metal that is many times brighter than teeth
        low = np.percentile(inside, 3)
        high = np.percentile(inside[inside >= min((low + inside.mean()) / 2, inside.max())], 97.5)
    return float(low), float(high)


def normalised(image: Tensor, greys: tuple[float, float]) -> Tensor:
    """In place."""
    low, high = greys
    return image.sub_(low).mul_(2 / (high - low or 1)).sub_(1).clamp_(-1.2, 2.5)


def resize(array: Array, shape: Sequence[int]) -> Tensor:
    """Linear resizing that averages when it shrinks."""
    if array.ndim == 2:
        return _resize_planes(array[None], shape)[0]
    planes, step = torch.empty(len(array), *shape[1:]), max(SLAB // array[0].size, 1)
    for start in range(0, len(array), step):
        planes[start : start + step] = _resize_planes(array[start : start + step], shape[1:])
    # torch averages only in two dimensions, so the third is resized as the rows of one picture.
    rows = planes.numpy().reshape(1, len(array), -1)
    return _resize_planes(rows, (shape[0], rows.shape[2])).reshape(*shape)


def _resize_planes(planes: Array, shape: Sequence[int]) -> Tensor:
    floats = torch.from_numpy(np.require(planes, np.float32, ["C", "W"]))[None]
    resized: Tensor = functional.interpolate(floats, list(shape), mode="bilinear", antialias=True)
    return resized[0]


def resize_mask(mask: Mask, shape: Sequence[int]) -> Mask:
    nearest = [
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for old, new in zip(mask.shape, shape, strict=True)
    ]
    return mask[np.ix_(*nearest)]


def to_source(owners: Mask, probability: Tensor, shape: Sequence[int]) -> Mask:
    """Draw teeth on the source's grid with smooth outlines.

    `owners` says which tooth each working pixel would belong to, and reaches a little past the
    outline; the interpolated `probability` then decides where the outline runs.
    """
    mask = np.zeros(shape, np.uint8)
    for code, box in enumerate(ndimage.find_objects(owners), 1):
        if box is None:
            continue
        near = widened(box, [1] * owners.ndim, owners.shape)
        sides = zip(near, owners.shape, shape, strict=True)
        target, local = zip(*(_reach(*side) for side in sides), strict=True)
        own = owners[near] == code
        # Far from its outline a tooth owns nothing, or it would get slivers of its neighbours.
        own &= ndimage.maximum_filter(own & (probability[near].numpy() > 0.5), 3)
        owned = torch.from_numpy(own).float()
        chance, share = _apply(torch.stack([probability[near], owned]), local).numpy()
        taken = (share > 0.5) | ((share > 0.1) & (mask[target] == 0))
        mask[target][taken & (chance > 0.5)] = code
    return mask


def _apply(values: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """Resize every axis but the first. Each product moves its axis last, so the order returns."""
    for matrix in weights:
        values = torch.tensordot(values, matrix, ([1], [1]))
    return values


def _reach(side: slice, old: int, new: int) -> tuple[slice, Tensor]:
    """The part of the new axis that `side` of the old one covers, and the matrix between them."""
    start, stop = side.start * new // old, -(-side.stop * new // old)
    centres = (torch.arange(start, stop) + 0.5) * (old / new) - 0.5
    distance = (centres[:, None] - torch.arange(side.start, side.stop)).abs()
    weights = (1 - distance / max(old / new, 1)).clamp_(min=0)
    return slice(start, stop), weights / weights.sum(1, keepdim=True).clamp_(min=1e-6)
