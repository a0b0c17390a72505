"""Where each tooth of a mask is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box, union, within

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


def survey(mask: Mask, at: Box | None = None) -> Survey:
    """`mask` may be the part `at` of a larger one, whose coordinates are then given."""
    teeth = {}
    for code, inner, inside in each_tooth(mask):
        box = within(at, inner) if at else inner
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


def box_of(mask: Mask, teeth: Survey, *codes: int) -> Box:
    """The box round some teeth. Searching a large CBCT for them would stall the window."""
    boxes = [teeth[code].box for code in codes if code in teeth]
    return union(*boxes) if boxes else (slice(0, 0),) * mask.ndim


def each_tooth(mask: Mask) -> Iterator[tuple[int, Box, Array]]:
    """Each code, its box, and its pixels in that box."""
    around = bounding_box(mask)
    boxes = ndimage.find_objects(mask[around], 255) if mask[around].size else ()
    for code, box in enumerate(boxes, 1):
        if box is not None:
            yield code, within(around, box), mask[around][box] == code
