"""The simulated scans that the shipped CBCT models learn from."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import jaw_data
import numpy as np

from sts_napari.arrays import Array, Box, Mask, bounding_box, box_around
from sts_napari.files import atomic_write
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import (
    Sample,
    labelled_sample,
    opened,
    unlabelled_landmarks,
    whole_sample,
)
from sts_napari.phantom.cbct import Scanner, treated_head
from sts_napari.phantom.eruption import as_child, with_impacted_teeth
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.jaws import Jaws, extract, framed
from sts_napari.teeth.codes import is_upper
from sts_napari.teeth.values import Label

# How many heads are simulated, and of those one in this many has generated jaws.
HEADS = {"dentition": 88, "whole": 48}
GENERATED = 8
Simulated = tuple[Array, Mask, float]  # a scan, its true mask, and its voxel in mm


def scans(data: Path, extent: str, folder: Path) -> Iterator[Simulated]:
    """The training scans of one extent. They are kept in `folder`, since three models use them."""
    with ProcessPoolExecutor() as pool:
        files = list(pool.map(partial(_stored, data, extent, folder), range(HEADS[extent])))
    for file in files:
        with np.load(file) as stored:
            for index, voxel in enumerate(stored["voxels"].tolist()):
                yield stored[f"arr_{2 * index}"], stored[f"arr_{2 * index + 1}"], voxel


def _stored(data: Path, extent: str, folder: Path, index: int) -> Path:
    file, rng = folder / f"{extent}-{index}.npz", np.random.default_rng([len(extent), index])
    if not file.exists():
        patients = jaw_data.patients(data, "train")
        if index % GENERATED == GENERATED - 1:
            jaws = generate_jaws(rng, 0.4)
        else:
            jaws = jaw_data.bites(patients[index % len(patients)])[int(rng.random() < 0.55)]
        made = list((of_dentition if extent == "dentition" else of_whole_head)(jaws, rng))
        with atomic_write(file) as out:
            arrays = [array for scan in made for array in scan[:2]]
            np.savez(out, *arrays, voxels=[scan[2] for scan in made])
    return file


def varied(jaws: Jaws, rng: np.random.Generator) -> Jaws:
    """Another patient with these jaws."""
    age = rng.choice(["child", "impacted", "plain"], p=[0.14, 0.4, 0.46])
    if age != "plain":
        jaws = (as_child if age == "child" else with_impacted_teeth)(jaws, rng)
    chance = rng.choice([0, 0.1, 0.3, 0.6], p=[0.4, 0.35, 0.18, 0.07])
    denture = rng.random() < 0.06
    gone = [c for c in jaws.crownward if rng.random() < chance or (denture and is_upper(c))]
    return extract(jaws, np.isin(jaws.teeth, gone)) if gone else jaws


def of_dentition(jaws: Jaws, rng: np.random.Generator) -> Iterator[Simulated]:
    """The teeth and a centimetre round them, at a usual voxel, a coarse one or a fine one."""
    edges = np.array([(side.start, side.stop) for side in bounding_box(jaws.teeth)])
    low, high = (edges.T - jaws.bite) * jaws.step + [[-10], [10]]
    jaws = framed(varied(jaws, rng), jaws.step, low.tolist(), high.tolist())
    head, teeth = treated_head(jaws, rng)
    plans: list[tuple[float, Box]] = [(rng.choice([0.25, 0.3, 0.3, 0.4]), ())]
    if rng.random() < 0.45:
        plans.append((rng.uniform(0.45, 1), ()))
    if teeth.any() and rng.random() < 0.55:
        voxel, centre = rng.uniform(0.08, 0.2), rng.choice(np.argwhere(teeth))
        reach = np.array([130, 110, 110]) * voxel * rng.uniform(1, 1.2, 3) / jaws.step
        plans.append((voxel, box_around(centre, reach, teeth.shape)))
    for voxel, field in plans:
        yield *Scanner.random(voxel, rng).scan(head, teeth, jaws.step, rng, field), voxel


def of_whole_head(jaws: Jaws, rng: np.random.Generator) -> Iterator[Simulated]:
    """The whole head, and a part of it. Small details are lost at this size, as in the finder."""
    step = 0.9
    jaws = varied(jaws, rng)
    if rng.random() < 0.06:
        jaws = extract(jaws, jaws.teeth > 0)
    jaws = framed(jaws, step, (-125, -40, -92), (75, 150, 92))
    head, teeth = treated_head(jaws, rng)
    middle = jaws.bite + rng.uniform((-25, 25, -8), (10, 50, 8)) / step
    part = box_around(middle, rng.uniform((30, 50, 50), (65, 85, 85)) / step, teeth.shape)
    for field in ((), part):
        scanner = replace(Scanner.random(step, rng), blur=rng.uniform(0.25, 0.6), sharpening=0)
        yield *scanner.scan(head, teeth, step, rng, field), step


def samples(data: Path, grid: Grid, folder: Path) -> Iterator[Sample]:
    """For the CBCT model. A few whole heads are among them, for when the finder finds nothing."""
    for index, (scan, teeth, voxel) in enumerate(scans(data, "dentition", folder)):
        if teeth.any():
            sample = labelled_sample(scan, (voxel,) * 3, Label(teeth, separated=True), grid)
            # A small field holds a few teeth, and should not be seen as often as a whole mouth.
            weight = min(opened(sample.image).size / 3e6, 1) * (0.6 if voxel > 0.5 else 1)
            yield replace(sample, weight=weight).on_disk(folder / f"sample-{index}")
    for index, (scan, teeth, voxel) in enumerate(islice(scans(data, "whole", folder), 1, 12, 2)):
        sample = whole_sample(scan, (voxel,) * 3, Label(teeth, separated=True), grid)
        bright = unlabelled_landmarks(opened(sample.image))
        yield replace(sample, landmarks=bright).on_disk(folder / f"head-{index}")


def finder_samples(data: Path, grid: Grid, folder: Path) -> Iterator[Sample]:
    for extent, weight in (("whole", 4.0), ("dentition", 1.0)):
        for scan, teeth, voxel in scans(data, extent, folder):
            sample = whole_sample(scan, (voxel,) * 3, Label(teeth, separated=False), grid)
            # As much time goes to bones that are no teeth as to the teeth.
            places = np.vstack([sample.landmarks, unlabelled_landmarks(opened(sample.image))])
            yield replace(sample, landmarks=places, weight=weight)
