"""The cases in the order in which they are worth a dentist's time."""

from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import case as when
from sqlalchemy import select
from sqlalchemy.orm import Session

from sts_napari.kinds import Kind
from sts_napari.project.holding import clock, is_for
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, ModelVersion
from sts_napari.project.splits import readiness
from sts_napari.project.terms import Grade, Role, State

# Nearly finished work first; returned cases wait, since the next model may draft them better.
STAGES = (
    "Touch up",
    "To grade",
    "To do",
    "Outline again",
    "Accepted",
    "Opinion given",
    "Set aside",
)
VARIED = 1000  # the most doubted drafts are ordered for variety too


WORDS = {
    State.TOUCH_UP: "Touch up",
    State.TO_GRADE: "To grade",
    State.ACCEPTED: "Accepted",
    State.GIVEN: "Opinion given",
}


class Row(NamedTuple):
    id: int
    name: str
    kind: Kind
    simulated: bool
    state: State
    set_aside: bool
    grade: Grade | None
    doubt: float | None
    draft_model_id: int | None
    edited: bool  # it has changes that no revision holds yet
    revised: bool  # it shows a revision, not the model's draft
    scan_digest: str
    second: bool
    owner: str
    holder: str | None  # somebody else who has it open

    @property
    def stage(self) -> str:
        if self.set_aside:
            return "Set aside"
        if self.state is State.UNLABELLED:
            return "To do" if self.grade is None else "Outline again"
        return WORDS[self.state]

    @property
    def open(self) -> bool:
        """Whether it still needs a dentist."""
        return not self.set_aside and self.state not in (State.ACCEPTED, State.GIVEN)

    @property
    def untouched(self) -> bool:
        return not (self.edited or self.revised or self.set_aside)


def worklist(project: Project) -> list[Row]:
    """By stage. Drafts go by doubt and variety, and cases that are not drafted yet come last."""
    with project.reading() as db:
        found = db.execute(_query(project, db).add_columns(Case.look)).all()
    stages: dict[str, list[Row]] = {stage: [] for stage in STAGES}
    looks = {}
    for *values, look in found:
        row = Row._make(values)
        stages[row.stage].append(row)
        looks[row.id] = look
    to_do = sorted(stages["To do"], key=lambda row: 1 if row.doubt is None else -row.doubt)
    places: dict[int, int] = {}
    for kind in Kind:
        drafts = [row for row in to_do if row.kind is kind and row.doubt is not None][:VARIED]
        seen = [
            row
            for stage in ("Accepted", "Outline again", "To grade", "Touch up")
            for row in stages[stage]
            if row.kind is kind
        ]
        order = _order(
            tuple(row.doubt for row in drafts),
            tuple(looks[row.id] for row in drafts + seen[-VARIED:]),
        )
        places |= {drafts[index].id: place for place, index in enumerate(order)}
    stages["To do"] = sorted(to_do, key=lambda row: places.get(row.id, VARIED))
    return [row for rows in stages.values() for row in rows]


def queue_of(rows: list[Row], name: str, role: Role) -> list[Row]:
    """In a team: what this dentist should take next. Their own begun and returned cases lead."""
    waiting = (row for row in rows if not (row.set_aside or row.holder))
    theirs = [row for row in waiting if is_for(name, role, row.state, row.owner)]
    return sorted(theirs, key=lambda row: row.owner != name)


def all_rows(project: Project) -> list[Row]:
    """By number."""
    with project.reading() as db:
        return [Row._make(values) for values in db.execute(_query(project, db))]


def _query(project: Project, db: Session) -> Any:
    theirs = (Case.held_by != project.token) & (Case.held_until > clock(project, db))
    return select(
        Case.id, Case.name, Case.kind, Case.simulated, Case.state, Case.set_aside, Case.grade,
        Case.doubt, Case.draft_model_id, Case.work_digest.is_not(None), Case.shown.is_not(None),
        Case.scan_digest, Case.second, Case.owner, when((theirs, Case.held_name)),
    ).order_by(Case.id)  # fmt: skip


@lru_cache(maxsize=len(Kind))  # the list is read again after every save
def _order(doubts: tuple[float, ...], looks: tuple[bytes, ...]) -> list[int]:
    if not doubts:
        return []
    import numpy as np  # late: counting the cases needs none of this

    from sts_napari.project.variety import varied_order
    from sts_napari.scans.likeness import unpacked

    return varied_order(np.array(doubts), *np.split(unpacked([*looks]), [len(doubts)]))


def status(project: Project) -> dict[str, Any]:
    """Counts only: no file names, which often hold a patient's name."""
    rows = [row for row in all_rows(project) if not row.second]
    kinds = {}
    with project.reading() as db:
        for kind, count in sorted(Counter(row.kind for row in rows).items()):
            ready = readiness(db, kind)
            in_use = select(ModelVersion.number).where(
                ModelVersion.kind == kind, ModelVersion.in_use
            )
            kinds[kind] = {
                "cases": count,
                "training": ready.training,
                "check": ready.check,
                "new": ready.new,
                "needed_to_retrain": ready.missing,
                "model": db.scalar(in_use) or 1,
            }
    states = Counter("set_aside" if row.set_aside else row.state for row in rows)
    grades = Counter(row.grade for row in rows)
    return {
        "project": str(project.folder),
        "cases": len(rows),
        "states": {state: states[state] for state in (*State, "set_aside") if state != State.GIVEN},
        "grades": {grade: grades[grade] for grade in Grade},
        "kinds": kinds,
    }
