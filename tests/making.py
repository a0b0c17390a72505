"""Scans and projects for the tests."""

from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage

from sts_napari.kinds import Kind
from sts_napari.phantom.examples import example
from sts_napari.project.importing import import_scans
from sts_napari.project.project import Project
from sts_napari.scans import Scan, write_mask
from sts_napari.scans.formats import write_scan
from sts_napari.scans.names import MASK_SUFFIX
from sts_napari.scans.orientation import standard_geometry


@cache
def _simulated(kind, seed):
    scan, mask = example(kind, 100 + seed)
    if kind is Kind.CBCT:  # the front teeth are enough, and quicker
        box = slice(10, 110), slice(10, 74), slice(44, 124)
        volume, mask = scan.array[box], mask[box]
        scan = Scan(volume, standard_geometry(volume.shape, scan.geometry.spacing))
    return scan, mask


def simulated(kind, seed=0):
    scan, mask = _simulated(kind, seed)
    return scan, mask.copy()


def generous(mask):
    """A clinic that outlines more widely than the shipped models do, so retraining has to gain."""
    return np.where(mask > 0, mask, ndimage.grey_dilation(mask, 19 if mask.ndim == 2 else 5))


def clinic(folder, kind, seeds, label=None):
    """Scans in `folder`/image, and with `label` their masks in `folder`/mask."""
    for seed in seeds:
        scan, mask = simulated(kind, seed)
        name = f"{kind}-{seed}{MASK_SUFFIX[kind]}"
        write_scan(folder / "image" / name, scan)
        if label:
            write_mask(folder / "mask" / name, label(mask), scan.geometry)
    return folder


def save_png(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def grain(seed, shape=(32, 64)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def blocks(*codes, shape=(32, 64)):
    """A row of touching, oblong teeth."""
    mask = np.zeros(shape, np.uint8)
    for index, code in enumerate(codes):
        mask[6:26, 4 + 8 * index : 12 + 8 * index] = code
    return mask


def tiny_project(folder, count):
    """Cases 1..count of small noise pictures, for tests that need no model."""
    for number in range(1, count + 1):
        save_png(folder / "scans" / f"scan {number}.png", grain(number))
    project = Project(folder / "project", create=True)
    import_scans(project, folder / "scans")
    return project
