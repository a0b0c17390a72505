"""The teeth that the click models learn from, and their start from the drafting models."""

from collections.abc import Iterator
from pathlib import Path

import cbct_data
import pxi_data

from sts_napari.arrays import Array, Mask
from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import Example, examples_of
from sts_napari.learning.model import Model
from sts_napari.learning.recipe import Grid
from sts_napari.scans import read_scan


def examples(kind: Kind, data: Path, grid: Grid, scans: Path) -> Iterator[Example]:
    for array, spacing, label in _panoramics(data) if kind is Kind.PXI else _volumes(data, scans):
        yield from examples_of(array, spacing, label, grid)


def _panoramics(data: Path) -> Iterator[tuple[Array, tuple[float, ...], Mask]]:
    """AKUDENTAL is left out, so that clicks can be measured on a device they never saw."""
    for path in pxi_data.images(data, "abdi/train") + pxi_data.images(data, "hitl"):
        label = pxi_data.label_of(path)
        if label.separated and path not in pxi_data.tuning_images(data):
            scan = read_scan(path)
            yield scan.array, scan.geometry.spacing, label.mask


def _volumes(data: Path, folder: Path) -> Iterator[tuple[Array, tuple[float, ...], Mask]]:
    for scan, teeth, voxel in cbct_data.scans(data, "dentition", folder):
        if voxel < 0.7 and teeth.any():
            yield scan, (voxel,) * 3, teeth


def start_from(model: Model, drafter: Model) -> None:
    ours, theirs = model.network.state_dict(), drafter.network.state_dict()
    stem = ours["stem.0.weight"] * 0.3
    stem[:, :1] = theirs["stem.0.weight"]
    # The head's first channels are the tooth's; the core's are not needed.
    head = {name: theirs[name][: len(ours[name])] for name in ("head.weight", "head.bias")}
    model.network.load_state_dict(theirs | head | {"stem.0.weight": stem})
