"""What an export's writers are given."""

from collections.abc import Callable
from dataclasses import dataclass

from sts_napari.arrays import Mask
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
