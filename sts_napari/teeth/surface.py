"""The teeth of a CBCT as a shaded surface, seen from any side.

It is drawn with NumPy, since a second OpenGL canvas is slow on a computer without a graphics card.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask
from sts_napari.teeth.survey import Survey, Tooth

FINEST = 0.22  # mm; finer voxels are skipped, and coarser ones divided


@dataclass(frozen=True)
class Picture:
    codes: Mask
    light: Array  # 0..1
    points: Array  # which of the surface's points each pixel shows; -1 for none


class Surface:
    """Points on the teeth in mm, with their outward directions."""

    def __init__(
        self, mask: Mask, spacing: Sequence[float], teeth: Survey, before: "Surface | None" = None
    ) -> None:
        """Teeth that are as they were `before` are not traced again."""
        self.step = float(np.clip(max(spacing), FINEST, 2 * FINEST))
        self._traced: dict[object, Array] = {}
        parts, codes = [np.zeros((0, 6), np.float32)], [np.zeros(0, np.uint8)]
        for code, tooth in teeth.items():
            inside = mask[tooth.box] == code
            key = repr((tooth.box, spacing)), zlib.crc32(np.packbits(inside).tobytes())
            known = before._traced.get(key) if before else None
            self._traced[key] = self._trace(inside, tooth, spacing) if known is None else known
            parts.append(self._traced[key])
            codes.append(np.full(len(parts[-1]), code, np.uint8))
        self.points, self._normals = np.hsplit(np.vstack(parts), 2)
        self._codes = np.concatenate(codes)

    def picture(self, turn: float, tilt: float) -> Picture:
        """From the front, turned about the upright and then tilted, in radians.

        The teeth's middle is the picture's, and its size is the same from every side.
        """
        if not len(self.points):
            return Picture(np.zeros((1, 1), np.uint8), np.zeros((1, 1)), np.full((1, 1), -1))
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        pixel, reach = 1.1 * self.step, np.linalg.norm(self.points - (low + high) / 2, axis=1).max()
        side = int(2 * reach / pixel) + 3
        (a, b), (c, d) = ((np.cos(angle), np.sin(angle)) for angle in (turn, tilt))
        camera = np.array([[c, -d * a, d * b], [d, c * a, -c * b], [0, b, a]], np.float32)
        normals = np.einsum("ij,kj->ik", self._normals, camera)
        facing = np.flatnonzero(normals[:, 1] < 0.3)
        down, away, across = np.einsum("ij,kj->ki", self.points[facing] - (low + high) / 2, camera)
        rows, columns = (
            ((axis + reach) / pixel).astype(int).clip(0, side - 2) for axis in (down, across)
        )
        # The nearest point wins each pixel, so its depth goes in the high bits of its number.
        keys = ((away + 2 * reach) * 50).astype(np.int64) << 32 | facing
        nearest: Array = np.full(side * side, np.iinfo(np.int64).max)
        np.minimum.at(nearest, rows * side + columns, keys)
        nearest = nearest.reshape(side, side)
        for axis in (0, 1):  # a neighbour fills a hole, but not what is only a little further away
            beside = np.roll(nearest, 1, axis)
            nearest = np.where(beside < nearest - (60 << 32), beside, nearest)
        seen = nearest < np.iinfo(np.int64).max
        points = np.where(seen, nearest & 0xFFFFFFFF, -1)
        light = 0.25 + 0.75 * (normals[points] * [-0.35, -0.9, -0.25]).sum(axis=-1).clip(0, 1)
        return Picture(self._codes[points] * seen, light * seen, points)

    def _trace(self, inside: Array, tooth: Tooth, spacing: Sequence[float]) -> Array:
        places = [
            np.arange(0, side * step, self.step)
            for side, step in zip(inside.shape, spacing, strict=True)
        ]
        picks = [
            (at / step).astype(int).clip(0, side - 1)
            for at, step, side in zip(places, spacing, inside.shape, strict=True)
        ]
        solid = np.pad(inside[np.ix_(*picks)], 3)
        smooth = ndimage.gaussian_filter(
            solid.astype(np.float32), max(1.3, max(spacing) / self.step), truncate=2.5
        )
        points = np.argwhere(solid & ~ndimage.binary_erosion(solid))
        normals = np.stack(
            [smooth[*(points - way).T] - smooth[*(points + way).T] for way in np.eye(3, dtype=int)],
            axis=1,
        )
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-6
        corner = np.multiply([side.start for side in tooth.box], spacing)
        return np.hstack([(points - 3) * self.step + corner, normals]).astype(np.float32)
