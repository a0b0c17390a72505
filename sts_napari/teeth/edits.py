"""Corrections of whole teeth. Each takes a mask and its survey, and returns an `Edit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from skimage.measure import label

from sts_napari.arrays import Array, Box, Mask, relative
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
        differs = mask[self.box] != self.content
        changed = np.unravel_index(np.flatnonzero(differs), differs.shape)  # quicker than nonzero
        indices = tuple(axis + side.start for axis, side in zip(changed, self.box, strict=True))
        return indices, self.content[changed]

    def applied(self, mask: Mask) -> Mask:
        result = mask.copy()
        result[self.box] = self.content
        return result

    def recoded(self, mapping: Mapping[int, int]) -> "Edit":
        table = bytes(mapping.get(code, code) for code in range(256))
        # Indexing would first widen every voxel to eight bytes.
        content = np.frombuffer(self.content.tobytes().translate(table), np.uint8)
        return Edit(self.box, content.reshape(self.content.shape), table[self.code])


def recode(mask: Mask, teeth: Survey, mapping: Mapping[int, int], about: int = 0) -> Edit:
    """Give teeth other values, all at once."""
    box = box_of(mask, teeth, *mapping)
    return Edit(box, mask[box], about).recoded(mapping)


def delete(mask: Mask, teeth: Survey, code: int) -> Edit:
    return recode(mask, teeth, {code: 0})


def without_islands(mask: Mask, teeth: Survey, code: int = 0) -> Edit:
    """One tooth keeps only its largest piece. With `code` 0, all lose just what is crumb-sized."""
    codes = [code] if code else [*teeth]
    box = box_of(mask, teeth, *codes)
    result, crumb = Edit(box, mask[box].copy(), code), ISLAND * usual_size(teeth)
    for value in codes:
        part = result.content[relative(teeth[value].box, box)]
        pieces = label(part == value)
        if pieces.max() > 1 or (not code and teeth[value].size < crumb):
            sizes = np.bincount(pieces[pieces > 0])
            part[(sizes < (sizes.max() if code else crumb))[pieces] & (pieces > 0)] = 0
    if np.array_equal(result.content, mask[box]):
        raise UserError("This tooth is in one piece." if code else "There are no stray islands.")
    return result


def merge(mask: Mask, teeth: Survey, one: int, other: int) -> Edit:
    """The merged tooth keeps the first one's number, unless only the other has a number."""
    kept, gone = (other, one) if one not in FDI and other in FDI else (one, other)
    return recode(mask, teeth, {gone: kept}, kept)


def renumber(mask: Mask, teeth: Survey, code: int, new: int) -> Edit:
    """A tooth that already has the new number takes the old one, so no two are ever merged."""
    return recode(mask, teeth, {code: new, new: code}, code)


def shift(mask: Mask, teeth: Survey, code: int, step: int) -> Edit:
    """Move a tooth one place to the image's right (1) or left (-1), pushing those in its way."""
    if code not in FDI:
        raise UserError("This tooth has no number to shift.")
    row = row_of(code)[::step]
    ahead = row[row.index(code) :]
    gap = next((index for index, other in enumerate(ahead) if other not in teeth), None)
    if gap is None:
        raise UserError("There is no free place on that side to shift these teeth into.")
    return recode(mask, teeth, dict(pairwise(ahead[: gap + 1])), code)


def swap_sides(mask: Mask, teeth: Survey, code: int) -> Edit:
    """Exchange the left and right quadrants of the row that `code` is in."""
    if code not in FDI:
        raise UserError("Select a numbered tooth of the jaw first.")
    return recode(mask, teeth, {other: mirrored(other) for other in row_of(code)}, code)
