"""In a team, an open case is held for its dentist. A hold that is not renewed runs out."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.project.members import role_of
from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import Case, now
from sts_napari.project.second_opinions import is_blind_to
from sts_napari.project.terms import Role, State

HOLD = timedelta(seconds=90)
RENEW_SECONDS = 20


def clock(project: Project, db: Session) -> datetime:
    """The server's, since fifteen computers' clocks do not agree."""
    if not project.is_team:
        return now()
    time: datetime = db.execute(select(func.timezone("UTC", func.clock_timestamp()))).scalar_one()
    return time


def holder_of(project: Project, db: Session, case: Case) -> str | None:
    """The name of somebody else who has the case open."""
    theirs = case.held_by not in (None, project.token)
    return (
        case.held_name
        if theirs and case.held_until and case.held_until > clock(project, db)
        else None
    )


def hold(project: Project, case_id: int) -> str | None:
    """Hold this case in place of any other, or renew the hold. Returns who has it instead."""
    if not project.is_team:
        return None
    with project.writing() as db:
        case = case_of(db, case_id)
        if is_blind_to(db, case, project.author, role_of(db, project.author)):
            raise UserError("two dentists outline this scan blind, and this is the other one's.")
        return _take(project, db, case)


def hold_next(project: Project, candidates: Iterable[int]) -> int | None:
    """Hold the first that is free and still for this dentist; the list may be seconds old."""
    with project.writing() as db:
        _release(project, db)
        role = role_of(db, project.author)
        for case in filter(None, (db.get(Case, case_id) for case_id in candidates)):
            wanted = not case.set_aside and is_for(project.author, role, case.state, case.owner)
            free = wanted and holder_of(project, db, case) is None
            if free and not is_blind_to(db, case, project.author, role):
                _take(project, db, case)
                return case.id
    return None


def is_for(name: str, role: Role, state: State, owner: str) -> bool:
    """Reviewers get what others have handed in. Annotators get new cases, and their own back."""
    if role is Role.REVIEWER:
        return state is State.TO_GRADE and owner != name
    return state in (State.UNLABELLED, State.TOUCH_UP) and owner in ("", name)


def let_go(project: Project) -> None:
    if project.is_team:
        with project.writing() as db:
            _release(project, db)


def _take(project: Project, db: Session, case: Case) -> str | None:
    _release(project, db)
    if project.author not in (case.opened_by or []):
        case.opened_by = [*(case.opened_by or []), project.author]
    if (other := holder_of(project, db, case)) is None:
        case.held_by, case.held_name = project.token, project.author
        case.held_until = clock(project, db) + HOLD
    return other


def _release(project: Project, db: Session) -> None:
    db.execute(update(Case).where(Case.held_by == project.token).values(held_by=None))
