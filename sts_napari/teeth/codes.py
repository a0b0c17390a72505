"""The values of a mask: 0 is background, 11-85 are FDI codes, 100 upward are unnumbered teeth."""

from collections.abc import Collection

import numpy as np

from sts_napari.arrays import Mask, bounding_box
from sts_napari.errors import UserError


def _row(right: int, left: int, count: int) -> tuple[int, ...]:
    places = range(1, count + 1)
    return (*(10 * right + p for p in reversed(places)), *(10 * left + p for p in places))


# Each row runs as on a panoramic: from the patient's right to the patient's left.
UPPER, LOWER = _row(1, 2, 8), _row(4, 3, 8)
PRIMARY_UPPER, PRIMARY_LOWER = _row(5, 6, 5), _row(8, 7, 5)
ROWS = (UPPER, LOWER, PRIMARY_UPPER, PRIMARY_LOWER)
FDI = frozenset(code for row in ROWS for code in row)
# 255 is left out because it is what binary masks are saved with.
UNNUMBERED = range(100, 255)
CODES = FDI | frozenset(UNNUMBERED)


def row_of(code: int) -> tuple[int, ...]:
    return next(row for row in ROWS if code in row)


def is_upper(code: int) -> bool:
    return code in UPPER or code in PRIMARY_UPPER


def is_left(code: int) -> bool:
    """On the patient's left."""
    return code // 10 in (2, 3, 6, 7)


def mirrored(code: int) -> int:
    row = row_of(code)
    return row[-1 - row.index(code)]


def teeth_in(mask: Mask) -> list[int]:
    """The values present in a mask, ascending, without the background."""
    inside = mask[bounding_box(mask)]
    return np.flatnonzero(np.bincount(inside[inside > 0])).tolist()


def free_code(taken: Collection[int]) -> int:
    """The value for one more unnumbered tooth."""
    for code in UNNUMBERED:
        if code not in taken:
            return code
    raise UserError(f"A case can hold {len(UNNUMBERED)} unnumbered teeth at most.")
