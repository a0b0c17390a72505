"""Drafting a project's cases with the model in use."""

import random
from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np

from sts_napari.drafters import load_drafter
from sts_napari.errors import UnreadableError
from sts_napari.progress import Progress, Report, silent
from sts_napari.project.masks import draft_key
from sts_napari.project.project import Project, case_of
from sts_napari.project.sources import load_scan
from sts_napari.project.store import Packed, write_packed
from sts_napari.project.versions import model_in_use
from sts_napari.project.worklist import all_rows, worklist

_load_model = lru_cache(maxsize=2)(load_drafter)


def undrafted(project: Project, also: Collection[int] = ()) -> list[int]:
    """Untouched cases, and those in `also`, that lack a draft by the model in use."""
    if project.is_team:  # so that the team's computers do not all draft the same case
        random.Random(project.token).shuffle(rows := all_rows(project))
    else:
        rows = worklist(project)
    in_use = {kind: model_in_use(project, kind).id for kind in {row.kind for row in rows}}
    stale = (row for row in rows if row.draft_model_id != in_use[row.kind])
    return [row.id for row in stale if row.untouched or row.id in also]


def draft_case(
    project: Project, case_id: int, on_window: Callable[[], None] = lambda: None
) -> None:
    """Store a new draft beside whatever a person has drawn, which it never replaces."""
    with project.reading() as db:
        case = case_of(db, case_id)
    version = model_in_use(project, case.kind)
    if case.draft_model_id == version.id:
        return  # another of the team's computers was quicker
    scan = load_scan(project, case)
    model = _load_model(project.model_file(version.digest))
    result = model.draft(scan, on_window)
    packed = Packed.of(result.mask)
    with project.writing() as db:
        case = case_of(db, case_id)
        if case.draft_model_id == version.id:
            return
        old = project.mask_file("drafts", case_id, draft_key(case))
        case.draft_digest, case.draft_model_id, case.doubt = packed.digest, version.id, result.doubt
        new = project.mask_file("drafts", case_id, draft_key(case))
        seen = np.array([(side.start, side.stop) for side in result.seen])
        write_packed(new, packed, doubt_map=result.doubt_map, seen=seen, **result.tooth_doubts)
    if old != new:
        old.unlink(missing_ok=True)


def draft_all(project: Project, report: Report = silent) -> list[str]:
    """Bring every untouched case's draft up to date; returns the problems."""
    waiting, problems = undrafted(project), []
    for index, case_id in enumerate(waiting):
        report(Progress(f"Drafting case {index + 1} of {len(waiting)}", index / len(waiting)))
        try:
            draft_case(project, case_id)
        except UnreadableError as error:
            problems.append(f"case {case_id}: {error}")
    return problems
