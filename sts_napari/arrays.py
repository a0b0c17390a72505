"""Array types and the boxes that every layer cuts from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.uint8]
Box = tuple[slice, ...]


def bounding_box(array: Array, margin: int = 0) -> Box:
    """The box around the non-zero elements; a box of no size if there are none."""
    box: list[slice] = []
    for axis, size in enumerate(array.shape):
        # Each axis searches only what the earlier ones left, which matters on a CBCT.
        others = tuple(other for other in range(array.ndim) if other != axis)
        filled = np.flatnonzero(array[tuple(box)].max(axis=others, initial=0))
        if not filled.size:
            return (slice(0, 0),) * array.ndim
        box.append(slice(max(int(filled[0]) - margin, 0), min(int(filled[-1]) + 1 + margin, size)))
    return tuple(box)


def within(outer: Box, inner: Box) -> Box:
    """A box that was found inside `outer`, in the coordinates of the whole."""
    pairs = zip(outer, inner, strict=True)
    return tuple(slice(out.start + side.start, out.start + side.stop) for out, side in pairs)


def relative(inner: Box, outer: Box) -> Box:
    """The other way: `inner` in the coordinates of the part `outer`."""
    pairs = zip(outer, inner, strict=True)
    return tuple(slice(side.start - out.start, side.stop - out.start) for out, side in pairs)


def union(*boxes: Box) -> Box:
    return tuple(
        slice(min(side.start for side in sides), max(side.stop for side in sides))
        for sides in zip(*boxes, strict=True)
    )


def box_around(
    point: Sequence[float] | Array, reach: Sequence[float] | Array, shape: Sequence[int]
) -> Box:
    """The part of an array within `reach` of `point` along each axis."""
    low = np.clip(np.floor(np.subtract(point, reach)), 0, shape).astype(int).tolist()
    high = np.clip(np.ceil(np.add(point, reach)) + 1, 0, shape).astype(int).tolist()
    return tuple(map(slice, low, high))


def whole(shape: Sequence[int]) -> Box:
    return tuple(slice(0, side) for side in shape)


def widened(box: Box, margins: Sequence[int], shape: Sequence[int]) -> Box:
    """A box with a margin along each axis, as far as the array goes."""
    sides = zip(box, margins, shape, strict=True)
    return tuple(slice(max(s.start - more, 0), min(s.stop + more, size)) for s, more, size in sides)


def thinned(array: Array, about: int) -> Array:
    """Every so many elements along each axis, to leave about that many."""
    step = max(round((array.size / about) ** (1 / array.ndim)), 1)
    return array[(slice(None, None, step),) * array.ndim]
