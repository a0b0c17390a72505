"""The dental arch of a CBCT, seen from above. Points are (back, patient's left) in mm."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from scipy import ndimage

from sts_napari.arrays import Array

STEP = 0.3
BEYOND = 14.0  # past the last tooth, where a missed one would be
STRAIGHT = 9.0  # teeth within a band this wide are one stretch of the arch, not a horseshoe


@dataclass(frozen=True)
class Arch:
    points: Array  # `STEP` apart, from the patient's right to the left

    @classmethod
    def through(cls, teeth: Array) -> "Arch":
        """A smooth curve among the teeth's centres, of which there must be at least one."""
        middle = teeth.mean(axis=0)
        _, _, (long, short) = np.linalg.svd(teeth - middle)
        if np.ptp(teeth @ long) < 4:
            return cls(_extended(middle + np.array([[0, -1], [0, 1]])))
        if np.ptp(teeth @ short) < STRAIGHT:
            order, degree = teeth @ long, 1 + (len(teeth) > 5)
        else:
            back, across = teeth[:, 0].max() + 10, (teeth[:, 1].min() + teeth[:, 1].max()) / 2
            order = np.arctan2(teeth[:, 1] - across, back - teeth[:, 0])
            degree = min(2 + len(teeth) // 8, 4)
        # Upper and lower teeth pair up, so there can be fewer places than teeth.
        degree = min(degree, len(np.unique(np.rint(4 * (order - order.min()) / np.ptp(order)))) - 1)
        steps = np.linspace(order.min(), order.max(), 100)
        curve = np.stack([Polynomial.fit(order, axis, degree)(steps) for axis in teeth.T], axis=1)
        return cls(_extended(curve if curve[0, 1] <= curve[-1, 1] else curve[::-1]))

    @property
    def tangents(self) -> Array:
        # Smoothed, or lines across a sharp bend would meet and show one tooth twice.
        way = ndimage.gaussian_filter1d(np.gradient(self.points, axis=0), 5 / STEP, axis=0)
        return np.asarray(way / np.linalg.norm(way, axis=1, keepdims=True))

    def nearest(self, point: Array) -> int:
        return int(np.square(self.points - point).sum(axis=1).argmin())


def _extended(curve: Array) -> Array:
    ways = curve[[0, -1]] - curve[[len(curve) // 6 + 1, -len(curve) // 6 - 1]]
    first, last = curve[[0, -1]] + BEYOND * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    curve = np.vstack([first, curve, last])
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()])
    steps = np.arange(0, travelled[-1], STEP)
    return np.stack([np.interp(steps, travelled, axis) for axis in curve.T], axis=1)
