"""Telling a CBCT's slices from panoramics, among pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from sts_napari.arrays import Array
from sts_napari.scans import raster

LEAST_SLICES = 6
PANORAMIC_SHAPE = 1.7  # a picture this much wider than high is no slice
ALIKE = 0.6  # neighbouring slices correlate more than this, and two patients' radiographs less
NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.S)


def stacks_among(pictures: list[Path]) -> Iterator[list[Path]]:
    """Numbered pictures in one folder, each of which goes on from the one before."""
    runs = defaultdict(list)
    for path in pictures:
        if parts := NUMBERED.fullmatch(path.name):
            runs[path.parent, parts[1], parts[3].lower()].append(path)
    for run in runs.values():
        run.sort(key=lambda path: number_in(path.name))
        if len(run) >= LEAST_SLICES and _go_on(run):
            yield run


def has_slices_as_pages(path: Path) -> bool:
    with (
        suppress(Exception),
        Image.open(path, formats=["TIFF"]) as image,
    ):  # reading names the cause
        image.seek(LEAST_SLICES - 1)
        return True
    return False


def number_in(name: str) -> int:
    return int(re.findall("[0-9]+", name)[-1])


def _go_on(run: list[Path]) -> bool:
    """Whether most of a few pairs of neighbours are alike. Blank slices say nothing."""
    votes = []
    for at in np.unique(np.linspace(0.2, 0.8, 5) * (len(run) - 1) // 1).astype(int):
        with suppress(Exception):  # reading names the cause
            one, other = (_pattern(path) for path in run[at : at + 2])
            if one is None or other is None:
                return False
            if one.any() and other.any():
                votes.append(
                    (one * other).sum() > ALIKE * np.linalg.norm(one) * np.linalg.norm(other)
                )
    return bool(votes) and 2 * sum(votes) >= len(votes)


def _pattern(path: Path) -> Array | None:
    with Image.open(path, formats=raster.FORMATS) as image:
        if image.width >= PANORAMIC_SHAPE * image.height or max(image.size) > 2500:
            return None
        small = np.asarray(image.convert("F").resize((48, 48), Image.Resampling.BOX))
    return np.asarray(small - ndimage.gaussian_filter(small, 1.2))[5:-5, 5:-5].round(2)
