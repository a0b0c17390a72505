"""A panoramic's teeth as outlines."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from sts_napari.arrays import Array, Mask

POINTS = 48


@dataclass(frozen=True)
class Outline:
    points: Array  # (POINTS, 2) as (row, column), evenly spaced
    area: float

    @classmethod
    def of_polygon(cls, corners: Array) -> "Outline":
        """Its points run the same way round, whichever way the corners did."""
        closed = np.vstack([corners, corners[:1]])
        area = float((closed[:-1, 0] * closed[1:, 1] - closed[1:, 0] * closed[:-1, 1]).sum()) / 2
        closed = closed if area >= 0 else closed[::-1]
        way = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1))])
        steps = np.linspace(0, way[-1], POINTS, endpoint=False)
        return cls(
            np.stack([np.interp(steps, way, axis) for axis in closed.T], axis=1),
            max(abs(area), 1e-3),
        )


def outlines_of(mask: Mask) -> dict[int, Outline]:
    """The outline of each tooth's largest piece."""
    outlines = {}
    for code, box in enumerate(ndimage.find_objects(mask), 1):
        if box is not None:
            contour = max(find_contours(np.pad(mask[box] == code, 1), 0.5), key=len)
            outlines[code] = Outline.of_polygon(contour + [side.start - 1 for side in box])
    return outlines
