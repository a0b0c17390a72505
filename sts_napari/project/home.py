"""Where projects live when the user just opens a folder, and which were opened last."""

import hashlib
import os
from pathlib import Path

from sts_napari.files import atomic_write
from sts_napari.project.project import DATABASE, TEAM, Project, is_project
from sts_napari.settings import home

REMEMBERED = 12
MOVED = "moved-to"  # in the folder that a project has left


def demo_folder() -> Path:
    return (home() / "demo").resolve()


def projects_folder() -> Path:
    return (home() / "projects").resolve()


def project_folder_for(path: Path) -> Path:
    """The project at `path`, or the one that belongs to the scans there.

    It is kept apart from the scans, whose folder may be read-only, shared or synchronised.
    """
    path = path.resolve()
    if is_project(path):
        return path
    if path.name in (DATABASE, TEAM):
        return path.parent
    key = hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:8]
    own = projects_folder() / f"{path.name[:40]}-{key}"
    moved = next((file for file in (path / MOVED, own / MOVED) if file.is_file()), None)
    return Path(os.fsdecode(moved.read_bytes())) if moved else own


def existing_project(path: Path) -> Project:
    folder = project_folder_for(path)
    return Project(folder if is_project(folder) else path)


def recent() -> list[Path]:
    """What the user opened, newest first, as long as its project is still there."""
    file = home() / "recent"
    paths = (
        [Path(os.fsdecode(line)) for line in file.read_bytes().splitlines()]
        if file.exists()
        else []
    )
    return [path for path in paths if is_project(project_folder_for(path))]


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path.resolve(), *recent()]))[:REMEMBERED]
    with atomic_write(home() / "recent") as file:
        file.write(b"\n".join(map(os.fsencode, paths)))
