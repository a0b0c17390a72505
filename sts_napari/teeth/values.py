"""Making sense of the values in somebody else's mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.errors import UnreadableError
from sts_napari.teeth.codes import CODES, FDI
from sts_napari.teeth.split import as_unnumbered

WIDEST_MM, WIDEST_SHARE = 32.0, 0.2  # of one tooth; the share is of a panoramic's width


@dataclass(frozen=True)
class Label:
    """A mask in our codes. Unless `separated`, it tells only tooth from background."""

    mask: Mask
    separated: bool
    note: str = ""


def interpret(stored: Array, spacing: Sequence[float] = ()) -> Label:
    """Read a binary, soft-edged, FDI or one-value-per-tooth mask. A CBCT's needs its `spacing`."""
    mask = np.zeros(stored.shape, np.uint8)
    box = bounding_box(stored)
    inside = stored[box]
    values, threshold = _census(stored)
    if threshold is not None or (values.size == 1 and values[0] not in FDI):
        return as_binary(stored > (threshold or 0))
    # Classes spread over the greys, as in 85 and 170, are no codes, though 85 is one.
    greys = values.size > 1 and values[-1] >= 100 and not (values % values[0]).any()
    coded = set(values.tolist()) <= CODES and not greys
    mask[box] = inside if coded else as_unnumbered(np.searchsorted(values, inside, side="right"))
    if holds_rows_of_teeth(mask, spacing):
        return as_binary(stored > 0, "its values each cover many teeth, so it is taken as binary")
    note = "its values are not all FDI codes, so each value became one unnumbered tooth"
    return Label(mask, separated=True, note="" if coded else note)


def as_binary(inside: Array, note: str = "") -> Label:
    mask, box = np.zeros(inside.shape, np.uint8), bounding_box(inside)
    if inside[box].size:
        mask[box] = as_unnumbered(ndimage.label(inside[box])[0])
    return Label(mask, separated=False, note=note)


def holds_rows_of_teeth(mask: Mask, spacing: Sequence[float]) -> bool:
    """Whether most values are far wider than a tooth, such as "upper teeth" or "bone"."""
    if mask.ndim == 3 and not spacing:
        return False
    widest = WIDEST_MM / spacing[-1] if mask.ndim == 3 else WIDEST_SHARE * mask.shape[-1]
    boxes = (
        [box for box in ndimage.find_objects(mask[bounding_box(mask, margin=1)]) if box]
        if mask.any()
        else []
    )
    return 2 * sum(box[-1].stop - box[-1].start > widest for box in boxes) > len(boxes)


def _census(stored: Array) -> tuple[Array, float | None]:
    """The non-zero values, and where to cut them if they are one class with soft edges."""
    if stored.dtype.kind != "u" and not (stored >= 0).all():
        raise UnreadableError("it holds negative or missing values, so it is not a mask")
    inside = stored[bounding_box(stored)]
    if stored.dtype == np.uint8:  # counting spares the sort
        counts = np.bincount(inside[inside > 0])
        values, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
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
