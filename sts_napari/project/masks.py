"""A case's masks: the model's draft, the working copy and the revisions."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path

from sts_napari.arrays import Array, Box, Mask
from sts_napari.project.project import Project
from sts_napari.project.review import Remark, Review
from sts_napari.project.schema import Case, Revision
from sts_napari.project.store import Packed, read_packed, write_packed
from sts_napari.project.terms import Action, Grade
from sts_napari.teeth.survey import Survey, survey


@dataclass(frozen=True)
class Work:
    """A mask and where it came from."""

    mask: Mask
    separated: bool = True  # False if it began as a binary mask, whose pieces are not teeth
    model_id: int | None = None
    # Set only if it was read as a draft: then a mask with this digest holds nobody's work.
    began_as: str | None = None
    origin: Packed | None = None  # the draft behind it, which is stored with it
    based_on: int | None = None  # the case's version when it was read


@dataclass(frozen=True)
class StoredDraft:
    packed: Packed
    extras: dict[str, Array]
    model_id: int | None

    @property
    def work(self) -> Work:
        """A copy of its own each time, free to be edited."""
        return Work(self.packed.unpack(), True, self.model_id, self.packed.digest, self.packed)

    @cached_property
    def teeth(self) -> Survey:
        return survey(self.packed.unpack())

    @property
    def doubt(self) -> tuple[Array, Box]:
        """The map of the model's doubt, and the box of the scan that it covers."""
        return self.extras["doubt_map"], tuple(
            slice(*side) for side in self.extras["seen"].tolist()
        )


@dataclass(frozen=True)
class Past:
    """One revision, without its mask."""

    number: int
    action: Action
    author: str
    created: datetime
    grade: Grade | None
    review: Review
    accepted: bool
    drawn_by: str
    model_id: int | None


def current_work(project: Project, case: Case) -> Work | None:
    """What the case shows; None until it is drafted.

    Call it inside `Project.writing`, so that no newer file replaces the one being read.
    """
    if case.work_digest is not None:
        packed, _ = read_packed(project.mask_file("work", case.id, case.work_digest))
        origin = _origin(project, case.id, case.work_origin)
        return Work(packed.unpack(), case.work_separated, case.work_model_id, origin=origin)
    if case.shown is not None:
        return revision_work(project, case.revision(case.shown))
    draft = stored_draft(project, case)
    return draft.work if draft else None


def revision_work(project: Project, revision: Revision) -> Work:
    packed, _ = read_packed(project.mask_file("revisions", revision.case_id, revision.digest))
    origin = _origin(project, revision.case_id, revision.origin)
    return Work(packed.unpack(), revision.separated, revision.model_id, origin=origin)


def keep_origin(project: Project, case_id: int, work: Work) -> str | None:
    """A draft that a person has built on outlives newer drafts. Returns its digest."""
    if work.origin is None:
        return None
    if not (file := project.mask_file("revisions", case_id, work.origin.digest)).exists():
        write_packed(file, work.origin)
    return work.origin.digest


def _origin(project: Project, case_id: int, digest: str | None) -> Packed | None:
    return read_packed(project.mask_file("revisions", case_id, digest))[0] if digest else None


def stored_draft(project: Project, case: Case) -> StoredDraft | None:
    if case.draft_digest is None:
        return None
    return _read_draft(project.mask_file("drafts", case.id, draft_key(case)), case.draft_model_id)


@lru_cache(maxsize=6)  # the cases that are read ahead; a file's name tells its content
def _read_draft(file: Path, model_id: int | None) -> StoredDraft:
    return StoredDraft(*read_packed(file), model_id)


def draft_key(case: Case) -> str:
    # Two models may agree on a mask and still differ in their doubt.
    return f"{case.draft_digest}-{case.draft_model_id}"


def history(case: Case) -> list[Past]:
    def past(revision: Revision) -> Past:
        remarks = tuple(
            Remark(t.code, t.grade, t.feedback, tuple(t.position) if t.position else None)
            for t in revision.teeth
            if t.singly
        )
        review, accepted = Review(revision.feedback, remarks), revision.number == case.accepted
        created = revision.created.replace(tzinfo=UTC)
        return Past(
            revision.number,
            revision.action,
            revision.author,
            created,
            revision.grade,
            review,
            accepted,
            revision.drawn_by,
            revision.model_id,
        )

    return [past(revision) for revision in case.revisions]


def is_untouched_draft(case: Case, work: Work, digest: str) -> bool:
    return case.shown is None and digest in (case.draft_digest, work.began_as)
