"""Masks as immutable files, named by their content."""

import base64
import hashlib
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from sts_napari.arrays import Array, Box, Mask, bounding_box
from sts_napari.errors import UserError
from sts_napari.files import atomic_write


@dataclass(frozen=True)
class Packed:
    """A copy of the part of a mask that holds teeth; on a CBCT that is a tenth of the whole."""

    shape: tuple[int, ...]
    corner: tuple[int, ...]
    inside: Mask

    @classmethod
    def of(cls, mask: Mask) -> "Packed":
        box = bounding_box(mask)
        return cls(mask.shape, tuple(side.start for side in box), mask[box].copy())

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.shape, self.corner, self.inside.shape)).encode())
        digest.update(np.ascontiguousarray(self.inside).data)
        return digest.hexdigest()[:32]

    def unpack(self) -> Mask:
        mask = np.zeros(self.shape, np.uint8)
        mask[self.box] = self.inside
        return mask

    @property
    def box(self) -> Box:
        sides = zip(self.corner, self.inside.shape, strict=True)
        return tuple(slice(start, start + size) for start, size in sides)

    def to_json(self) -> dict[str, Any]:
        """For the line between the window and a worker."""
        data = base64.b64encode(isal_zlib.compress(self.inside.tobytes(), 1)).decode()
        return {"shape": self.shape, "corner": self.corner, "size": self.inside.shape, "data": data}

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Packed":
        inside = np.frombuffer(isal_zlib.decompress(base64.b64decode(sent["data"])), np.uint8)
        return cls(tuple(sent["shape"]), tuple(sent["corner"]), inside.reshape(sent["size"]))


def write_packed(path: Path, mask: Packed, **extras: Array) -> None:
    """Write a NumPy .npz. np.savez_compressed would do, but its level cannot be lowered."""
    arrays: dict[str, Any] = {
        "shape": mask.shape,
        "corner": mask.corner,
        "inside": mask.inside,
        **extras,
    }
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_packed(path: Path) -> tuple[Packed, dict[str, Array]]:
    """The mask, and the extras that were written with it."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        shape, corner = (tuple(arrays.pop(name).tolist()) for name in ("shape", "corner"))
        return Packed(shape, corner, arrays.pop("inside")), arrays
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"The project's file {path} is missing or damaged.") from error


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
