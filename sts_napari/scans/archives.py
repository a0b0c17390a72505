"""Reading files alike from a folder and from a zip."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sts_napari.errors import UnreadableError

MOST_MEMBERS, MOST_BYTES, LARGEST_MEMBER = 50_000, 20 * 10**9, 3 * 10**9
Opener = Callable[[str], IO[bytes]]


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


@contextmanager
def opened(path: Path) -> Iterator[Opener]:
    """Opens the members of a folder or a zip by name. A plain file is its own member, ""."""
    if path.is_file() and path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            yield archive.open
    else:
        yield lambda member: (path / member).open("rb")


def members_of(path: Path) -> list[str]:
    """A zip's files. Its limits are checked from its table of contents, before any is unpacked."""
    with zipfile.ZipFile(path) as archive:
        files = [info for info in archive.infolist() if not info.is_dir()]
    sizes = [info.file_size for info in files]
    if (
        len(files) > MOST_MEMBERS
        or sum(sizes) > MOST_BYTES
        or max(sizes, default=0) > LARGEST_MEMBER
    ):
        raise UnreadableError(
            f"it is over the limit for a zip: {MOST_MEMBERS:,} files and {MOST_BYTES // 10**9} GB "
            f"unpacked, with no file over {LARGEST_MEMBER // 10**9} GB"
        )
    if any(info.flag_bits & 1 for info in files):
        raise UnreadableError("it has a password; unzip it first")
    names = dict.fromkeys(info.filename for info in files)
    return [
        name
        for name in names
        if not any(is_hidden(part) for part in name.split("/") if part != ".")
    ]


def is_dicom(file: IO[bytes]) -> bool:
    """By its mark, or by the first tag of an old file that has none."""
    start = file.read(132)
    first_tag = (
        start[:2] in (b"\x02\x00", b"\x08\x00") and start[2:4] < b"\x20" and start[3:4] == b"\0"
    )
    return start[128:] == b"DICM" or (first_tag and len(start) == 132)


def holds_dicom(path: Path) -> bool:
    if not path.is_file():  # opening a pipe would wait for ever
        return False
    try:
        with path.open("rb") as file:
            return is_dicom(file)
    except OSError:
        return False
