"""A simulated cone-beam scanner."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array, Box, Mask
from sts_napari.phantom.dentistry import treat
from sts_napari.phantom.fields import blur, noise, resampled
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.streaks import add_streaks
from sts_napari.phantom.tissues import absorption


@dataclass(frozen=True)
class Scanner:
    """Lengths are in mm, and grey values in units of dentine."""

    voxel: float
    blur: float
    sharpening: float
    noise: float
    grain: float
    streaks: float
    cupping: float
    brightest: float  # higher values are cut off
    round_field: bool
    gain: float
    offset: float

    @classmethod
    def random(cls, voxel: float, rng: np.random.Generator) -> "Scanner":
        return cls(
            voxel=voxel,
            blur=max(rng.uniform(0.14, 0.34), voxel * rng.uniform(0.4, 0.7)),
            sharpening=max(rng.uniform(-0.6, 0.8), 0),
            noise=rng.uniform(0.01, 0.06) * max(0.25 / voxel, 1),
            grain=max(rng.uniform(0.3, 0.6) * min(voxel / 0.25, 1), voxel),
            streaks=rng.uniform(0.15, 1.0),
            cupping=rng.uniform(-0.05, 0.25),
            brightest=rng.choice([rng.uniform(1.6, 2.6), rng.uniform(2.6, 7)]),
            round_field=rng.random() < 0.4,
            gain=rng.uniform(500, 3500),
            offset=rng.choice([-1000, 0, rng.uniform(-2000, 2000)]),
        )

    def scan(
        self, head: Array, teeth: Mask, step: float, rng: np.random.Generator, field: Box = ()
    ) -> tuple[Array, Mask]:
        """An int16 scan of the `field` of a head whose voxels are `step` mm, and its true mask."""
        head, teeth = head[field].copy(), teeth[field]
        add_streaks(head, step, self.streaks, rng)
        rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in head.shape[1:])
        # Scatter fills in around dense parts, and the middle of the field comes out darker.
        head += rng.uniform(-0.1, 0.25) * (blur(head, 6 / step) - head)
        head *= 1 + self.cupping * (np.minimum(rows[:, None] ** 2 + columns**2, 1.2) - 0.5)
        head *= 1 + rng.uniform(0.02, 0.09) * noise(head.shape, 30 / step, rng)
        head = blur(head, self.blur / step)
        if self.sharpening:
            head += self.sharpening * (head - blur(head, 2.5 * self.blur / step))
        shape = [round(side * step / self.voxel) for side in head.shape]
        head, teeth = resampled(head, shape), resampled(teeth, shape)
        head += self.noise * noise(shape, self.grain / self.voxel, rng)
        head = head.clip(rng.choice([-1, -0.05]), self.brightest)
        if self.round_field:
            y, x = (np.linspace(-1, 1, side) for side in shape[1:])
            outside = np.hypot(y[:, None], x) > rng.uniform(1.0, 1.3)
            head[:, outside], teeth[:, outside] = rng.choice([0, -0.3, -1]), 0
        return (head * self.gain + self.offset).astype(np.int16), teeth


def treated_head(jaws: Jaws, rng: np.random.Generator) -> tuple[Array, Mask]:
    """What there is to scan, on the jaws' grid, and the teeth in it."""
    head, pulp = absorption(jaws, rng)
    return head, treat(jaws, head, pulp, rng)


def simulate_cbct(jaws: Jaws, rng: np.random.Generator) -> tuple[Array, Mask]:
    """A scan of `jaws` on their own grid by some scanner, and its true mask."""
    return Scanner.random(jaws.step, rng).scan(*treated_head(jaws, rng), jaws.step, rng)
