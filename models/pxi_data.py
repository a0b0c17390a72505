"""The public panoramics that the shipped model learns from, and its ImageNet start."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask
from sts_napari.learning.grid import resize_mask
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import Sample, labelled_sample
from sts_napari.phantom.prostheses import with_prostheses
from sts_napari.scans import read_mask, read_scan
from sts_napari.teeth.split import grow_teeth
from sts_napari.teeth.values import Label, interpret

# How often one image of each folder is drawn: the small sets stand for whole devices.
WEIGHTS = {"abdi/train": 1.0, "akudental": 3.0, "hitl": 1.5, "hitl-children": 2.0}
# The same for a copy with simulated crowns, bridges and implants, which few real images have.
PROSTHESES = 0.35
# In abdi's 512x512 masks no single tooth is this large, so such a piece is several.
LARGEST_TOOTH = 4600


def samples(
    data: Path, grid: Grid, without: Collection[Path], *, prostheses: bool
) -> Iterator[Sample]:
    rng = np.random.default_rng(0)
    for folder, weight in WEIGHTS.items():
        for path in images(data, folder):
            if path in without:
                continue
            scan, label = read_scan(path), label_of(path)
            unsure = bare_crowns(scan.array, label.mask) if folder == "akudental" else None
            sample = labelled_sample(scan.array, scan.geometry.spacing, label, grid, unsure)
            yield replace(sample, weight=weight)
            if prostheses and label.separated and label.mask.any() and folder != "akudental":
                image, mask = with_prostheses(scan.array, label.mask, rng)
                sample = labelled_sample(image, scan.geometry.spacing, Label(mask, True), grid)
                yield replace(sample, weight=weight * PROSTHESES)


def held_out(data: Path) -> dict[str, list[Path]]:
    """The images that each of the benchmark's models is trained without."""
    akudental, hitl = images(data, "akudental"), images(data, "hitl")
    return {
        "akudental": akudental,
        "hitl": hitl + images(data, "hitl-children"),
        "fold-1": akudental[::2] + hitl[::2],
        "fold-2": akudental[1::2] + hitl[1::2],
    }


def images(data: Path, folder: str) -> list[Path]:
    return sorted((data / "pxi" / folder / "image").iterdir())


def tuning_images(data: Path) -> list[Path]:
    return images(data, "abdi/train")[5::10]


def bare_crowns(image: Array, mask: Mask) -> Array:
    """AKUDENTAL leaves most crowns and large fillings out of its teeth, and we count them in."""
    reach = len(image) // 18
    bite = np.zeros(mask.shape, bool)
    for jaw, direction in (((mask > 0) & (mask < 30), 1), (mask > 30, -1)):
        size, origin = (2 * reach + 1, reach // 2), (direction * reach, 0)
        bite |= ndimage.maximum_filter(jaw, size, origin=origin)
    bright = ndimage.maximum_filter(ndimage.minimum_filter(image, 7) > 185, 31)
    unsure: Array = bite & bright & (mask == 0)
    return unsure


def label_of(image: Path) -> Label:
    folder, name = image.parent.parent, f"{image.stem}.png"
    label = interpret(read_mask(folder / "mask" / name).array)
    if (folder / "separated").is_dir() and label.mask.any():
        return _separate(label.mask, read_mask(folder / "separated" / name).array) or label
    return label


def _separate(mask: Mask, gapped: Mask) -> Label | None:
    """Divide a binary mask along the hairline gaps of its small copy. None if they leak badly."""
    teeth = gapped > 0
    # The gaps run mostly upright, so an upright erosion closes their leaks.
    cores = ndimage.binary_erosion(ndimage.binary_erosion(teeth, np.ones((13, 1))))
    small = grow_teeth(teeth, cores * 0.5 + ndimage.distance_transform_edt(teeth) / 100, 60)
    sizes = np.bincount(small.ravel())[100:]
    if sizes.max() > LARGEST_TOOTH or ndimage.label(teeth)[1] < 0.8 * len(sizes):
        return None
    nearest = ndimage.distance_transform_edt(
        small == 0, return_distances=False, return_indices=True
    )
    return Label(resize_mask(small[tuple(nearest)], mask.shape) * (mask > 0), separated=True)
