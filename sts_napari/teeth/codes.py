"""The values of a mask: 0 is background, 11-85 are FDI codes, 100 upward are unnumbered teeth."""

from collections.abc import Collection

import numpy as np

from sts_napari.arrays import Mask, bounding_box
from sts_napari.errors import UserError

PERMANENT = tuple(10 * quadrant + place for quadrant in range(1, 5) for place in range(1, 9))
PRIMARY = tuple(10 * quadrant + place for quadrant in range(5, 9) for place in range(1, 6))
FDI = frozenset(PERMANENT + PRIMARY)
# 255 is left out because it is what binary masks are saved with.
UNNUMBERED = range(100, 255)
CODES = FDI | frozenset(UNNUMBERED)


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


def tooth_name(code: int) -> str:
    if code in FDI:
        return f"tooth {code}"
    return f"unnumbered tooth {code - UNNUMBERED.start + 1}"
