"""A share of the cases is outlined by two dentists, neither of whom sees the other's work."""

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from sts_napari.errors import UserError
from sts_napari.project.named_values import read_value, write_value
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Revision
from sts_napari.project.terms import Action, Role

SHARE = "second opinions"
COPIED = (
    "patient_id", "patient_key", "kind", "name", "simulated", "note", "scan_path", "scan_way",
    "scan_details", "scan_digest", "scan_size", "scan_modified", "geometry", "fingerprint", "look",
)  # fmt: skip


def share_of(db: Session) -> float:
    return float(read_value(db, SHARE) or 0)


def set_share(project: Project, share: float) -> None:
    """It holds for the cases that nobody has begun, and for all that are added later."""
    if not 0 <= share <= 1:
        raise UserError("The share of cases for a second opinion is from 0 to 100 per cent.")
    with project.writing() as db:
        write_value(db, SHARE, str(share))
    assign_second_opinions(project)


def assign_second_opinions(project: Project) -> None:
    with project.writing() as db:
        share, seconds = share_of(db), db.scalars(select(Case).where(Case.second)).all()
        for case in seconds:
            if not (_is_drawn(case, share) or case.version or case.opened_by):
                db.delete(case)
        have = {case.scan_digest for case in seconds}
        fresh = select(Case).where(~Case.second, ~Case.set_aside, Case.version == 0)
        for case in (
            db.scalars(fresh.options(undefer("*")).order_by(Case.id)).all() if share else ()
        ):
            if _is_drawn(case, share) and case.scan_digest not in have:
                db.add(Case(second=True, **{name: getattr(case, name) for name in COPIED}))


def sibling_of(db: Session, case: Case) -> Case | None:
    return db.scalar(select(Case).filter_by(scan_digest=case.scan_digest, second=not case.second))


def first_opinion(case: Case) -> Revision | None:
    """What its dentist handed in, before any reviewer's feedback."""
    return next((r for r in case.revisions if r.action is Action.SUBMITTED), None)


def is_blind_to(db: Session, case: Case, name: str, role: Role) -> bool:
    """Until both are handed in, whoever has opened one may not open the other."""
    other = sibling_of(db, case)
    if other is None or (first_opinion(case) and first_opinion(other)):
        return False
    return name in (other.opened_by or []) or (case.second and role is Role.REVIEWER)


def _is_drawn(case: Case, share: float) -> bool:
    """By the scan's digest, so that a larger share keeps the cases of a smaller one."""
    return int(case.scan_digest[-8:], 16) < share * 16**8
