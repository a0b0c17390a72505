"""Numbering one new tooth from the teeth beside it, when they leave no doubt."""

from collections.abc import Sequence

import numpy as np

from sts_napari.teeth.arch import STEP
from sts_napari.teeth.codes import FDI, LOWER, UPPER
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.survey import Survey, Tooth, survey
from sts_napari.teeth.unrolled import arch_of


def with_number(
    teeth: Survey, edit: Edit, cut_from: int = 0, spacing: Sequence[float] = ()
) -> Edit:
    """Number the edit's new tooth among the `teeth` that were there before. After a split, either
    half may be the one that moves. A CBCT needs its `spacing`."""
    if edit.code in FDI:
        return edit
    content = edit.content
    new = survey(content * ((content == edit.code) | (content == cut_from)), edit.box)
    if edit.code not in new:
        return edit
    teeth = _along_the_arch(teeth | new, spacing) if content.ndim == 3 else teeth | new
    if number := _place_among(teeth, teeth[edit.code]):
        return edit.recoded({edit.code: number})
    if cut_from in FDI and (
        number := _place_among(teeth | {cut_from: teeth[edit.code]}, teeth[cut_from])
    ):
        return edit.recoded({edit.code: cut_from, cut_from: number})
    return edit


def _along_the_arch(teeth: Survey, spacing: Sequence[float]) -> Survey:
    """A CBCT's teeth as a panoramic would show them."""
    arch, flat = arch_of(teeth, spacing), {}
    for code, tooth in teeth.items():
        at = arch.nearest(np.multiply(tooth.centre, spacing)[1:])
        sides = np.multiply([side.stop - side.start for side in tooth.box], spacing)[1:]
        half = round(float(np.linalg.norm(sides * arch.tangents[at])) / STEP / 2)
        box = tooth.box[0], slice(at - half, at + half)
        flat[code] = Tooth(box, tooth.size, (tooth.centre[0], at))
    return flat


def _place_among(teeth: Survey, new: Tooth) -> int | None:
    y, x = new.centre
    height = new.box[0].stop - new.box[0].start

    def level_with(row: tuple[int, ...]) -> float:
        present = [teeth[code].centre for code in row if code in teeth]
        return abs(min(present, key=lambda centre: abs(centre[1] - x))[0] - y) if present else 1e9

    row = min((UPPER, LOWER), key=level_with)
    if level_with(row) > 0.6 * height:
        return None
    places = [index for index, code in enumerate(row) if code in teeth]
    before = max((index for index in places if teeth[row[index]].centre[1] < x), default=-1)
    after = min((index for index in places if teeth[row[index]].centre[1] >= x), default=len(row))
    if after - before < 2:
        return None

    def beside(index: int) -> bool:
        other = teeth[row[index]] if index in places else None
        return other is not None and abs(other.centre[1] - x) < 0.6 * (other.width + new.width)

    if after - before == 2 or (beside(before) and not beside(after)):
        return row[before + 1]
    return row[after - 1] if beside(after) and not beside(before) else None
