"""What a file's name says about it."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from sts_napari.kinds import Kind

NIFTI = ".nii.gz", ".nii"
SUFFIXES = {
    Kind.PXI: (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"),
    Kind.CBCT: (*NIFTI, ".seg.nrrd", ".nrrd", ".nhdr", ".mha", ".mhd"),
}
DICOM = ".dcm", ".dicom", ".ima", ".dic"
ENDINGS = (*SUFFIXES[Kind.PXI], *SUFFIXES[Kind.CBCT], *DICOM, ".zip", ".json")
MASK_SUFFIX = {Kind.PXI: ".png", Kind.CBCT: ".nii.gz"}
MASK_ENDING = re.compile(r"[ _.-](mask|label|seg|segmentation|gt)$", re.IGNORECASE)
# What devices call the folders of an export, which says nothing about whose it is.
GENERIC = re.compile(
    r"dicom\w*|dcm|images?|data|ct|cbct|slices|files"
    r"|(pa|pt|st|se|sr|s|series|study)[ _-]?\d*|[\d.]{20,}",
    re.IGNORECASE,
)
EXPORT_FOLDER = "sts-napari export"
READABLE = "PNG, JPEG, TIFF, BMP, DICOM, NIfTI, NRRD and MHA"


def has_ending(path: Path, *endings: str) -> bool:
    return path.name.lower().endswith(endings)


def kind_of(path: Path) -> Kind | None:
    return next((kind for kind, endings in SUFFIXES.items() if has_ending(path, *endings)), None)


def name_of(path: Path) -> str:
    """The file's name without its format's ending; other dots stay."""
    ending = next((ending for ending in ENDINGS if has_ending(path, ending)), "")
    return path.name[: len(path.name) - len(ending)] or path.name


def is_named_as_mask(path: Path) -> bool:
    return has_ending(path, ".seg.nrrd") or MASK_ENDING.search(name_of(path)) is not None


def case_key(name: str) -> str:
    """What a scan's name and its mask's name have in common."""
    return unicodedata.normalize("NFC", MASK_ENDING.sub("", name)).casefold()


def looks_like_a_panoramic(size: tuple[int, ...]) -> bool:
    """By its width and height, among the icons, scouts and screenshots that come with a CBCT."""
    return size[0] >= 640 and 1.8 <= size[0] / size[1] <= 3.2


def natural(path: Path) -> list[object]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def distinct(names: Iterable[str]) -> list[str]:
    """Make names differ, on file systems that ignore case too, by numbering the repeats."""
    wanted = list(names)
    reserved, used, result = {name.casefold() for name in wanted}, set(), []
    for name in wanted:
        candidate, number = name, 1
        while candidate.casefold() in used or (number > 1 and candidate.casefold() in reserved):
            number += 1
            candidate = f"{name}-{number}"
        used.add(candidate.casefold())
        result.append(candidate)
    return result
