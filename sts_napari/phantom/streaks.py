"""The streaks of dense things, made as a scanner makes them: by back-projecting wrong readings."""

import numpy as np
from scipy import fft, ndimage

from sts_napari.arrays import Array
from sts_napari.phantom.fields import noise

VIEWS = 90
DENSE = 1.2  # enamel streaks a little, and metal a lot
SLAB_MM = 0.7  # slices that share their streaks


def add_streaks(head: Array, step: float, strength: float, rng: np.random.Generator) -> None:
    thick = max(round(SLAB_MM / step), 1)
    slices = np.flatnonzero(head[::thick].max(axis=(1, 2)) > DENSE + 0.2) * thick
    if not len(slices):
        return
    dense = head[slices] - DENSE
    level, *pixels = np.nonzero(dense > 0)
    weights = dense[dense > 0] * step
    bins = fft.next_fast_len(int(np.hypot(*head.shape[1:])) + 2)
    rows, columns = (
        axis - side / 2
        for axis, side in zip(np.indices(head.shape[1:], np.float32), head.shape[1:], strict=True)
    )
    frequencies = fft.rfftfreq(bins, step)
    kernel = frequencies * np.exp(-((frequencies * 1.1) ** 2)) * np.pi / VIEWS
    starved = rng.uniform(0.06, 0.45)
    streaks = np.zeros((*head.shape[1:], len(slices)), np.float32)
    angles = (np.arange(VIEWS) + rng.uniform(-0.3, 0.3, VIEWS)) * np.pi / VIEWS
    # The head hardens the beam more from some sides, which gives the broad flares.
    for angle, uneven in zip(angles, 1 + 0.35 * noise((VIEWS,), 8, rng), strict=True):
        ray = (rows * np.cos(angle) + columns * np.sin(angle) + bins / 2).astype(np.intp)
        path = np.bincount(ray[*pixels] * len(slices) + level, weights, bins * len(slices))
        path = ndimage.uniform_filter1d(path.reshape(bins, -1), 2, axis=0)
        # A hardened beam reads too little, and a starved detector reads noise.
        hardened = path**2 / (path + 18)
        grain = ndimage.uniform_filter1d(rng.standard_normal(path.shape), 3, axis=1)
        wrong = strength * hardened * (starved * grain - uneven)
        filtered = fft.irfft(fft.rfft(wrong, axis=0) * kernel[:, None], bins, axis=0)
        streaks += filtered.astype(np.float32)[ray]
    for index, start in enumerate(slices):
        head[start : start + thick] += streaks[..., index]
