"""The link from a case to its scan, which stays where it is."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sts_napari.errors import UnreadableError
from sts_napari.files import atomic_copy
from sts_napari.project.project import Project
from sts_napari.project.schema import Case
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.names import has_ending
from sts_napari.scans.scan import Geometry
from sts_napari.scans.source import Source

COPIES = "shared-scans"


def content_digest(scan: Scan) -> str:
    """The same for the same values in the same place, whatever the files."""
    from sts_napari.scans.orientation import corners  # late: the window starts without nibabel

    place = (corners(scan.geometry).round(2) + 0).tolist() if scan.geometry.affine else None
    digest = hashlib.sha256(repr((scan.array.shape, scan.array.dtype.str, place)).encode())
    digest.update(np.ascontiguousarray(scan.array).data)
    return digest.hexdigest()


def link(folder: Path, case: Case, source: Source) -> None:
    """Point a case at its files, also from the project's folder, so that both can move together."""
    path = source.path.resolve()
    case.scan_path, case.scan_way, case.scan_details = str(path), None, source.details
    with suppress(ValueError):  # on Windows there is no way to another drive
        case.scan_way = Path(os.path.relpath(path, folder)).as_posix()
    case.scan_size, case.scan_modified = stamp_of(source)


def shared_copy(folder: Path, source: Source, digest: str) -> Source:
    """A team's scan must lie in its folder, which is all that every computer can reach."""
    source = replace(source, path=source.path.resolve())
    if source.path.is_relative_to(folder):
        return source
    copy = replace(source, path=folder / COPIES / digest[:16] / source.path.name)
    for original in all_files(source):
        target = copy.path.parent / os.path.relpath(original, source.path.parent)
        atomic_copy(original, target)
    return copy


def all_files(source: Source) -> list[Path]:
    """With the voxels that a header may keep in a file beside it."""
    if has_ending(source.path, ".mhd", ".nhdr") and source.path.is_file():
        from sts_napari.scans.itk import data_file

        return [source.path, data_file(source.path)]
    return source.files


def source_of(project: Project, case: Case) -> Source:
    """A copy of a project uses the scans that were copied with it."""
    near = Path(os.path.normpath(project.folder / (case.scan_way or case.scan_path)))
    source = Source.from_details(near, case.name, case.kind, case.scan_details)
    with suppress(OSError):
        if str(near) == case.scan_path or stamp_of(source)[0] == case.scan_size:
            return source
    return Source.from_details(Path(case.scan_path), case.name, case.kind, case.scan_details)


def looks_unchanged(project: Project, case: Case) -> bool:
    try:
        return stamp_of(source_of(project, case)) == (case.scan_size, case.scan_modified)
    except OSError:
        return False


def load_scan(project: Project, case: Case) -> Scan:
    """Read a case's scan, making sure that it is still the one that its masks belong to."""
    source = source_of(project, case)
    if not source.files[0].is_file():
        raise UnreadableError("its scan has been moved or deleted; add it again from its new place")
    scan = read_scan(source)
    if not looks_unchanged(project, case) and content_digest(scan) != case.scan_digest:
        raise UnreadableError("its scan's file has changed since it was added")
    return scan


def geometry_of(case: Case) -> Geometry:
    stored = case.geometry
    affine = tuple(map(tuple, stored["affine"])) if stored["affine"] else None
    return Geometry(
        tuple(stored["shape"]), tuple(stored["spacing"]), affine, tuple(stored["flipped"])
    )


def stamp_of(source: Source) -> tuple[int, int]:
    """The files' size together, and when the newest was changed."""
    states = [file.stat() for file in source.files]
    return sum(state.st_size for state in states), max(state.st_mtime_ns for state in states)
