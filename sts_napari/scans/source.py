"""Where a scan lies, and what the user has said about it."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from sts_napari.errors import UnreadableError, UserError
from sts_napari.kinds import Kind

AXES = "LR", "AP", "SI"


class Form(StrEnum):
    PICTURE = "picture"
    VOLUME = "volume"  # NIfTI, NRRD or MHA
    DICOM = "dicom"
    STACK = "stack"  # slices as pictures, or as the pages of one
    LABELME = "labelme"  # a picture inside its annotation


@dataclass(frozen=True)
class Given:
    """Stands in for what a volume's files do not say, and never overrides what they do.

    Both follow the stored axes; for slices that is along a row, down a column, and to the next
    slice. `orientation` names where each runs to in the patient, as in "LPS".
    """

    spacing: tuple[float, ...] | None = None  # mm
    orientation: str | None = None

    def __post_init__(self) -> None:
        sides, letters = self.spacing or (1, 1, 1), self.orientation or "LPS"
        if len(sides) != 3 or not all(math.isfinite(side) and side > 0 for side in sides):
            raise UserError("A voxel's size is one or three positive numbers, in mm.")
        if len(letters) != 3 or any(sum(map(letters.count, axis)) != 1 for axis in AXES):
            raise UserError("An orientation has one of L and R, one of A and P, one of S and I.")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Given":
        return cls(stored["spacing"] and tuple(stored["spacing"]), stored["orientation"])


NOTHING_GIVEN = Given()


class IncompleteError(UnreadableError):
    """A volume that can be read once the user has said what its files leave out."""

    def __init__(self, cause: str, *, spacing: bool, orientation: bool) -> None:
        options = " and ".join(["--spacing"] * spacing + ["--orientation"] * orientation)
        super().__init__(f"{cause}; say it with {options}")
        self.cause, self.spacing, self.orientation = cause, spacing, orientation


@dataclass(frozen=True)
class Source:
    """One scan: a file, or the `members` of a folder or a zip."""

    path: Path
    name: str
    kind: Kind
    form: Form
    members: tuple[str, ...] = ()
    given: Given = NOTHING_GIVEN

    def __str__(self) -> str:
        shared = self.members and self.name not in (self.path.name, self.path.stem)
        return f"{self.path} ({self.name})" if shared else str(self.path)

    @property
    def files(self) -> list[Path]:
        in_folder = self.members and not self.path.is_file()
        return [self.path / member for member in self.members] if in_folder else [self.path]

    @property
    def details(self) -> dict[str, Any]:
        """What is stored beside the path."""
        return {"form": self.form, "members": self.members, "given": asdict(self.given)}

    @classmethod
    def from_details(cls, path: Path, name: str, kind: Kind, stored: dict[str, Any]) -> "Source":
        given = Given.from_json(stored["given"])
        return cls(path, name, kind, Form(stored["form"]), tuple(stored["members"]), given)


@dataclass(frozen=True)
class MaskFile:
    path: Path
    image_id: int | str | None = None  # in a COCO file
    names: Path | None = None  # an nnU-Net's dataset.json, which says what the values mean

    def __str__(self) -> str:
        return str(self.path) + ("" if self.image_id is None else f" (image {self.image_id})")
