"""The methods' ways of tidying a binary mask, be it a prediction or a label."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from sts_napari.arrays import Array, bounding_box

SMALL = 0.1  # of a usual piece
BOX_MARGIN = 0.12  # of the box's longest side


def morphology(inside: Array) -> Array:
    """Opening, closing, and filling holes."""
    tidy, box = np.zeros_like(inside), bounding_box(inside)
    if inside[box].size:
        padded = np.pad(inside[box], 1)  # or closing would eat what touches the box
        filled = ndimage.binary_fill_holes(ndimage.binary_closing(ndimage.binary_opening(padded)))
        tidy[box] = filled[(slice(1, -1),) * inside.ndim]
    return tidy


def components(inside: Array) -> Array:
    """Without the small pieces. Teeth may all touch or all stand apart, so small is relative."""
    pieces, count = ndimage.label(inside)
    sizes = np.bincount(pieces[inside], minlength=count + 1)
    # A whole arch in one piece must not make a lone tooth small.
    usual = min(sizes.max(), sizes.sum() / 16)
    return np.asarray(inside & (sizes >= SMALL * usual)[pieces])


def teeth_box(inside: Array) -> Array:
    """Without the pieces that lie outside the box round the bulk of the teeth."""
    if not inside.any():
        return inside
    low, high = np.quantile(np.argwhere(inside), [0.05, 0.95], axis=0)
    margin = BOX_MARGIN * (high - low).max()
    box = tuple(
        slice(max(int(start - margin), 0), int(stop + margin) + 1)
        for start, stop in zip(low, high, strict=True)
    )
    pieces = ndimage.label(inside)[0]
    return np.asarray(inside & np.isin(pieces, np.unique(pieces[box])))


def as_decided(chance: Tensor, clean: Callable[[Array], Array]) -> Tensor:
    """The same probabilities, but certain wherever the cleaning has changed the mask."""
    tidy = torch.from_numpy(clean((chance > 0.5).numpy()))
    return chance.where(tidy == (chance > 0.5), tidy.float())


CLEAN_UPS = {"morphology": morphology, "components": components, "teeth-box": teeth_box}
