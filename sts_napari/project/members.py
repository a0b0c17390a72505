"""Who is in a team, and who may grade what. This guides people; it does not keep anyone out."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Member
from sts_napari.project.terms import Role


def members(db: Session) -> dict[str, Role]:
    return dict(db.execute(select(Member.name, Member.role).order_by(Member.name)).all())


def role_of(db: Session, name: str) -> Role:
    return members(db).get(name, Role.ANNOTATOR)


def set_role(project: Project, name: str, role: Role) -> None:
    if not name.strip():
        raise UserError("A member of the team needs a name.")
    with project.writing() as db:
        member = db.scalar(select(Member).filter_by(name=name.strip())) or Member(name=name.strip())
        member.role = role
        db.add(member)


def require_reviewer(project: Project, db: Session, case: Case, drawn_by: str) -> None:
    """`drawn_by` drew the mask that is about to be graded."""
    if case.second:
        raise UserError("A second opinion is only compared, not graded. Press Submit.")
    if not (project.is_team and members(db)):
        return
    if role_of(db, project.author) is not Role.REVIEWER:
        raise UserError("In a team only reviewers grade. Press Submit to hand the case in.")
    hands = {revision.hand for revision in case.revisions}
    if project.author in hands | {drawn_by}:
        raise UserError(
            "You have worked on this mask, so another reviewer must grade it. Press Submit."
        )
