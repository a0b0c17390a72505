"""Making sense of the values in somebody else's mask."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.errors import UnreadableError
from sts_napari.teeth.codes import CODES, FDI
from sts_napari.teeth.split import as_unnumbered


@dataclass(frozen=True)
class Label:
    """A mask in our codes. Unless `separated`, it tells only tooth from background."""

    mask: Mask
    separated: bool
    note: str = ""


def interpret(stored: Array) -> Label:
    """Read a binary, soft-edged, FDI or one-value-per-tooth mask."""
    mask = np.zeros(stored.shape, np.uint8)
    box = bounding_box(stored)
    inside = stored[box]
    values, threshold = _census(stored)
    if threshold is None and set(values.tolist()) <= (FDI if values.size == 1 else CODES):
        mask[box] = inside
        return Label(mask, separated=True)
    if threshold is not None or values.size == 1:
        mask[box] = as_unnumbered(ndimage.label(inside > (threshold or 0))[0])
        return Label(mask, separated=False)
    mask[box] = as_unnumbered(np.searchsorted(values, inside, side="right"))
    note = "its values are not all FDI codes, so each value became one unnumbered tooth"
    return Label(mask, separated=True, note=note)


def foreground(stored: Array) -> Array:
    """Tooth against background: the same pixels that `interpret` keeps."""
    return stored > (_census(stored)[1] or 0)


def _census(stored: Array) -> tuple[Array, float | None]:
    """The non-zero values, and where to cut them if they are one class with soft edges."""
    if stored.dtype.kind != "u" and not (stored >= 0).all():
        raise UnreadableError("it holds negative or missing values, so it is not a mask")
    inside = stored[bounding_box(stored)]
    values, counts = np.unique(inside[inside > 0], return_counts=True)
    if values.size < 2:
        return values, None
    # After resizing or JPEG, nearly all of a binary mask is still close to off or fully on.
    top = float(values[-1])
    on = counts[values > 0.9 * top].sum()
    between = counts[(values > 0.1 * top) & (values <= 0.9 * top)].sum()
    if (top <= 1 or top in (255, 65535)) and on > between:
        return values, top / 2
    if values.size > len(CODES) or (values != np.round(values)).any():
        raise UnreadableError(f"it holds {values.size} grey values, so it is a picture, not a mask")
    return values, None
