"""A scan in memory."""

import math
from dataclasses import dataclass, field

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind

MOST_ELEMENTS = {Kind.PXI: 64_000_000, Kind.CBCT: 1_300_000_000}
SHORTEST_SIDE = {Kind.PXI: 16, Kind.CBCT: 2}


@dataclass(frozen=True)
class Geometry:
    """A file's grid, which is all that is needed to write a mask that lies on it.

    `shape` and `spacing` are in the standard orientation: a panoramic is (down, right) as it is
    shown, in pixels; a CBCT is (inferior, posterior, patient's left), in millimetres. So in both
    the first axis runs down the patient and the last runs to the patient's left.
    """

    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    # A CBCT's stored voxel indices to RAS millimetres; None for a panoramic.
    affine: tuple[tuple[float, ...], ...] | None = None
    flipped: tuple[int, ...] = ()  # the axes that a DICOM panoramic stores the other way round

    @property
    def kind(self) -> Kind:
        return Kind.PXI if len(self.shape) == 2 else Kind.CBCT


@dataclass(frozen=True)
class Scan:
    """Grey values in the standard orientation (see `Geometry`), in the file's own units."""

    array: Array
    geometry: Geometry
    note: str = ""
    patient: str = field(default="", repr=False)  # a header's ID, which must never be stored

    @property
    def kind(self) -> Kind:
        return self.geometry.kind


def check_size(shape: tuple[int, ...], kind: Kind) -> None:
    """Refuse a size from the header, before memory is spent on it."""
    if math.prod(shape) > MOST_ELEMENTS[kind]:
        raise UnreadableError(f"it is {size_in_words(shape)}, {limit_in_words(kind)}")
    if min(shape) < SHORTEST_SIDE[kind]:
        raise UnreadableError(f"it is {size_in_words(shape)}, too small for a {kind.words} scan")


def limit_in_words(kind: Kind) -> str:
    return (
        f"over the limit of {MOST_ELEMENTS[kind] // 10**6} million values for a {kind.words} scan"
    )


def size_in_words(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))
