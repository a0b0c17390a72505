"""How a scan is first shown: its grey window and its thumbnail."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from sts_napari.arrays import Array, Mask, bounding_box, thinned
from sts_napari.kinds import Kind
from sts_napari.scans.scan import Scan

THUMBNAIL = (128, 64)
SAMPLED = 250_000
PRESETS = {"bone": (-0.5, 1.6), "tooth": (0.2, 1.75)}


def grey_window(array: Array) -> tuple[float, float]:
    """The values to show as black and as white."""
    low, high = np.percentile(thinned(array, 100_000), [0.5, 99.9]).tolist()
    return low, max(high, low + 1e-3)


def as_greys(array: Array, window: tuple[float, float]) -> Mask:
    low, high = window
    shares = np.clip((array.astype(np.float32) - low) / (high - low), 0, 1)
    return np.asarray(np.rint(shares * 255), np.uint8)


@dataclass(frozen=True)
class Greys:
    """A CBCT's values are no Hounsfield units, so its own tissues are the measure."""

    soft: float
    dentine: float

    @classmethod
    def of(cls, array: Array, mask: Mask) -> "Greys":
        box = bounding_box(thinned(mask, SAMPLED), margin=2)
        values, teeth = (thinned(whole, SAMPLED)[box] for whole in (array, mask))
        if not (teeth.any() and not teeth.all()):
            low, high = grey_window(array)
            return cls(0.75 * low + 0.25 * high, 0.3 * low + 0.7 * high)
        soft, dentine = float(np.median(values[teeth == 0])), float(np.median(values[teeth > 0]))
        return cls(soft, max(dentine, soft + 1e-3))

    def at(self, share: float) -> float:
        """0 is soft tissue, and 1 dentine."""
        return self.soft + share * (self.dentine - self.soft)

    def window(self, preset: str) -> tuple[float, float]:
        low, high = PRESETS[preset]
        return self.at(low), self.at(high)


def thumbnail(scan: Scan) -> Image.Image:
    """The panoramic, or a CBCT's brightest values seen from the front."""
    picture, spacing = thinned(scan.array, 1_000_000), scan.geometry.spacing
    if scan.kind is Kind.CBCT:
        picture = picture.max(axis=1)
    grey = as_greys(picture, grey_window(picture))
    extent = np.array([picture.shape[1] * spacing[-1], picture.shape[0] * spacing[0]])
    width, height = np.maximum(extent * min(THUMBNAIL / extent), 1).astype(int).tolist()
    return Image.fromarray(grey).resize((width, height), Image.Resampling.BOX)
