"""Simulated scans from a scanner that the shipped CBCT model never met."""

from dataclasses import replace
from functools import cache

import numpy as np
from common import borrow, data
from trials import kept_as

from sts_napari.arrays import bounding_box
from sts_napari.files import atomic_write
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import Sample, labelled_sample, unlabelled_sample
from sts_napari.phantom.cbct import Scanner, treated_head
from sts_napari.phantom.jaws import framed
from sts_napari.scans import Scan
from sts_napari.scans.orientation import standard_geometry
from sts_napari.teeth.values import Label

cbct_data, jaw_data = borrow("models", "cbct_data"), borrow("models", "jaw_data")
# A low dose, and a filter that hides it. The shipped model saw at most about half of each.
LOW_DOSE = {"blur": 0.5, "sharpening": 1.6, "noise": 0.12, "grain": 0.8, "streaks": 1.5}
SCANNER = replace(Scanner.random(0.4, np.random.default_rng(5)), **LOW_DOSE)  # type: ignore[arg-type]
COUNTS = {"train": 23, "test": 6}


@cache
def scans(split: str) -> list[tuple[Scan, Label]]:
    """Of the patients in that part of jaw-labels, each time varied anew."""
    return [_scan(split, index) for index in range(COUNTS[split])]


def material(grid: Grid, seed: int) -> tuple[list[Sample], list[Sample]]:
    """Three labelled scans, which each seed chooses differently, and the twenty others."""
    cases, spacing = scans("train")[3 * seed :] + scans("train")[: 3 * seed], (SCANNER.voxel,) * 3
    labelled = [labelled_sample(scan.array, spacing, label, grid) for scan, label in cases[:3]]
    return labelled, [unlabelled_sample(scan.array, spacing, grid) for scan, _ in cases[3:]]


def _scan(split: str, index: int) -> tuple[Scan, Label]:
    file = kept_as(SCANNER, split, index).with_suffix(".npz")
    if not file.exists():
        rng, patients = (
            np.random.default_rng([len(split), 5, index]),
            jaw_data.patients(data(), split),
        )
        jaws = jaw_data.bites(patients[index % len(patients)])[index // len(patients) % 2]
        edges = np.array([(side.start, side.stop) for side in bounding_box(jaws.teeth)])
        low, high = (edges.T - jaws.bite) * jaws.step + [[-10], [10]]
        jaws = framed(cbct_data.varied(jaws, rng), SCANNER.voxel, low.tolist(), high.tolist())
        with atomic_write(file) as out:
            np.savez(out, *SCANNER.scan(*treated_head(jaws, rng), jaws.step, rng))
    with np.load(file) as stored:
        array, mask = stored.values()
    return Scan(array, standard_geometry(array.shape, (SCANNER.voxel,) * 3)), Label(mask, True)
