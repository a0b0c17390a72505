"""What each model's drafts have cost the dentists."""

from dataclasses import dataclass

from sqlalchemy import case as when
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Revision
from sts_napari.project.splits import is_label, is_labelled


@dataclass(frozen=True)
class Payoff:
    """Over the accepted cases that began as one model's drafts."""

    accepted: int
    untouched: float  # the share accepted exactly as drafted
    edits: float  # for each case, over all its revisions
    minutes: float

    @property
    def words(self) -> str:
        effort = f"{self.edits:.1f} edits and {self.minutes:.1f} minutes a case"
        return f"{self.accepted} accepted, {self.untouched:.0%} untouched, {effort}"


def add_effort(project: Project, case_id: int, seconds: float, edits: int) -> None:
    with project.writing() as db:
        more = {"seconds": Case.seconds + seconds, "edits": Case.edits + edits}
        db.execute(update(Case).where(Case.id == case_id).values(more))


def payoffs(db: Session) -> dict[int, Payoff]:
    """By the model's id."""
    sums = (func.sum(column).label(column.key) for column in (Revision.edits, Revision.seconds))
    effort = select(Revision.case_id, *sums).group_by(Revision.case_id).subquery()
    untouched = when((Revision.digest == Revision.origin, 1), else_=0)
    means = map(func.avg, (untouched, effort.c.edits, effort.c.seconds / 60))
    query = select(Revision.model_id, func.count(), *means).select_from(Case)
    query = query.join(Revision, is_label()).join(effort, effort.c.case_id == Case.id)
    query = query.where(is_labelled(), Revision.model_id.is_not(None)).group_by(Revision.model_id)
    return {row[0]: Payoff(row[1], *map(float, row[2:])) for row in db.execute(query)}
