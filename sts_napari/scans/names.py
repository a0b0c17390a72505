"""What a file's name says about it."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from sts_napari.kinds import Kind

SUFFIXES = {
    Kind.PXI: (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"),
    Kind.CBCT: (".nii.gz", ".nii"),
}
MASK_SUFFIX = {Kind.PXI: ".png", Kind.CBCT: ".nii.gz"}
MASK_ENDING = re.compile(r"[ _.-](mask|label|seg|gt)$", re.IGNORECASE)


def kind_of(path: Path) -> Kind | None:
    name = path.name.lower()
    return next((kind for kind, suffixes in SUFFIXES.items() if name.endswith(suffixes)), None)


def name_of(path: Path) -> str:
    """The file's name without its format's ending; other dots stay."""
    return path.name[: -len(".nii.gz")] if path.name.lower().endswith(".nii.gz") else path.stem


def is_named_as_mask(path: Path) -> bool:
    return MASK_ENDING.search(name_of(path)) is not None


def case_key(path: Path) -> str:
    """What a scan's name and its mask's name have in common."""
    return unicodedata.normalize("NFC", MASK_ENDING.sub("", name_of(path))).casefold()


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
