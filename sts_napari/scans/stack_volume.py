"""Reading a CBCT that is saved as one picture a slice, or as the pages of a TIFF."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from PIL import Image, ImageSequence

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.scans import raster
from sts_napari.scans.orientation import to_stored
from sts_napari.scans.scan import Geometry
from sts_napari.scans.source import Source
from sts_napari.scans.stacks import number_in
from sts_napari.scans.volumes import Volume


def open_volume(source: Source) -> Volume:
    for before, after in pairwise(source.members):
        if (step := number_in(after) - number_in(before)) != 1:
            problem = "have the same number" if step == 0 else "have slices missing between them"
            raise UnreadableError(f"its slices {before} and {after} {problem}")
    with Image.open(source.files[0], formats=raster.FORMATS) as first:
        shape = (*first.size, len(source.members) or getattr(first, "n_frames", 1))

    def voxels(geometry: Geometry) -> Array:
        stored = None
        for index, (name, plane) in enumerate(_planes(source, shape[:2])):
            stored = (
                to_stored(np.empty(geometry.shape, plane.dtype), geometry)
                if stored is None
                else stored
            )
            if plane.dtype != stored.dtype:
                raise UnreadableError(f"its slice {name} has another depth than the first")
            stored[..., index] = plane.T
        return np.asarray(stored)

    return Volume(shape, np.eye(4), False, False, voxels, "it is a stack of slices, which")


def _planes(source: Source, size: tuple[int, ...]) -> Iterator[tuple[str, Array]]:
    for file in source.files:
        with Image.open(file, formats=raster.FORMATS) as image:
            for number, page in enumerate(
                [image] if source.members else ImageSequence.Iterator(image), 1
            ):
                name = file.name if source.members else str(number)
                if page.size != size:
                    raise UnreadableError(f"its slice {name} has another size than the first")
                yield name, raster.grey(page)
