"""A CBCT unrolled along its arch, so that it reads like a panoramic."""

from collections.abc import Sequence

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.teeth.arch import STEP, Arch
from sts_napari.teeth.survey import Survey

# Distances to either side of the arch, nearest first: all are searched for teeth, and the first
# few make the picture.
DEPTHS = np.array(sorted(np.arange(-12, 12.1, 0.6), key=abs))
SHOWN = 19
ABOVE_AND_BELOW = 6.0


class Unrolled:
    """Its pixels are `STEP` mm; rows run down the patient, and columns to the patient's left."""

    def __init__(self, array: Array, spacing: Sequence[float], teeth: Survey) -> None:
        self._spacing, self.arch = np.array(spacing), arch_of(teeth, spacing)
        top = min(tooth.box[0].start for tooth in teeth.values()) * spacing[0] - ABOVE_AND_BELOW
        bottom = max(tooth.box[0].stop for tooth in teeth.values()) * spacing[0] + ABOVE_AND_BELOW
        heights = np.arange(max(top, 0), min(bottom, len(array) * spacing[0]), STEP)
        self._slices = (heights / spacing[0]).astype(int).clip(0, len(array) - 1)
        normals = self.arch.tangents[:, ::-1] * [1, -1]
        places = (self.arch.points + DEPTHS[:, None, None] * normals) / spacing[1:]
        voxels = np.rint(places).astype(int).clip(0, np.subtract(array.shape[1:], 1))
        self._rows, self._columns = np.moveaxis(voxels, -1, 0)
        slab = self._gather(array, SHOWN).astype(np.float32)
        self.image: Array = 0.7 * slab.mean(axis=1) + 0.3 * slab.max(axis=1)

    def suits(self, teeth: Survey) -> bool:
        """Whether every tooth still shows; a picture that moved with each edit would distract."""
        ends = len(self.arch.points) - 1
        return all(
            self._slices[0] <= tooth.centre[0] <= self._slices[-1]
            and 0 < (index := self.arch.nearest(at := (self._spacing * tooth.centre)[1:])) < ends
            and np.linalg.norm(self.arch.points[index] - at) < DEPTHS.max()
            for tooth in teeth.values()
        )

    def labels(self, mask: Mask) -> Mask:
        """At each pixel, the tooth that is nearest to the arch."""
        slab = self._gather(mask, len(DEPTHS))
        return np.take_along_axis(slab, (slab > 0).argmax(axis=1)[:, None], axis=1)[:, 0]

    def voxel_at(self, row: int, column: int, mask: Mask) -> tuple[int, ...]:
        """The middle of the tooth that shows there, or else the place on the arch."""
        z, ys, xs = self._slices[row], self._rows[:, column], self._columns[:, column]
        codes = mask[z, ys, xs]
        hits = (
            np.flatnonzero(codes == codes[(codes > 0).argmax()]) if codes.any() else np.array([0])
        )
        depth = hits[np.argsort(DEPTHS[hits])[len(hits) // 2]]
        return int(z), int(ys[depth]), int(xs[depth])

    def place_of(self, voxel: Sequence[float]) -> tuple[float, int]:
        row = (voxel[0] - self._slices[0]) * self._spacing[0] / STEP
        return float(row), self.arch.nearest((voxel * self._spacing)[1:])

    def _gather(self, array: Array, depths: int) -> Array:
        flat = self._rows[:depths] * array.shape[2] + self._columns[:depths]
        return np.stack([array[index].take(flat) for index in self._slices])


def arch_of(teeth: Survey, spacing: Sequence[float]) -> Arch:
    """Crumbs would bend it, so they have no say."""
    least = max(tooth.size for tooth in teeth.values()) / 20
    centres = [tooth.centre for tooth in teeth.values() if tooth.size >= least]
    return Arch.through(np.multiply(centres, spacing)[:, 1:])
