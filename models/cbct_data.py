"""The simulated scans that the shipped CBCT model learns from."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import Sample, labelled_sample
from sts_napari.phantom.cbct import simulate_cbct
from sts_napari.phantom.jaws import Jaws, close_bite, extract, from_labels, generate_jaws
from sts_napari.scans import read_mask
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.values import Label

SCANS_PER_PATIENT = 8
GENERATED = 12


def samples(data: Path, grid: Grid) -> Iterator[Sample]:
    rng = np.random.default_rng(0)

    def prepared(scan: Array, teeth: Mask, step: float) -> Sample:
        return labelled_sample(scan, (step,) * 3, Label(teeth, separated=True), grid)

    for path in sorted((data / "cbct/jaw-labels/train").iterdir()):
        for scan, teeth, step in scans_of(path, SCANS_PER_PATIENT, rng):
            yield prepared(scan, teeth, step)
    for _ in range(GENERATED):
        jaws = generate_jaws(rng, 0.4)
        yield prepared(*simulate_cbct(jaws, rng), jaws.step)


def scans_of(
    path: Path, count: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Mask, float]]:
    """Scans of one patient's labels, every other one with the bite closed."""
    labels = read_mask(path)
    as_scanned = from_labels(labels.array, labels.geometry.spacing[0])
    bites = as_scanned, close_bite(as_scanned)
    for index in range(count):
        jaws = _with_gaps(bites[index % 2], rng)
        yield *simulate_cbct(jaws, rng), jaws.step


def _with_gaps(jaws: Jaws, rng: np.random.Generator) -> Jaws:
    chance = rng.choice([0, 0.1, 0.3])
    gone = [code for code in teeth_in(jaws.teeth) if rng.random() < chance]
    return extract(jaws, np.isin(jaws.teeth, gone)) if gone else jaws
