"""Submitting and grading: what makes a revision, and where the case goes next."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sqlalchemy.orm import Session

from sts_napari.arrays import Mask
from sts_napari.errors import UserError
from sts_napari.project.masks import (
    Work,
    check_fits,
    is_untouched_draft,
    keep_origin,
    revision_work,
)
from sts_napari.project.project import Project, case_of
from sts_napari.project.review import Review
from sts_napari.project.schema import Case, Revision, ToothGrade
from sts_napari.project.splits import assign_on_acceptance
from sts_napari.project.store import Packed, write_packed
from sts_napari.project.terms import Action, Grade, State
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.notation import Notation


class StillRejectedError(UserError):
    """An outline that was graded fair or poor is about to be approved without a change."""


def grade(
    project: Project,
    case_id: int,
    work: Work,
    rest: Grade,
    review: Review | None = None,
    *,
    overrule: bool = False,
) -> Grade:
    """Grade exactly this mask and return the case's grade, which is its worst tooth's.

    `rest` goes to every tooth that `review` does not grade singly.
    """
    review = review or Review()
    teeth = _tooth_grades(work.mask, rest, review)
    worst = max((tooth.grade for tooth in teeth), key=lambda grade: grade.rank, default=rest)
    with _revising(project, case_id, work, Action.GRADED) as (db, case, revision):
        if not worst.rejects:
            _check_rejections(project, case, work.mask, overrule)
        revision.grade, revision.feedback, revision.teeth = worst, review.feedback, teeth
        case.grade, case.review = worst, None
        if worst is Grade.EXCELLENT:
            _accept(db, case, revision)
        else:
            case.accepted = None
            case.state = State.UNLABELLED if worst.rejects else State.TOUCH_UP
        # A rejected draft that nobody worked on goes back to the model, for a better one.
        untouched = is_untouched_draft(case, work, revision.digest)
        case.shown = None if worst.rejects and untouched else revision.number
    return worst


def submit(project: Project, case_id: int, work: Work, *, overrule: bool = False) -> State:
    """Hand a mask in for grading. A touch-up is already approved, so this accepts it."""
    with _revising(project, case_id, work, Action.SUBMITTED) as (db, case, revision):
        if case.state is State.TOUCH_UP:
            _check_rejections(project, case, work.mask, overrule)
            _accept(db, case, revision)
        else:
            case.state, case.grade = State.TO_GRADE, None
        case.shown = revision.number
    return case.state


def add_imported(
    project: Project, case_id: int, work: Work, file_digest: str, *, accept: bool, remark: str = ""
) -> None:
    with _revising(project, case_id, work, Action.IMPORTED) as (db, case, revision):
        case.shown, case.imported_mask_digest = revision.number, file_digest
        case.state, revision.feedback = State.TO_GRADE, remark
        if accept:
            _accept(db, case, revision)


def set_aside(project: Project, case_id: int, aside: bool = True) -> None:
    """Keep an unusable scan out of the worklist, training and exports, or bring it back."""
    with project.writing() as db:
        case_of(db, case_id).set_aside = aside


@contextmanager
def _revising(
    project: Project, case_id: int, work: Work, action: Action
) -> Iterator[tuple[Session, Case, Revision]]:
    """Add a revision in place of the working copy. Its file is whole before the commit names it."""
    packed = Packed.of(work.mask)
    with project.writing() as db:
        case = case_of(db, case_id)
        check_fits(case, packed)
        revision = Revision(
            number=len(case.revisions) + 1,
            action=action,
            author=_author(),
            digest=packed.digest,
            separated=work.separated,
            model_id=work.model_id,
            seconds=case.seconds,
            edits=case.edits,
        )
        yield db, case, revision
        write_packed(project.mask_file("revisions", case_id, packed.digest), packed)
        revision.origin = keep_origin(project, case_id, work)
        case.revisions.append(revision)
        case.seconds, case.edits = 0.0, 0
        replaced, case.work_digest = case.work_digest, None
    if replaced is not None:
        project.mask_file("work", case_id, replaced).unlink(missing_ok=True)


def _accept(db: Session, case: Case, revision: Revision) -> None:
    assign_on_acceptance(db, case)
    case.state, case.accepted = State.ACCEPTED, revision.number


def _tooth_grades(mask: Mask, rest: Grade, review: Review) -> list[ToothGrade]:
    """A row for each tooth. A remark on a tooth that has since been erased is dropped."""
    present = teeth_in(mask)
    singly = [
        ToothGrade(
            code=r.code, grade=r.grade, singly=True, feedback=r.feedback, position=r.position
        )
        for r in review.remarks
        if r.code is None or r.code in present
    ]
    others = (code for code in present if review.remark_on(code) is None)
    return singly + [ToothGrade(code=code, grade=rest, singly=False) for code in others]


def _check_rejections(project: Project, case: Case, mask: Mask, overrule: bool) -> None:
    """A rejected outline must not become a label, unless a reviewer takes the rejection back."""
    for earlier in case.revisions:
        if earlier.grade is None or not earlier.grade.rejects or earlier.overruled:
            continue
        before = revision_work(project, earlier).mask
        unchanged = [
            f"{Notation.FDI.tooth(tooth.code)} was graded {tooth.grade}"
            for tooth in earlier.teeth
            if tooth.singly and tooth.grade.rejects and tooth.code is not None
            if np.array_equal(before == tooth.code, mask == tooth.code)
        ]
        if not unchanged and np.array_equal(before, mask):
            unchanged = [f"this mask was graded {earlier.grade}"]
        if unchanged and not overrule:
            raise StillRejectedError(f"Not changed since {' and '.join(unchanged)}.")
        earlier.overruled = bool(unchanged)


def _author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""
