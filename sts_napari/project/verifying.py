"""Checking a project's database against its files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select, text
from sqlalchemy.orm import Session, joinedload, selectinload

from sts_napari.errors import UserError
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.project.masks import draft_key
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, ModelCase, ModelVersion, Patient
from sts_napari.project.sources import load_scan, looks_unchanged
from sts_napari.project.store import file_digest, read_packed
from sts_napari.project.terms import Split, State


def check_project(project: Project, report: Report = silent) -> Outcome:
    """Each problem names the damage. Others may go on working meanwhile."""
    with project.reading() as db:
        problems = [*_database(project, db), *_models(project, db)]
        parts = selectinload(Case.revisions), joinedload(Case.patient)
        cases = db.scalars(select(Case).options(*parts).order_by(Case.id)).all()
    for index, case in enumerate(cases):
        report(Progress(f"Checking case {index + 1} of {len(cases)}", index / len(cases)))
        if damage := list(_masks(project, case)):
            with project.writing() as db:  # it may only have been saved since it was listed
                damage = list(_masks(project, now)) if (now := db.get(Case, case.id)) else []
        problems += [f"case {case.id}: {words}" for words in (*damage, *_scan(project, case))]
    verdict = f"{counted(len(problems), 'problem')} found" if problems else "No damage found"
    return Outcome(f"{verdict} in {counted(len(cases), 'case')}.", problems)


def _database(project: Project, db: Session) -> Iterator[str]:
    if not project.is_team:  # PostgreSQL keeps both promises itself
        lines = db.scalars(text("PRAGMA integrity_check"))
        yield from (f"the database is damaged: {line}" for line in lines if line != "ok")
        for table, row, missing, _ in db.execute(text("PRAGMA foreign_key_check")):
            yield f"the database is damaged: row {row} of {table} names a lost row of {missing}"
    taught = (
        select(ModelCase.case_id).join(Case).join(Patient).where(ModelCase.split == Split.TRAINING)
    )
    for case_id in db.scalars(taught.where(Patient.split == Split.CHECK).distinct()):
        yield f"case {case_id}: it is a check case, and a model has learned from it"


def _models(project: Project, db: Session) -> Iterator[str]:
    versions = db.scalars(select(ModelVersion).order_by(ModelVersion.id)).all()
    for version in versions:
        file = project.model_file(version.digest)
        if not file.is_file() or file_digest(file) != version.digest:
            yield f"{version.kind.words} model {version.number}: {file} is missing or damaged"
    in_use = Counter(version.kind for version in versions if version.in_use)
    for kind in {version.kind for version in versions}:
        if in_use[kind] != 1:
            yield f"{in_use[kind]} {kind.words} models are in use, not one"


def _masks(project: Project, case: Case) -> Iterator[str]:
    numbers = [revision.number for revision in case.revisions]
    if numbers != [*range(1, len(numbers) + 1)] or not {case.shown, case.accepted} <= {
        None,
        *numbers,
    }:
        yield "some of its revisions are missing from the database"
    if case.state is State.ACCEPTED and not (case.accepted and case.patient.split):
        yield "it is accepted, but has no label or no side of the split"
    wanted: list[tuple[str, str | None, str]]
    wanted = [("revisions", r.digest, f"revision {r.number}") for r in case.revisions]
    wanted += [
        ("revisions", r.origin, f"the draft behind revision {r.number}") for r in case.revisions
    ]
    wanted += [("work", case.work_digest, "its working copy")]
    wanted += [
        ("revisions", case.work_digest and case.work_origin, "the draft behind its working copy")
    ]
    wanted += [("drafts", case.draft_digest and draft_key(case), "its draft")]
    files = {
        project.mask_file(role, case.id, key): (key, what)
        for role, key, what in wanted[::-1]
        if key
    }
    for file, (key, what) in reversed(files.items()):
        if not _is_whole(file, key.partition("-")[0]):
            yield f"{what} is missing or damaged ({file})"


def _is_whole(file: Path, digest: str) -> bool:
    try:
        return read_packed(file)[0].digest == digest
    except UserError:
        return False


def _scan(project: Project, case: Case) -> Iterator[str]:
    try:
        if not (case.second or looks_unchanged(project, case)):
            load_scan(project, case)
    except UserError as error:
        yield str(error)
