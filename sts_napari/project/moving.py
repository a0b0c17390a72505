"""Finding the project of a folder of scans that has been moved or renamed."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select

from sts_napari.errors import UserError
from sts_napari.project.named_values import read_value, write_value
from sts_napari.project.project import Project, is_project
from sts_napari.project.schema import Case
from sts_napari.project.sources import link, source_of, stamp_of
from sts_napari.scans.source import Source

ORIGIN = "origin"


def note_origin(project: Project, scans: Path) -> None:
    with project.writing() as db:
        write_value(db, ORIGIN, str(scans).encode(errors="replace").decode())


def follow_move(scans: Path, folder: Path) -> None:
    """If a project beside `folder` has lost its scans, and they are here, it becomes `folder`."""
    for other in sorted(folder.parent.glob("*")):
        with suppress(UserError, OSError):  # it is open, or damaged
            if is_project(other) and (moved := _found_again(project := Project(other), scans)):
                project.lock("window", "").release()
                other.rename(folder)
                project = Project(folder)
                with project.writing() as db:
                    for case in db.scalars(select(Case)):
                        if case.id in moved:
                            # The old time stays, so that a changed file is noticed.
                            stamp = case.scan_size, case.scan_modified
                            link(project.folder, case, moved[case.id])
                            case.scan_size, case.scan_modified = stamp
                return


def _found_again(project: Project, scans: Path) -> dict[int, Source]:
    """By name and size; empty unless that finds most of what lay in the lost folder."""
    with project.reading() as db:
        origin = read_value(db, ORIGIN)
        if origin is None or Path(origin).exists():
            return {}
        lost = [
            case for case in db.scalars(select(Case)) if Path(case.scan_path).is_relative_to(origin)
        ]
    found = {}
    for case in lost:
        source = replace(
            source_of(project, case), path=scans / Path(case.scan_path).relative_to(origin)
        )
        with suppress(OSError):
            if stamp_of(source)[0] == case.scan_size:
                found[case.id] = source
    return found if 2 * len(found) > len(lost) else {}
