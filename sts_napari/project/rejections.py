"""An outline graded fair or poor never becomes a label, unless a reviewer takes that back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Mask, bounding_box
from sts_napari.project.masks import revision_work
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Revision
from sts_napari.teeth.notation import Notation
from sts_napari.teeth.survey import each_tooth


@dataclass(frozen=True)
class Rejection:
    revision: Revision
    words: str
    codes: set[int]  # the teeth that it is about, by their present numbers


def rejections_in(
    project: Project, case: Case, mask: Mask, approved: Mask | None = None
) -> Iterator[Rejection]:
    """Those that `mask` has not answered, under whatever number.

    A grade for a whole case is about the whole, so a reviewer may approve some of its teeth later.
    A touch-up gets no review, so there such a tooth counts too, unless it is in `approved`.
    """
    for earlier in case.revisions:
        if earlier.grade is None or not earlier.grade.rejects or earlier.overruled:
            continue
        before = revision_work(project, earlier).mask
        kept, passed = (
            _same_teeth(before, mask),
            None if approved is None else _same_teeth(before, approved),
        )
        unchanged = [
            Rejection(
                earlier, f"{Notation.FDI.tooth(kept[t.code])} was graded {t.grade}", {kept[t.code]}
            )
            for t in earlier.teeth
            if t.code in kept and t.grade.rejects
            if t.singly or (passed is not None and t.code not in passed)
        ]
        if np.array_equal(before, mask) and not any(
            t.singly and t.code and t.grade.rejects for t in earlier.teeth
        ):
            # With a tooth marked as missed, the others are as good as they were graded.
            codes = {t.code for t in earlier.teeth if t.code and t.grade.rejects}
            unchanged = [Rejection(earlier, f"this mask was graded {earlier.grade}", codes)]
        yield from unchanged


def _same_teeth(before: Mask, now: Mask) -> dict[int | None, int]:
    """The teeth whose pixels are exactly one tooth's of `now`, and that tooth's code."""
    inside = now[bounding_box(now)]
    sizes, same = np.bincount(inside[inside > 0], minlength=256), dict[int | None, int]()
    for code, box, pixels in each_tooth(before):
        values = now[box][pixels]
        if sizes[values[0]] == values.size and (values == values[0]).all():
            same[code] = int(values[0])
    return same
