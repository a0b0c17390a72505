"""Listing the files below a folder."""

import os
from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.scans.archives import is_hidden
from sts_napari.scans.names import EXPORT_FOLDER, kind_of, natural


def walk(source: Path, problems: list[str]) -> list[Path]:
    """All but the hidden ones, and those that the window has exported."""
    paths: list[Path] = []
    seen: set[str] = set()

    def refused(error: OSError) -> None:
        problems.append(f"{error.filename}: the folder cannot be read ({error.strerror})")

    for folder, inner, names in os.walk(source, onerror=refused, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(n for n in inner if not (is_hidden(n) or n.startswith(EXPORT_FOLDER)))
        paths += [Path(folder, name) for name in names if not is_hidden(name)]
    return sorted(paths, key=natural)


def image_files(folder: Path) -> list[Path]:
    """Every picture and every volume of one file below `folder`."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    return [path for path in walk(folder, []) if kind_of(path)]
