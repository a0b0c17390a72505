"""The shapes of permanent teeth, and a row of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array

# Per place from the midline: width along the arch, thickness, crown height, root length (mm).
UPPER = (
    (8.5, 7, 10.5, 13), (6.5, 6, 9, 13), (7.5, 8, 10, 17), (7, 9, 8.5, 14),
    (6.8, 9, 8, 14), (10, 11, 7.5, 13), (9.2, 11, 7, 12), (8.5, 10, 6.5, 11),
)  # fmt: skip
LOWER = (
    (5.2, 6, 9, 12.5), (5.7, 6.3, 9.5, 14), (7, 7.5, 11, 16), (7, 7.5, 8.5, 14),
    (7, 8, 8, 14.5), (11, 10.5, 7.5, 14), (10.5, 10, 7, 13), (10, 9.5, 7, 11),
)  # fmt: skip


@dataclass(frozen=True)
class Tooth:
    code: int
    along: float  # mm from the midline along the arch; positive on the patient's left
    width: float
    thickness: float
    crown: float
    root: float
    bend: float  # how far the root tips curve along the arch

    @property
    def upper(self) -> bool:
        return self.code < 30

    @property
    def place(self) -> int:
        return self.code % 10

    @property
    def length(self) -> float:
        return self.crown + self.root

    def depth(self, along: Array, across: Array, down: Array) -> Array:
        """Roughly the mm below the surface (negative outside), `down` from the biting edge."""
        height = np.clip(down / self.crown, 0, 1)
        molar, front = self.place >= 6, self.place <= 3
        half_width = self.width / 2 * np.interp(height, [0, 0.3, 1], [0.85, 1, 0.76])
        profile = [0.2, 0.75, 1, 0.92] if front else [0.75, 1, 1, 0.85]
        half_thick = self.thickness / 2 * np.interp(height, [0, 0.45, 0.8, 1], profile)
        power = 2.8 if molar else 2.2
        radial = (abs(along / half_width) ** power + abs(across / half_thick) ** power) ** (
            1 / power
        )
        cusps = 0.5 * np.cos(along * 12.6 / self.width) + 0.5 if molar else 0.0
        edge = abs(along) * 0.45 if self.place in (3, 4, 5) else cusps
        body = np.minimum((1 - radial) * np.minimum(half_width, half_thick), down - edge)
        depth: Array = np.minimum(body, self.crown + 1 - down)

        way = np.clip((down - self.crown) / self.root, 0, 1)
        taper = 1 - 0.8 * way**1.7
        for x, y, wide, thick in self._roots():
            spread = 1 + 0.6 * np.sin(2.4 * way)
            centre = x * self.width * spread + self.bend * way**2
            radii = wide * self.width * taper, thick * self.thickness * taper
            radial = np.hypot(
                (along - centre) / radii[0], (across - y * self.thickness * spread) / radii[1]
            )
            ends = np.minimum(self.length - down, down - self.crown + 3)
            depth = np.maximum(depth, np.minimum((1 - radial) * np.minimum(*radii), ends))
        return depth

    def _roots(self) -> list[tuple[float, float, float, float]]:
        """Each root's centre and radii, as shares of the width and the thickness."""
        if self.place < 6:
            if self.upper and self.place == 4:
                return [(0, -0.17, 0.34, 0.25), (0, 0.17, 0.34, 0.25)]
            return [(0, 0, 0.37, 0.44)]
        if self.upper:
            return [(-0.18, 0.17, 0.2, 0.25), (0.18, 0.17, 0.2, 0.24), (0, -0.2, 0.27, 0.22)]
        return [(-0.19, 0, 0.2, 0.41), (0.19, 0, 0.2, 0.39)]


def dentition(rng: np.random.Generator, missing: float = 0.08) -> Iterator[Tooth]:
    """Both rows of teeth, each tooth absent with the chance `missing`, wisdom teeth more often."""
    size = rng.uniform(0.93, 1.07)
    for quadrant in (1, 2, 3, 4):
        side, reached = (1 if quadrant in (2, 3) else -1), 0.0
        for place, sizes in enumerate(UPPER if quadrant <= 2 else LOWER, 1):
            width, thickness, crown, root = (
                np.array(sizes) * size * rng.uniform(0.93, 1.07, 4)
            ).tolist()
            along, bend = side * (reached + width / 2), side * rng.normal(1, 0.9)
            reached += width
            if rng.random() >= missing * (6 if place == 8 else 1):
                yield Tooth(10 * quadrant + place, along, width, thickness, crown, root, bend)
