"""Where each tooth of a mask is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box, within

ISLAND = 0.03  # a piece below this share of a usual tooth's size is a crumb
SAMPLED = 20_000  # pixels of a tooth's box that are looked at to find its middle


@dataclass(frozen=True)
class Tooth:
    box: Box
    size: int  # pixels
    centre: tuple[int, ...]  # the pixel of the tooth that is nearest to its centroid

    @property
    def width(self) -> int:
        return int(self.box[-1].stop - self.box[-1].start)


Survey = dict[int, Tooth]


def survey(mask: Mask) -> Survey:
    outer = bounding_box(mask)
    teeth = {}
    for code, inner in enumerate(
        ndimage.find_objects(mask[outer], 255) if mask[outer].size else [], 1
    ):
        if inner is not None:
            box = within(outer, inner)
            inside = mask[box] == code
            size = int(np.count_nonzero(inside))
            step = max(int((size / SAMPLED) ** (1 / mask.ndim)), 1)
            points = np.argwhere(inside[(slice(None, None, step),) * mask.ndim]) * step
            points = points if len(points) else np.argwhere(inside)
            if not len(points):  # the window surveys a mask while it is being edited
                continue
            middle = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]
            centre = middle + [side.start for side in box]
            teeth[code] = Tooth(box, size, tuple(centre.tolist()))
    return teeth


def usual_size(teeth: Survey) -> int:
    """Weighted by size, so that a spray of islands does not make islands the usual thing."""
    sizes = np.sort([0, *(tooth.size for tooth in teeth.values())])
    return int(sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)])


def box_of(mask: Mask, *codes: int) -> Box:
    """The box round some teeth, as the mask is now."""
    outer = bounding_box(mask)
    found = np.zeros(mask[outer].shape, bool)
    for code in codes:
        found |= mask[outer] == code
    return within(outer, bounding_box(found))


def each_tooth(mask: Mask) -> Iterator[tuple[int, Box, Array]]:
    """Each code, its box, and its pixels in that box."""
    around = bounding_box(mask)
    for code, box in enumerate(ndimage.find_objects(mask[around]) if mask[around].size else (), 1):
        if box is not None:
            yield code, within(around, box), mask[around][box] == code
