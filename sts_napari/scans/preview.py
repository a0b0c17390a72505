"""How a scan is first shown: its grey window and its thumbnail."""

import numpy as np
from PIL import Image

from sts_napari.arrays import Array
from sts_napari.kinds import Kind
from sts_napari.scans.scan import Scan

THUMBNAIL = (128, 64)


def grey_window(array: Array) -> tuple[float, float]:
    """The values to show as black and as white."""
    low, high = np.percentile(_thinned(array, 100_000), [0.5, 99.9]).tolist()
    return low, max(high, low + 1e-3)


def thumbnail(scan: Scan) -> Image.Image:
    """The panoramic, or a CBCT's brightest values seen from the front."""
    picture, spacing = _thinned(scan.array, 1_000_000), scan.geometry.spacing
    if scan.kind is Kind.CBCT:
        picture = picture.max(axis=1)
    low, high = grey_window(picture)
    grey = np.clip((picture.astype(np.float32) - low) / (high - low), 0, 1) * 255
    extent = np.array([picture.shape[1] * spacing[-1], picture.shape[0] * spacing[0]])
    width, height = np.maximum(extent * min(THUMBNAIL / extent), 1).astype(int).tolist()
    return Image.fromarray(grey.astype(np.uint8)).resize((width, height), Image.Resampling.BOX)


def _thinned(array: Array, about: int) -> Array:
    step = max(round((array.size / about) ** (1 / array.ndim)), 1)
    return array[(slice(None, None, step),) * array.ndim]
