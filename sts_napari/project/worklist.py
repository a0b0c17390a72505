"""The cases in the order in which they are worth a dentist's time."""

from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import select

from sts_napari.kinds import Kind
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, ModelVersion
from sts_napari.project.splits import readiness
from sts_napari.project.terms import Grade, State

# Nearly finished work first; returned cases wait, since the next model may draft them better.
STAGES = ("Touch up", "To grade", "To do", "Outline again", "Accepted", "Set aside")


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

    @property
    def stage(self) -> str:
        if self.set_aside:
            return "Set aside"
        if self.state is State.UNLABELLED:
            return "To do" if self.grade is None else "Outline again"
        return {State.TOUCH_UP: "Touch up", State.TO_GRADE: "To grade"}.get(self.state, "Accepted")

    @property
    def open(self) -> bool:
        """Whether it still needs a dentist."""
        return not self.set_aside and self.state is not State.ACCEPTED

    @property
    def untouched(self) -> bool:
        return not (self.edited or self.revised or self.set_aside)


def worklist(project: Project) -> list[Row]:
    """By stage. Drafts go by doubt and variety, and cases that are not drafted yet come last."""
    with project.reading() as db:
        found = db.execute(_query().add_columns(Case.look)).all()
    rows, looks = [Row._make(row[:-1]) for row in found], {row.id: row.look for row in found}
    places: dict[int, int] = {}
    for kind in Kind:
        alike = [row for row in rows if row.kind is kind and not row.set_aside]
        # A draft's doubt says nothing about a mask that a person has made.
        drafts = [row for row in alike if row.stage == "To do" and row.doubt is not None]
        seen = [row for row in alike if row.stage != "To do"]
        doubts = tuple(row.doubt for row in drafts)
        order = _order(doubts, tuple(looks[row.id] for row in drafts + seen))
        places |= {drafts[index].id: place for place, index in enumerate(order)}
    return sorted(rows, key=lambda row: (STAGES.index(row.stage), places.get(row.id, len(rows))))


def all_rows(project: Project) -> list[Row]:
    """By number."""
    with project.reading() as db:
        return [Row._make(values) for values in db.execute(_query())]


def _query() -> Any:
    return select(
        Case.id, Case.name, Case.kind, Case.simulated, Case.state, Case.set_aside, Case.grade,
        Case.doubt, Case.draft_model_id, Case.work_digest.is_not(None), Case.shown.is_not(None),
        Case.scan_digest,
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
    rows = all_rows(project)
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
        "states": {state: states[state] for state in (*State, "set_aside")},
        "grades": {grade: grades[grade] for grade in Grade},
        "kinds": kinds,
    }
