"""Submitting and grading: what makes a revision, and where the case goes next."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from sts_napari.arrays import Mask
from sts_napari.errors import UserError
from sts_napari.project.masks import (
    Work,
    is_untouched_draft,
    revision_work,
)
from sts_napari.project.members import members, require_reviewer
from sts_napari.project.project import Project, case_of
from sts_napari.project.rejections import rejections_in
from sts_napari.project.review import Review
from sts_napari.project.saving import add_revision, changing, new_revision
from sts_napari.project.schema import Case, Revision, ToothGrade
from sts_napari.project.second_opinions import first_opinion, sibling_of
from sts_napari.project.splits import assign_on_acceptance
from sts_napari.project.store import Packed
from sts_napari.project.tags import tags_in
from sts_napari.project.terms import Action, Grade, Role, State
from sts_napari.scoring.teeth import dice_by_tooth
from sts_napari.teeth.codes import teeth_in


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
        require_reviewer(project, db, case, revision.drawn_by)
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
            if overrule and project.is_team and members(db).get(project.author) is Role.ANNOTATOR:
                raise UserError("Only a reviewer can take a grade back. Outline that tooth again.")
            approved = revision_work(project, good).mask if (good := case.last_graded) else None
            _check_rejections(project, case, work.mask, overrule, approved)
            _accept(db, case, revision)
        else:
            case.state, case.grade = State.GIVEN if case.second else State.TO_GRADE, None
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
        case = case_of(db, case_id)
        for one in filter(None, (case, sibling_of(db, case))):
            one.set_aside = aside


@contextmanager
def _revising(
    project: Project, case_id: int, work: Work, action: Action
) -> Iterator[tuple[Session, Case, Revision]]:
    """Add a revision in place of the working copy."""
    packed = Packed.of(work.mask)
    with changing(project, case_id, work, packed) as (db, case):
        revision = new_revision(project, case, work, packed, action)
        yield db, case, revision
        revision.seconds, revision.edits, case.seconds, case.edits = case.seconds, case.edits, 0, 0
        add_revision(project, case, revision, work, packed)
        case.work_digest, case.owner = None, revision.hand or case.owner
        case.found_tags = tags_in(teeth_in(packed.inside))
        if action is Action.SUBMITTED:
            _compare_opinions(project, db, case)


def _compare_opinions(project: Project, db: Session, case: Case) -> None:
    if (other := sibling_of(db, case)) is None:
        return
    second, opinions = (
        case if case.second else other,
        [*filter(None, map(first_opinion, (case, other)))],
    )
    if second.agreement is None and len(opinions) == 2:
        by_tooth = dice_by_tooth(*(revision_work(project, one).mask for one in opinions))
        second.agreement = {str(code): round(dice, 4) for code, dice in by_tooth.items()}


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


def _check_rejections(
    project: Project, case: Case, mask: Mask, overrule: bool, approved: Mask | None = None
) -> None:
    unanswered = list(rejections_in(project, case, mask, approved))
    if unanswered and not overrule:
        words = " and ".join(dict.fromkeys(rejection.words for rejection in unanswered))
        raise StillRejectedError(f"Not changed since {words}.")
    for rejection in unanswered:
        rejection.revision.overruled = True
