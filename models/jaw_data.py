"""Real patients' jaws, from label volumes whose teeth have no numbers and are sometimes merged."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.phantom.jaws import Jaws, close_bite, from_labels
from sts_napari.scans import read_mask
from sts_napari.teeth.codes import LOWER, UPPER, is_upper

NUMBERS = tomllib.loads(Path(__file__).with_name("jaw_numbers.toml").read_text())


def patients(data: Path, part: str) -> list[Path]:
    return sorted((data / "cbct/jaw-labels" / part).iterdir())


@cache
def bites(path: Path) -> tuple[Jaws, Jaws]:
    """The jaws as they were scanned, and with the teeth together."""
    labels = read_mask(path)
    teeth = numbered(labels.array.astype(np.uint8), NUMBERS[path.name.partition(".")[0]])
    jaws = from_labels(teeth, labels.array == 1, labels.geometry.spacing[0])
    return jaws, close_bite(jaws)


def numbered(labels: Mask, rows: list[list[int]]) -> Mask:
    places = list(zip(UPPER + LOWER, rows[0] + rows[1], strict=True))
    teeth, (_, deep, wide) = np.zeros_like(labels), bounding_box(labels > 1)
    for value in {value for _, value in places} - {0}:
        box = bounding_box(labels == value, margin=1)
        inside, codes = labels[box] == value, [code for code, other in places if other == value]
        z, y, x = np.mgrid[box]
        around = np.arctan2(x - (wide.start + wide.stop) / 2, deep.stop - y)
        order = around if len({is_upper(code) for code in codes}) == 1 else z
        teeth[box][inside] = _divided(inside, codes, order)[inside] if codes[1:] else codes[0]
    return teeth


def _divided(inside: Array, codes: list[int], order: Array) -> Array:
    """Seed each tooth in its share of the piece, and let them meet where it is thinnest."""
    depth, seeds = ndimage.distance_transform_edt(inside), np.zeros(inside.shape, int)
    sizes = np.array([2.2 if code % 10 > 5 else 1 for code in codes])
    for code, end, size in zip(
        codes, sizes.cumsum() / sizes.sum(), sizes / sizes.sum(), strict=True
    ):
        low, high = np.quantile(order[inside], [end - 0.75 * size, end - 0.25 * size])
        band = depth * ((order >= low) & (order <= high))
        seeds[band > 0.6 * band.max()] = code
    return np.asarray(watershed(-depth, seeds, mask=inside))
