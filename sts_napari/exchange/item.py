"""What an export's writers are given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box, within
from sts_napari.scans import Scan
from sts_napari.scans.scan import Geometry
from sts_napari.scans.source import Source


@dataclass(frozen=True)
class Item:
    """One case. Arrays are in the standard orientation."""

    name: str
    mask: Mask
    geometry: Geometry
    source: Source
    image: Callable[[], Scan]  # with its margins blanked, if that was asked for


def each_tooth(mask: Mask) -> Iterator[tuple[int, Box, Array]]:
    """Each code, its box, and its pixels in that box."""
    around = bounding_box(mask)
    for code, box in enumerate(ndimage.find_objects(mask[around]) if mask[around].size else (), 1):
        if box is not None:
            yield code, within(around, box), mask[around][box] == code
