"""Finding the scans among DICOM files, in folders or in a zip."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.progress import counted
from sts_napari.scans.archives import holds_dicom, is_dicom, is_hidden, members_of, opened
from sts_napari.scans.causes import causes
from sts_napari.scans.dicom.headers import Header, read_header
from sts_napari.scans.dicom.series import Sorted, folder_of, is_slice, sort_files
from sts_napari.scans.found import Found
from sts_napari.scans.names import kind_of, looks_like_a_panoramic, name_of
from sts_napari.scans.source import Form, Source


def in_folders(
    files: list[Path], named: Collection[Path], known: Collection[Source], found: Found
) -> list[Source]:
    """One `named` slice brings the rest of its series."""
    headers, sources = _unknown(files, known, found)
    asked = {file.as_posix() for file in files}
    beside = {Path(folder_of(h)) for h in headers if is_slice(h) and Path(h.member) in named}
    siblings = (
        path.as_posix()
        for folder in beside
        for path in sorted(folder.iterdir())
        if path.as_posix() not in asked and not is_hidden(path.name) and holds_dicom(path)
    )
    result = sort_files(headers + _read(Path(), siblings, Found()))
    result.volumes = [series for series in result.volumes if any(h.member in asked for h in series)]
    for group in (result.radiographs, result.lone_slices, result.others):
        group[:] = [header for header in group if header.member in asked]

    firsts = (source.files[0].as_posix() for source in sources if source.kind is Kind.CBCT)
    scanned = {
        h.patient for h in [*_read(Path(), firsts, Found()), *(s[0] for s in result.volumes)]
    }

    def comes_with_a_volume(header: Header) -> bool:
        theirs = header.patient in scanned or (bool(scanned) and not header.patient)
        return theirs and Path(header.member) not in named

    for header in _radiographs(Path(), result, comes_with_a_volume, found):
        sources.append(_file(header, Kind.PXI))
    for series in result.volumes:
        folder = Path(_common_folder(series))
        members = tuple(Path(header.member).relative_to(folder).as_posix() for header in series)
        several = Source(
            folder, _numbered(folder.resolve().name, series, result), Kind.CBCT, Form.DICOM, members
        )
        sources.append(several if len(series) > 1 else _file(series[0], Kind.CBCT))
    return sources


def _file(header: Header, kind: Kind) -> Source:
    return Source(Path(header.member), name_of(Path(header.member)), kind, Form.DICOM)


def _unknown(
    files: list[Path], known: Collection[Source], found: Found
) -> tuple[list[Header], list[Source]]:
    """The headers that have to be read, and the `known` scans, whose headers need not be. A series
    is read again if it has lost a file, or if more slices have come beside it."""
    owners = {file: scan for scan in known if scan.form is Form.DICOM for file in scan.files}
    headers = _read(Path(), (file.as_posix() for file in files if file not in owners), found)
    grown = {Path(folder_of(header)) for header in headers if is_slice(header)}
    kept = {
        scan.files[0]: scan
        for scan in {id(owners[file]): owners[file] for file in files if file in owners}.values()
        if scan.kind is Kind.PXI or all(f.parent not in grown and f.is_file() for f in scan.files)
    }
    settled = {file for scan in kept.values() for file in scan.files}
    again = (file.as_posix() for file in files if file in owners and file not in settled)
    return headers + _read(Path(), again, found), [*kept.values()]


def in_zip(path: Path, found: Found) -> list[Source]:
    with causes(path), opened(path) as open_member:
        names, dicom = members_of(path), []
        for name in names:
            with open_member(name) as file:
                dicom += [name] if is_dicom(file) else []
    if not dicom and any(kind_of(Path(name)) for name in names):
        raise UnreadableError("only DICOM is read from inside a zip; unzip it first")
    result, sources = sort_files(_read(path, dicom, found)), []
    folders = {_common_folder(series) for series in result.volumes}
    for series in result.volumes:
        inner = Path(_common_folder(series)).name
        name = name_of(path) if len(folders) == 1 or not inner else f"{name_of(path)} {inner}"
        members = tuple(header.member for header in series)
        sources.append(
            Source(path, _numbered(name, series, result), Kind.CBCT, Form.DICOM, members)
        )
    radiographs = _radiographs(path, result, lambda _: bool(result.volumes), found)
    for header in radiographs:
        alone = len(radiographs) == 1 and not result.volumes
        name = name_of(path) if alone else f"{name_of(path)} {name_of(Path(header.member))}"
        sources.append(Source(path, name, Kind.PXI, Form.DICOM, (header.member,)))
    return sources


def _read(root: Path, members: Iterable[str], found: Found) -> list[Header]:
    headers = []
    with opened(root) as open_member:
        for member in members:
            try:
                with causes(root), open_member(member) as file:
                    if posixpath.basename(member).upper() != "DICOMDIR":
                        headers.append(read_header(file, member))
            except UnreadableError as error:
                found.problems.append(f"{root / member}: {error}")
    return headers


def _radiographs(
    root: Path, result: Sorted, beside_a_volume: Callable[[Header], bool], found: Found
) -> list[Header]:
    """What comes with a CBCT is mostly scouts and screenshots. Tells of all that is left out."""
    kept: list[Header] = []
    left_out = [*result.others]
    for header in result.radiographs:
        wide = looks_like_a_panoramic(header.size[::-1])
        wanted = header.modality == "PX" or wide or not beside_a_volume(header)
        (kept if wanted else left_out).append(header)
    for header in result.lone_slices:
        if beside_a_volume(header):
            left_out.append(header)
        else:
            found.problems.append(
                f"{root / header.member}: it is one slice of a CT, without the others"
            )
    for folder, count in Counter(map(folder_of, left_out)).items():
        files = counted(count, "DICOM file")
        found.notes.append(f"{root / folder}: left out {files}, being scouts, reports or no X-rays")
    return kept


def _common_folder(series: list[Header]) -> str:
    return posixpath.commonpath({folder_of(header) for header in series}) or "."


def _numbered(name: str, series: list[Header], result: Sorted) -> str:
    """Series that share a folder are told apart by their numbers."""
    folder = _common_folder(series)
    sharing = [other for other in result.volumes if _common_folder(other) == folder]
    number = series[0].series_number or sharing.index(series) + 1
    return f"{name} series {number}" if len(sharing) > 1 else name
