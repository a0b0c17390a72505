"""Finding the dentition in a CBCT, coarsely, so that only that part needs a close look."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, bounding_box, whole, widened
from sts_napari.learning.grid import to_working
from sts_napari.learning.model import shipped_model
from sts_napari.learning.network import TOOTH
from sts_napari.learning.windows import predict

MARGIN_MM = 8.0
FINEST_MM = 0.6  # voxels are skipped up to this step, which is half the finder's own
SURE = 0.85  # a piece counts if the finder is this sure of some part of it


def dentition_box(
    array: Array, spacing: Sequence[float], on_window: Callable[[], None] = lambda: None
) -> Box:
    """The teeth and a margin. All of a panoramic, and all of a CBCT in which none are found."""
    if array.ndim == 2:
        return whole(array.shape)
    finder, skips = (
        shipped_model("cbct-finder"),
        [max(int(FINEST_MM / step), 1) for step in spacing],
    )
    thinned = array[tuple(slice(None, None, skip) for skip in skips)]
    image = to_working(thinned, np.multiply(spacing, skips).tolist(), finder.recipe.grid)
    chance = predict(finder, image, on_window)[TOOTH].numpy()
    pieces, count = ndimage.label(chance > 0.4)
    kept = np.bincount(pieces.ravel()) >= finder.recipe.grid.smallest_core
    kept &= np.bincount(pieces[chance > SURE], minlength=count + 1) > 0
    if not kept.any():
        return whole(array.shape)
    sides = zip(bounding_box(kept[pieces]), chance.shape, array.shape, strict=True)
    found = tuple(
        slice(side.start * new // old, side.stop * new // old) for side, old, new in sides
    )
    return with_margin(found, spacing, array.shape)


def with_margin(teeth: Box, spacing: Sequence[float], shape: Sequence[int]) -> Box:
    return widened(teeth, [round(MARGIN_MM / step) for step in spacing], shape)
