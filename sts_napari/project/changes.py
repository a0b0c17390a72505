"""What a dentist has changed, for whoever grades the mask."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array, Box, bounding_box
from sts_napari.project.masks import Work, revision_work
from sts_napari.project.project import Project
from sts_napari.project.schema import Case


@dataclass(frozen=True)
class Changes:
    since: str
    teeth: list[int]  # the most changed first
    where: tuple[Array, Box]  # 255 at each changed pixel, and the box of the scan that this covers


def changes_of(project: Project, case: Case, work: Work) -> Changes | None:
    """Since the last review, else since the draft. None if there is neither."""
    if graded := case.last_graded:
        before, since = revision_work(project, graded).mask, "the last review"
    elif work.origin is not None:
        before, since = work.origin.unpack(), "the draft"
    else:
        return None
    box = bounding_box(before | work.mask, margin=1)
    box = box if before[box].size else (slice(0, 1),) * before.ndim
    changed = before[box] != work.mask[box]
    counts = sum(np.bincount(mask[box][changed], minlength=256) for mask in (before, work.mask))
    teeth = [code for code in np.argsort(-counts).tolist() if code and np.take(counts, code)]
    return Changes(since, teeth, (changed * np.uint8(255), box))
