"""Turning a project into a team's: its tables go to PostgreSQL, and its scans into its folder."""

import json
import os
import shutil
from pathlib import Path

from sqlalchemy import URL, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from sts_napari.errors import UnreadableError, UserError
from sts_napari.files import atomic_write
from sts_napari.progress import Outcome, Progress, Report, silent
from sts_napari.project.copying import copy_tables
from sts_napari.project.database import server_engine, server_url
from sts_napari.project.home import MOVED
from sts_napari.project.project import DATABASE, LASTING_FOLDERS, MASK_FOLDERS, TEAM, Project
from sts_napari.project.schema import Case
from sts_napari.project.sources import link, load_scan, looks_unchanged, shared_copy, source_of
from sts_napari.settings import remember_login

OURS = {*MASK_FOLDERS, *LASTING_FOLDERS}


def make_team(
    project: Project, database: str, folder: Path | None = None, report: Report = silent
) -> Outcome:
    """`folder` is the shared one, if the project is not there yet. A failure changes nothing."""
    if project.is_team:
        raise UserError(f"This already is a team's project, on {project.database}.")
    folder = (folder or project.folder).resolve()
    if folder != project.folder and folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty.")
    database, outcome = _without_password(server_url(database)), Outcome()
    busy = "Close the project's window, and let retraining finish, first."
    engine = server_engine(database)
    try:
        with (
            project.lock("window", busy),
            project.lock("retraining", busy),
            project.writing() as old,
        ):
            with engine.begin() as server, Session(server) as new:
                # Copying the scans takes long, and nobody else is waiting yet.
                server.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                copy_tables(old.connection(), server)
                for part in OURS if folder != project.folder else ():
                    if (project.folder / part).is_dir():
                        shutil.copytree(project.folder / part, folder / part, dirs_exist_ok=True)
                _share_scans(project, new, folder, outcome, report)
            with atomic_write(folder / TEAM) as file:
                file.write(json.dumps({"database": database}).encode())
    except DBAPIError as error:
        raise UserError(f"{database} cannot be used: {str(error.orig).splitlines()[0]}") from error
    finally:
        engine.dispose()
    if folder != project.folder:
        with atomic_write(project.folder / MOVED) as file:
            file.write(os.fsencode(folder))
    (project.folder / DATABASE).unlink()
    for part in OURS if folder != project.folder else ():
        shutil.rmtree(project.folder / part, ignore_errors=True)
    outcome.summary = f"{folder} is now a team's project. Everyone opens that folder."
    return outcome


def _without_password(url: URL) -> str:
    """One that was given is kept on this computer instead."""
    password = url.password or url.query.get("password")
    bare = URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database, url.query
    )
    database = bare.difference_update_query(["password"]).render_as_string()
    if password:
        remember_login(database, url.username or "", str(password))
    return database


def _share_scans(
    project: Project, db: Session, folder: Path, outcome: Outcome, report: Report
) -> None:
    cases = db.scalars(select(Case).order_by(Case.id)).all()
    for index, case in enumerate(cases):
        report(Progress(f"Sharing scan {index + 1} of {len(cases)}", index / len(cases)))
        try:
            if not looks_unchanged(project, case):
                load_scan(project, case)
            link(folder, case, shared_copy(folder, source_of(project, case), case.scan_digest))
        except UnreadableError as error:
            outcome.problems.append(f"case {case.id}: {error}")
    db.flush()
