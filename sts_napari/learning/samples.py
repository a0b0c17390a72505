"""Scans and labels made ready for training."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask, bounding_box
from sts_napari.learning.finder import dentition_box, with_margin
from sts_napari.learning.grid import resize, resize_mask, to_working, working_shape
from sts_napari.learning.network import CHANNELS, CORE, TOOTH
from sts_napari.learning.recipe import Grid
from sts_napari.teeth.split import cores_of
from sts_napari.teeth.values import Label

LANDMARKS = 512
RIM = 3  # working pixels


@dataclass(frozen=True)
class Sample:
    """One scan on the working grid. An unlabelled one has no target."""

    image: Array | Path  # float16
    target: (
        Array | Path | None
    )  # uint8 (planes, *size): the network's channels, then where to ignore them
    landmarks: Array  # (n, dims) pixels that patches are mostly centred on
    separated: bool = False
    weight: float = 1.0

    def on_disk(self, stem: Path) -> "Sample":
        """The same sample kept in files, so that memory does not grow with the pool."""

        def stored(array: Array | Path, name: str) -> Path:
            if isinstance(array, Path):
                return array
            np.save(path := stem.with_name(f"{stem.name}-{name}.npy"), array)
            return path

        target = None if self.target is None else stored(self.target, "target")
        return replace(self, image=stored(self.image, "image"), target=target)


def opened(array: Array | Path) -> Array:
    """A file is mapped anew for each patch: a whole pool kept open would run out of handles."""
    return np.load(array, mmap_mode="r") if isinstance(array, Path) else array


def labelled_sample(
    array: Array, spacing: Sequence[float], label: Label, grid: Grid, unsure: Array | None = None
) -> Sample:
    """Pixels marked in `unsure` teach nothing. Of a CBCT only the dentition is kept."""
    box = dentition_of(array, spacing, label.mask)
    cropped = replace(label, mask=label.mask[box])
    return whole_sample(array[box], spacing, cropped, grid, None if unsure is None else unsure[box])


def partial_sample(
    array: Array, spacing: Sequence[float], mask: Mask, trusted: Collection[int], grid: Grid
) -> Sample:
    """Only the `trusted` teeth teach, with the background close by that no other tooth is near."""
    box = dentition_of(array, spacing, mask)
    good = mask[box] * np.isin(mask[box], [*trusted])
    shape = working_shape(good.shape, spacing, grid)
    inside, others = (resize(teeth, shape).numpy() > 0 for teeth in (good > 0, mask[box] != good))
    rim = ndimage.maximum_filter(inside, 2 * RIM + 1) & ~ndimage.maximum_filter(others, 4 * RIM + 1)
    # Where two teeth touch, the seam between them is not known either.
    known = (inside | rim) & ~ndimage.maximum_filter(others, 2 * grid.seam + 1)
    sample = whole_sample(array[box], spacing, Label(good, separated=True), grid, ~known)
    return replace(sample, weight=np.count_nonzero(good) / np.count_nonzero(mask))


def dentition_of(array: Array, spacing: Sequence[float], mask: Mask) -> Box:
    """The part that a draft would look at, if the finder were right."""
    teeth = bounding_box(mask)
    if mask.ndim == 2 or not mask[teeth].size:
        return dentition_box(array, spacing)
    return with_margin(teeth, spacing, mask.shape)


def whole_sample(
    array: Array, spacing: Sequence[float], label: Label, grid: Grid, unsure: Array | None = None
) -> Sample:
    image = to_working(array, spacing, grid).half().numpy()
    target = np.zeros((CHANNELS + 1, *image.shape), np.uint8)
    target[TOOTH] = resize(label.mask > 0, image.shape).mul_(255).round_().byte().numpy()
    target[CORE] = cores_of(resize_mask(label.mask, image.shape), grid.seam) * np.uint8(255)
    if unsure is not None:
        target[CHANNELS] = resize_mask(unsure, image.shape) * np.uint8(255)
    return Sample(image, target, landmarks_in(target[TOOTH] > 127), label.separated)


def with_some_cores(samples: Sequence[Sample]) -> Sequence[Sample]:
    """For a network that knows no teeth yet. Teeth are grown from cores, so if no label has single
    teeth, the pieces of the binary labels have to stand in, or it would draft nothing."""
    if any(sample.separated and len(sample.landmarks) for sample in samples):
        return samples
    return [replace(sample, separated=True) for sample in samples]


def unlabelled_sample(array: Array, spacing: Sequence[float], grid: Grid) -> Sample:
    image = to_working(array[dentition_box(array, spacing)], spacing, grid).half().numpy()
    return Sample(image, None, unlabelled_landmarks(image))


def unlabelled_landmarks(image: Array) -> Array:
    """Teeth are among the brightest things in a scan."""
    return landmarks_in(image > 0.4)


def landmarks_in(where: Array) -> Array:
    box = bounding_box(where)
    points: Array = np.argwhere(where[box]) + [side.start for side in box]
    return points[:: 1 + len(points) // LANDMARKS].copy()
