"""Random and blurred fields, computed coarsely where that is enough."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array


def noise(shape: Sequence[int], grain: float, rng: np.random.Generator) -> Array:
    """Smooth noise of unit spread whose blobs are about `grain` pixels across."""
    step = max(int(grain / 1.5), 1)
    coarse = rng.standard_normal([side // step + 2 for side in shape], np.float32)
    coarse = ndimage.gaussian_filter(coarse, grain / step / 2, mode="wrap", truncate=2.5)
    return _enlarge(coarse / coarse.std(), step, shape)


def blur(array: Array, sigma: float) -> Array:
    step = max(int(sigma / 1.2), 1)
    coarse = array[(slice(None, None, step),) * array.ndim].astype(np.float32)
    return _enlarge(ndimage.gaussian_filter(coarse, sigma / step, truncate=2.5), step, array.shape)


def resampled(array: Array, shape: Sequence[int]) -> Array:
    """A copy of another size: linear for floats, and the nearest value for labels."""
    for axis, (old, new) in enumerate(zip(array.shape, shape, strict=True)):
        at = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
        if array.dtype.kind != "f" or old == new:
            array = array.take(np.rint(at).astype(int), axis)
        else:
            array = _between(array, at, axis)
    return array


def ramp(values: Array, zero: float, one: float) -> Array:
    ramped: Array = np.clip((values - float(zero)) / float(one - zero), 0, 1)
    return ramped


def _enlarge(coarse: Array, step: int, shape: Sequence[int]) -> Array:
    if step == 1:
        return coarse[tuple(slice(side) for side in shape)]
    for axis in reversed(range(coarse.ndim)):
        coarse = _between(coarse, np.arange(shape[axis]) / step, axis)
    return coarse


def _between(array: Array, at: Array, axis: int) -> Array:
    low = at.astype(int)
    share = (at - low).astype(np.float32).reshape(-1, *[1] * (array.ndim - axis - 1))
    result = array.take(low, axis)
    result += np.diff(array, axis=axis, append=array.take([-1], axis)).take(low, axis) * share
    return result
