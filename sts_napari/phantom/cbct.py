"""A simulated cone-beam scanner."""

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask
from sts_napari.phantom.fields import blur, noise
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.tissues import METAL, absorption


def simulate_cbct(jaws: Jaws, rng: np.random.Generator) -> tuple[Array, Mask]:
    """An int16 scan of `jaws` on their own grid, and the mask of the teeth in it."""
    step = jaws.step
    head, teeth = absorption(jaws, rng, restored=rng.choice([0, 0.08, 0.3]))
    _add_streaks(head, step, rng)
    # Scatter fills in around dense parts, and the middle of the field comes out darker.
    head += rng.uniform(-0.1, 0.25) * (blur(head, 6 / step) - head)
    head *= 1 + rng.uniform(0.02, 0.09) * noise(head.shape, 30 / step, rng)
    head = blur(head, rng.uniform(0.14, 0.36) / step)
    head += rng.uniform(0.01, 0.06) * noise(head.shape, rng.uniform(0.3, 0.6) / step, rng)
    head = np.minimum(head, rng.uniform(1.9, METAL))
    if rng.random() < 0.4:
        rows, columns = (np.linspace(-1, 1, side) for side in head.shape[1:])
        outside = np.hypot(rows[:, None], columns) > rng.uniform(1.05, 1.3)
        head[:, outside], teeth[:, outside] = rng.choice([0, -0.3]), 0
    return (head * rng.uniform(1500, 3000) - 1000).astype(np.int16), teeth


def _add_streaks(head: Array, step: float, rng: np.random.Generator) -> None:
    """Bright and dark rays from each piece of metal, in the slices that hold it."""
    pieces, _ = ndimage.label(head > METAL * 0.7)
    rows, columns = np.indices(head.shape[1:], np.float32)
    strength = rng.uniform(0.1, 0.6)
    for label, box in enumerate(ndimage.find_objects(pieces), 1):
        area = (pieces[box] == label).sum(axis=(1, 2)) * step**2
        if area.max() < 3:
            continue
        y, x = (
            grid - (side.start + side.stop) / 2
            for grid, side in zip((rows, columns), box[1:], strict=True)
        )
        pattern = noise((180,), rng.uniform(2, 6), rng)
        rays = np.interp(np.arctan2(y, x) % np.pi, np.linspace(0, np.pi, 180), pattern)
        rays = (rays - 0.3) / (1 + np.hypot(y, x) * step / 7)
        head[box[0]] += strength * np.minimum(area / 20, 1)[:, None, None] * rays
