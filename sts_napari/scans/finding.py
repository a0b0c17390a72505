"""Finding the scans in a folder, and the mask that goes with each."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.scans.names import case_key, is_named_as_mask, kind_of

# A folder such as "no_label" or "with masks" holds scans.
MASK_FOLDER = re.compile(
    r"(?!(.*[ _-])?(no|un|with|without)[ _-])(.*[ _-])?"
    r"(masks?|labels?(tr|ts)?|gts?|segs?|segmentations?|infers)",
    re.I,
)
SCAN_FOLDER = re.compile(r"(.*[ _-])?(images?(tr|ts)?|imgs?|scans?)", re.I)
UNSUPPORTED = (".dcm", ".nrrd", ".mha", ".mhd", ".gif", ".webp", ".heic")


@dataclass(frozen=True)
class Pair:
    scan: Path
    mask: Path | None = None


@dataclass
class Found:
    pairs: list[Pair] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def image_files(folder: Path) -> list[Path]:
    """Every file below `folder` in a format that we read."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    return [path for path in _walk(folder, []) if kind_of(path)]


def find_scans(source: Path) -> Found:
    """The scans in a folder, or one file. A mask has its scan's name, and either lies in a folder
    such as `mask` or `label`, or has an ending such as `_mask`."""
    if not source.is_dir():
        return Found([Pair(source)])
    found = Found()
    scans: dict[object, list[Path]] = defaultdict(list)
    masks: dict[object, list[Path]] = defaultdict(list)
    others: list[Path] = []
    for path in _walk(source, found.problems):
        if kind_of(path) is None:
            others += [path] if path.suffix.lower() in UNSUPPORTED else []
        elif is_named_as_mask(path) or _in_mask_folder(path, source):
            masks[kind_of(path), case_key(path)].append(path)
        else:
            scans[kind_of(path), case_key(path)].append(path)
    renderings: set[Path] = set()
    for key, namesakes in scans.items():
        beside = {mask.parent.parent for mask in masks.get(key, [])}
        scans[key] = _without_renderings(namesakes, beside)
        renderings |= {path.parent for path in namesakes if path not in scans[key]}
    for folder in sorted(renderings):
        found.notes.append(
            f"{folder}: pictures named like the scans in the image folder beside it were left out"
        )

    claims: dict[Path, list[Path]] = defaultdict(list)
    for mask in (mask for group in masks.values() for mask in group):
        owners = _nearest(mask, scans.get((kind_of(mask), case_key(mask)), []))
        if len(owners) == 1:
            claims[owners[0]].append(mask)
        else:
            found.problems.append(
                f"{mask}: it is a mask, and {len(owners) or 'no'} scans have its name"
            )
    for scan in sorted((scan for group in scans.values() for scan in group), key=_natural):
        if len(claims[scan]) > 1:
            names = ", ".join(str(mask.relative_to(source)) for mask in claims[scan])
            found.problems.append(f"{scan}: it has several masks ({names}), so none was taken")
        found.pairs.append(Pair(scan, claims[scan][0] if len(claims[scan]) == 1 else None))
    for folder in sorted({path.parent for path in others}):
        first, *rest = (path for path in others if path.parent == folder)
        more = f" and {len(rest)} more" if rest else ""
        found.problems.append(f"{first}{more}: only PNG, JPEG, TIFF, BMP and NIfTI can be read")
    return found


def _walk(source: Path, problems: list[str]) -> list[Path]:
    """All files but the hidden ones."""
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
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
        paths += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(paths, key=_natural)


def _in_mask_folder(path: Path, source: Path) -> bool:
    """The innermost folder whose name says what it holds decides."""
    for name in reversed(path.relative_to(source).parts[:-1]):
        if MASK_FOLDER.fullmatch(name) or SCAN_FOLDER.fullmatch(name):
            return MASK_FOLDER.fullmatch(name) is not None
    return False


def _without_renderings(namesakes: list[Path], masks: set[Path]) -> list[Path]:
    """Beside `image` and `mask`, data sets keep overlays and other renderings under equal names."""
    data_sets = {
        path.parent.parent for path in namesakes if SCAN_FOLDER.fullmatch(path.parent.name)
    }
    return [
        path
        for path in namesakes
        if SCAN_FOLDER.fullmatch(path.parent.name) or path.parent.parent not in data_sets & masks
    ]


def _nearest(mask: Path, scans: list[Path]) -> list[Path]:
    """Of equally named scans, those whose folders have most in common with the mask's."""

    def closeness(scan: Path) -> tuple[int, int]:
        shared = len(Path(os.path.commonpath([mask, scan])).parts)
        return shared, len(set(mask.parts[shared:-1]) & set(scan.parts[shared:-1]))

    best = max(map(closeness, scans), default=None)
    nearest = [scan for scan in scans if closeness(scan) == best]
    return [scan for scan in nearest if SCAN_FOLDER.fullmatch(scan.parent.name)] or nearest


def _natural(path: Path) -> list[object]:
    return [
        int(part) if index % 2 else part
        for index, part in enumerate(re.split(r"([0-9]+)", str(path)))
    ]
