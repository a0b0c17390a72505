"""Teeth as a few points of their outlines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from sts_napari.arrays import Array, Mask

POINTS = 48
SURFACE_POINTS = 200


@dataclass(frozen=True)
class Outline:
    # On a panoramic (POINTS, 2), evenly spaced; in a CBCT (n, 3), strewn over the surface.
    points: Array
    area: float  # in a CBCT, the volume

    def mirrored(self, width: float) -> "Outline":
        points = self.points.astype(float)
        points[:, -1] = width - points[:, -1]
        return Outline(points, self.area)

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


@dataclass(frozen=True)
class Piece:
    """An outline and the permanent teeth in it: none, one, or several that a draft merged."""

    outline: Outline
    codes: tuple[int, ...]

    @property
    def centre(self) -> Array:
        points = self.outline.points
        centre: Array = (points.min(axis=0) + points.max(axis=0)) / 2
        return centre

    def moved(self, scale: Array | list[float], to: Array, codes: tuple[int, ...]) -> "Piece":
        points = (self.outline.points - self.centre) * scale + to
        return Piece(Outline(points, self.outline.area * float(np.prod(scale))), codes)


def outlines_of(mask: Mask) -> dict[int, Outline]:
    """The outline of each tooth's largest piece."""
    outlines = {}
    for code, box in enumerate(ndimage.find_objects(mask), 1):
        if box is not None:
            contour = max(find_contours(np.pad(mask[box] == code, 1), 0.5), key=len)
            outlines[code] = Outline.of_polygon(contour + [side.start - 1 for side in box])
    return outlines


def surfaces_of(
    mask: Mask, spacing: Sequence[float], count: int = SURFACE_POINTS
) -> dict[int, Outline]:
    """The same for a CBCT, in mm."""
    surfaces = {}
    for code, box in enumerate(ndimage.find_objects(mask), 1):
        if box is not None:
            inside = mask[box] == code
            points = np.argwhere(inside & ~ndimage.binary_erosion(inside))
            # Steps of the golden ratio spread evenly, and never fall in with the rows.
            chosen = points[(np.arange(count) * 0.6180339887 % 1 * len(points)).astype(int)]
            volume = float(inside.sum() * np.prod(spacing))
            surfaces[code] = Outline((chosen + [side.start for side in box]) * spacing, volume)
    return surfaces
