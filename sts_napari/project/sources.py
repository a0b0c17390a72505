"""The link from a case to its scan, which stays where it is."""

from pathlib import Path

from sts_napari.errors import UnreadableError
from sts_napari.project.project import Project
from sts_napari.project.schema import Case
from sts_napari.project.store import file_digest
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.scan import Geometry


def link(project: Project, case: Case, path: Path) -> None:
    """Point a case at a file. One inside the project is kept relative, so that both can move."""
    path, status = path.resolve(), path.stat()
    inside = path.is_relative_to(project.folder)
    case.scan_path = path.relative_to(project.folder).as_posix() if inside else str(path)
    case.scan_size, case.scan_modified = status.st_size, status.st_mtime_ns


def scan_path(project: Project, case: Case) -> Path:
    return project.folder / case.scan_path


def looks_unchanged(project: Project, case: Case) -> bool:
    try:
        status = scan_path(project, case).stat()
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (case.scan_size, case.scan_modified)


def load_scan(project: Project, case: Case) -> Scan:
    """Read a case's scan, making sure that it is still the one that its masks belong to."""
    path = scan_path(project, case)
    if not path.is_file():
        raise UnreadableError("its scan has been moved or deleted; add it again from its new place")
    scan = read_scan(path)
    if not looks_unchanged(project, case) and file_digest(path) != case.scan_digest:
        raise UnreadableError("its scan's file has changed since it was added")
    return scan


def geometry_of(case: Case) -> Geometry:
    stored = case.geometry
    affine = tuple(map(tuple, stored["affine"])) if stored["affine"] else None
    return Geometry(tuple(stored["shape"]), tuple(stored["spacing"]), affine)
