"""The numbered outlines that the numbering models learn from."""

import json
from pathlib import Path

import jaw_data
import numpy as np

from sts_napari.arrays import Array
from sts_napari.kinds import Kind
from sts_napari.learning.numbering import NUMBERS
from sts_napari.learning.numbering_lesson import Source
from sts_napari.phantom.arches import vary as vary_arch
from sts_napari.phantom.dentitions import vary
from sts_napari.phantom.eruption import as_child, with_impacted_teeth
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.jaws import Jaws, framed
from sts_napari.teeth.outlines import SURFACE_POINTS, Outline, surfaces_of

Dentition = tuple[dict[int, Outline], Array]
GENERATED = 8


def source(kind: Kind, data: Path) -> Source:
    if kind is Kind.PXI:
        patients = dentitions(data)
        return lambda rng: vary(*patients[rng.integers(len(patients))], rng)
    rng = np.random.default_rng(0)
    jaws = [bite for path in jaw_data.patients(data, "train") for bite in jaw_data.bites(path)]
    jaws = [framed(one, 0.5, (-45, -15, -45), (45, 70, 45)) for one in jaws]
    jaws += [generate_jaws(rng) for _ in range(GENERATED)]

    def surfaces(one: Jaws) -> dict[int, Outline]:
        return surfaces_of(one.teeth, (one.step,) * 3, 2 * SURFACE_POINTS)

    plain = [*map(surfaces, jaws)]
    arches = plain + [surfaces(with_impacted_teeth(one, rng)) for one in jaws * 2]
    arches += [surfaces(as_child(one, rng)) for one in jaws[::3]]
    return lambda rng: (vary_arch(arches[rng.integers(len(arches))], plain, rng), np.ones(3))


def dentitions(data: Path, *, tuning: bool = False) -> list[Dentition]:
    """One patient in ten is kept from training, to choose designs on."""
    patients = json.loads((data / "pxi/akudental-outlines.json").read_text())
    result = []
    for index, (_, patient) in enumerate(sorted(patients.items())):
        outlines = [
            (t["fdi"], Outline.of_polygon(np.array(t["points"], float)[:, ::-1]))
            for t in patient["teeth"]
        ]
        # Of a tooth that was drawn in parts, the largest stands for it.
        teeth = {
            code: o for code, o in sorted(outlines, key=lambda t: t[1].area) if code in NUMBERS
        }
        if teeth and (index % 10 == 0) == tuning:
            result.append((teeth, np.array([patient["height"], patient["width"]], float)))
    return result
