"""Saving a working copy, and making sure that two saves of one case never overwrite each other."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.project.holding import holder_of
from sts_napari.project.masks import Work, is_untouched_draft, keep_origin
from sts_napari.project.project import Project, case_of
from sts_napari.project.review import Review
from sts_napari.project.schema import Case, Revision
from sts_napari.project.store import Packed, write_packed
from sts_napari.project.terms import Action


class ConflictError(UserError):
    """Somebody else has the case, or has changed it. What was to be saved is in its history."""


def save_work(project: Project, case_id: int, work: Work) -> None:
    """Keep the working copy. A mask that is back where it began needs none."""
    packed = Packed.of(work.mask)
    with changing(project, case_id, work, packed) as (_, case):
        revised = case.shown is not None and packed.digest == case.revision(case.shown).digest
        same = revised or is_untouched_draft(case, work, packed.digest)
        before, after = case.work_digest, None if same else packed.digest
        if after is not None and after != before:
            write_packed(project.mask_file("work", case_id, after), packed)
        if after != before:
            case.owner = project.author if after else _last_hand(case)
        case.work_digest = after
        case.work_separated, case.work_model_id = work.separated, work.model_id
        case.work_origin = None if same else keep_origin(project, case_id, work)


def save_review(project: Project, case_id: int, review: Review) -> None:
    with project.writing() as db:
        if other := holder_of(project, db, case := case_of(db, case_id)):
            raise ConflictError(
                f"{other} has case {case_id} now, so your unfinished remarks are not kept."
            )
        case.review = review.to_json()


@contextmanager
def changing(
    project: Project, case_id: int, work: Work, packed: Packed
) -> Iterator[tuple[Session, Case]]:
    """A transaction for a change to a case's mask, or `ConflictError`."""
    with project.writing() as db:
        case = case_of(db, case_id)
        if list(packed.shape) != list(case.geometry["shape"]) or packed.inside.dtype != "uint8":
            raise ValueError(f"case {case.id} needs a uint8 mask of shape {case.geometry['shape']}")
        other, before = holder_of(project, db, case), case.work_digest
        stale = work.based_on not in (None, case.version) and case.writer != project.token
        if other or stale:
            add_revision(
                project, case, new_revision(project, case, work, packed, Action.KEPT), work, packed
            )
        else:
            yield db, case
            case.version, case.writer = case.version + 1, project.token
    if other or stale:
        who = (
            f"{other} has case {case_id} open"
            if other
            else f"Case {case_id} was changed by somebody else"
        )
        raise ConflictError(
            f"{who}. Your mask is kept in its History, as revision {len(case.revisions)}."
        )
    if before not in (None, case.work_digest):
        with suppress(UserError, OSError), project.writing() as db:  # a file too many does no harm
            if case_of(db, case_id).work_digest != before:
                project.mask_file("work", case_id, before).unlink(missing_ok=True)


def new_revision(
    project: Project, case: Case, work: Work, packed: Packed, action: Action
) -> Revision:
    drawers = {
        revision.digest: revision.drawn_by
        for revision in case.revisions
        if revision.action is not Action.KEPT
    }
    if action is Action.IMPORTED or packed.digest in (
        case.draft_digest,
        work.origin and work.origin.digest,
    ):
        drawn_by = ""
    else:
        drawn_by = drawers.get(
            packed.digest, case.owner if packed.digest == case.work_digest else project.author
        )
    return Revision(
        number=len(case.revisions) + 1,
        action=action,
        author=project.author,
        drawn_by=drawn_by,
        digest=packed.digest,
        separated=work.separated,
        model_id=work.model_id,
        seconds=0.0,
        edits=0,
    )


def add_revision(
    project: Project, case: Case, revision: Revision, work: Work, packed: Packed
) -> None:
    """Its file is whole before the commit names it."""
    write_packed(project.mask_file("revisions", case.id, packed.digest), packed)
    revision.origin = keep_origin(project, case.id, work)
    case.revisions.append(revision)


def _last_hand(case: Case) -> str:
    return next(filter(None, (revision.hand for revision in case.revisions[::-1])), "")
