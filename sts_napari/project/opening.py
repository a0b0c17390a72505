"""Everything that the window shows of a project and of one case, read in one go."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.project import home
from sts_napari.project.changes import Changes, changes_of
from sts_napari.project.holding import hold, holder_of
from sts_napari.project.masks import (
    Past,
    StoredDraft,
    Work,
    current_work,
    history,
    revision_work,
    stored_draft,
)
from sts_napari.project.members import members
from sts_napari.project.moving import follow_move, note_origin
from sts_napari.project.payoff import Payoff, payoffs
from sts_napari.project.project import Lock, Project, case_of, is_project
from sts_napari.project.review import Review
from sts_napari.project.schema import Case, ModelVersion
from sts_napari.project.sources import load_scan
from sts_napari.project.splits import Readiness, readiness
from sts_napari.project.terms import Role, State
from sts_napari.project.unfinished import Unfinished, unfinished
from sts_napari.project.versions import versions
from sts_napari.project.worklist import Row, queue_of, worklist
from sts_napari.scans import Scan
from sts_napari.scans.finding import scans_at
from sts_napari.teeth.survey import Survey, survey


@dataclass(frozen=True)
class Overview:
    rows: list[Row]
    versions: dict[Kind, list[ModelVersion]]
    readiness: dict[Kind, Readiness]
    payoffs: dict[int, Payoff] = field(default_factory=dict)  # by the model's id
    unfinished: dict[Kind, Unfinished] = field(default_factory=dict)
    role: Role | None = None  # this dentist's, in a team
    is_member: bool = True
    queue: list[Row] = field(default_factory=list)  # in a team, the cases that are for this dentist

    def in_use(self, kind: Kind) -> ModelVersion | None:
        return next((version for version in self.versions.get(kind, []) if version.in_use), None)


@dataclass(frozen=True)
class Record:
    """A case as it is stored."""

    case: Case
    work: Work | None
    draft: StoredDraft | None
    history: list[Past]
    review: Review
    teeth: Survey
    drafted_teeth: Survey
    holder: str | None  # somebody else who has it open
    changes: Changes | None  # in a mask that waits for a grade


def open_for_work(path: Path) -> tuple[Project, Lock]:
    """The project of a folder or file, made if need be, and held against a second window."""
    folder = home.project_folder_for(path)
    if path.resolve() == home.demo_folder():
        folder = home.demo_folder()
    elif folder.parent != home.projects_folder() and not is_project(folder):
        raise UserError(f"The project's folder {folder} cannot be reached.")
    elif not is_project(folder):
        follow_move(path.resolve(), folder)
        if not is_project(folder):
            scans_at(path)  # a wrong folder should leave no empty project behind
        note_origin(Project(folder, create=True), path.resolve())
    project = Project(folder, create=True)
    # In a team, each case is held instead.
    lock = (
        Lock()
        if project.is_team
        else project.lock("window", f"{path.name} is already open in another window.")
    )
    home.remember(path)
    return project, lock


def overview(project: Project) -> Overview:
    rows = worklist(project)
    kinds = [kind for kind in Kind if any(row.kind is kind for row in rows)]
    models = {kind: versions(project, kind) for kind in kinds}
    stopped = {kind: state for kind in kinds if (state := unfinished(project, kind))}
    with project.reading() as db:
        ready = {kind: readiness(db, kind) for kind in kinds}
        alone, team = Overview(rows, models, ready, payoffs(db), stopped), members(db)
    if not project.is_team:
        return alone
    role = team.get(project.author, Role.ANNOTATOR)
    return replace(
        alone,
        role=role,
        is_member=project.author in team,
        queue=queue_of(rows, project.author, role),
    )


def read_record(project: Project, case_id: int) -> Record:
    with project.writing() as db:
        case = case_of(db, case_id)
        work, draft = current_work(project, case), stored_draft(project, case)
        past, holder = history(case), holder_of(project, db, case)
    work = work and replace(work, based_on=case.version)
    changes = changes_of(project, case, work) if work and case.state is State.TO_GRADE else None
    drafted = draft.teeth if draft else {}
    teeth = survey(work.mask) if work and work.began_as is None else drafted
    return Record(
        case, work, draft, past, Review.from_json(case.review), teeth, drafted, holder, changes
    )


def take_record(project: Project, case_id: int) -> Record:
    """The same, with the case held if it is free."""
    hold(project, case_id)
    return read_record(project, case_id)


def read_case_scan(project: Project, case_id: int) -> Scan:
    """Its draft is made ready too, so that the case then opens at once."""
    with project.reading() as db:
        case = case_of(db, case_id)
    with suppress(UserError):  # a newer draft has just replaced it; opening will read that one
        if draft := stored_draft(project, case):
            _ = draft.teeth, draft.packed.digest  # both are kept once they are computed
    return load_scan(project, case)


def read_revision(project: Project, case_id: int, number: int) -> Work:
    with project.reading() as db:
        return revision_work(project, case_of(db, case_id).revision(number))
