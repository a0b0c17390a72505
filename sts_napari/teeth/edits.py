"""Corrections of whole teeth. Each returns an `Edit` and leaves the mask as it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box
from sts_napari.errors import UserError
from sts_napari.teeth.codes import FDI, mirrored, row_of
from sts_napari.teeth.survey import ISLAND, Survey, box_of, usual_size


@dataclass(frozen=True)
class Edit:
    """New content for one box of a mask, and the tooth that it is about (0 for none)."""

    box: Box
    content: Mask
    code: int = 0

    def changes(self, mask: Mask) -> tuple[tuple[Array, ...], Mask]:
        """The indices that differ, and their new values."""
        changed = np.nonzero(mask[self.box] != self.content)
        indices = tuple(axis + side.start for axis, side in zip(changed, self.box, strict=True))
        return indices, self.content[changed]

    def applied(self, mask: Mask) -> Mask:
        result = mask.copy()
        result[self.box] = self.content
        return result

    def recoded(self, mapping: Mapping[int, int]) -> "Edit":
        table = np.arange(256, dtype=np.uint8)
        table[list(mapping)] = list(mapping.values())
        return Edit(self.box, table[self.content], int(table[self.code]))


def recode(mask: Mask, mapping: Mapping[int, int], about: int = 0) -> Edit:
    """Give teeth other values, all at once."""
    box = box_of(mask, *mapping)
    return Edit(box, mask[box], about).recoded(mapping)


def delete(mask: Mask, code: int) -> Edit:
    return recode(mask, {code: 0})


def without_islands(mask: Mask, teeth: Survey, code: int = 0) -> Edit:
    """One tooth keeps only its largest piece. With `code` 0, all lose just what is crumb-sized."""
    box = box_of(mask, code) if code else bounding_box(mask)
    result, crumb = Edit(box, mask[box].copy(), code), ISLAND * usual_size(teeth)
    for value, near in enumerate(ndimage.find_objects(result.content) if teeth else [], 1):
        if near is not None and code in (0, value):
            pieces, _ = ndimage.label(result.content[near] == value, np.ones((3,) * mask.ndim))
            sizes = np.bincount(pieces[pieces > 0])
            result.content[near][
                (sizes < (sizes.max() if code else crumb))[pieces] & (pieces > 0)
            ] = 0
    if np.array_equal(result.content, mask[box]):
        raise UserError("This tooth is in one piece." if code else "There are no stray islands.")
    return result


def merge(mask: Mask, one: int, other: int) -> Edit:
    """The merged tooth keeps the first one's number, unless only the other has a number."""
    kept, gone = (other, one) if one not in FDI and other in FDI else (one, other)
    return recode(mask, {gone: kept}, kept)


def renumber(mask: Mask, code: int, new: int) -> Edit:
    """A tooth that already has the new number takes the old one, so no two are ever merged."""
    return recode(mask, {code: new, new: code}, code)


def shift(mask: Mask, teeth: Survey, code: int, step: int) -> Edit:
    """Move a tooth one place to the image's right (1) or left (-1), pushing those in its way."""
    if code not in FDI:
        raise UserError("This tooth has no number to shift.")
    row = row_of(code)[::step]
    ahead = row[row.index(code) :]
    gap = next((index for index, other in enumerate(ahead) if other not in teeth), None)
    if gap is None:
        raise UserError("There is no free place on that side to shift these teeth into.")
    return recode(mask, dict(pairwise(ahead[: gap + 1])), code)


def swap_sides(mask: Mask, code: int) -> Edit:
    """Exchange the left and right quadrants of the row that `code` is in."""
    if code not in FDI:
        raise UserError("Select a numbered tooth of the jaw first.")
    return recode(mask, {other: mirrored(other) for other in row_of(code)}, code)
