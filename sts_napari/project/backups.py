"""A whole project in one zip, and back."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.project.copying import copy_tables
from sts_napari.project.database import sqlite_engine
from sts_napari.project.project import DATABASE, LASTING_FOLDERS, Project
from sts_napari.project.schema import Case
from sts_napari.project.sources import all_files, source_of
from sts_napari.project.verifying import check_project

# Drafts are simply made again.
NO_DRAFT_OR_HOLD = dict.fromkeys(("draft_digest", "draft_model_id", "doubt", "held_by"))


def back_up(project: Project, path: Path, report: Report = silent) -> Outcome:
    """The project as it is at one moment, with the scans that lie in its folder."""
    if path.exists():
        raise UserError(f"{path} already exists.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        with project.writing() as db:
            cases = _copy_database(db, Path(scratch, DATABASE))
            for case in cases:
                if case.work_digest:
                    _add(archive, project, project.mask_file("work", case.id, case.work_digest))
        archive.write(Path(scratch, DATABASE), DATABASE, zipfile.ZIP_DEFLATED)
        scans = [all_files(source_of(project, case)) for case in cases if not case.second]
        inside = [files for files in scans if files[0].is_relative_to(project.folder)]
        lasting = [f for part in LASTING_FOLDERS for f in (project.folder / part).glob("[!.]*")]
        files = dict.fromkeys(lasting + [file for files in inside for file in files])
        for index, one in enumerate(files):
            report(Progress(f"Copying file {index + 1} of {len(files)}", index / len(files)))
            _add(archive, project, one)
    outcome = Outcome(f"Backed up {counted(len(scans), 'case')} to {path}.")
    if linked := len(scans) - len(inside):
        outcome.summary += f" It lacks {counted(linked, 'scan')} outside the project's folder."
    return outcome


def restore(path: Path, folder: Path, report: Report = silent) -> Outcome:
    """Into a new folder, as one dentist's project. It is checked at once."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty. A backup is restored into a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = folder.with_name(f".{folder.name}.restoring")
    try:
        with zipfile.ZipFile(path) as archive:
            if DATABASE not in archive.namelist():
                raise UserError(f"{path} is not a backup of an sts-napari project.")
            archive.extractall(staging)
        if folder.exists():
            folder.rmdir()
        staging.rename(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not a backup.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    outcome = check_project(Project(folder), report)
    outcome.summary = f"Restored to {folder}. {outcome.summary}"
    return outcome


def _copy_database(db: Session, path: Path) -> list[Case]:
    with sqlite_engine(path).begin() as copy:
        copy_tables(db.connection(), copy)
        copy.execute(update(Case).values(NO_DRAFT_OR_HOLD))
    return list(db.scalars(select(Case)))


def _add(archive: zipfile.ZipFile, project: Project, file: Path) -> None:
    """A file that is lost already must not stop the rest from being saved; restoring names it."""
    if file.is_file():
        archive.write(file, file.relative_to(project.folder))
