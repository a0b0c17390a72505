"""The teeth that the click models learn from, and their start from the drafting models."""

from collections.abc import Iterator
from pathlib import Path

import cbct_data
import pxi_data

from sts_napari.arrays import Array, Mask
from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import Example
from sts_napari.learning.grid import resize_mask, to_working
from sts_napari.learning.model import Model
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import dentition_of
from sts_napari.scans import read_scan
from sts_napari.teeth.survey import survey


def examples(kind: Kind, data: Path, grid: Grid, scans: Path) -> Iterator[Example]:
    for array, spacing, label in _panoramics(data) if kind is Kind.PXI else _volumes(data, scans):
        box = dentition_of(array, spacing, label)
        image = to_working(array[box], spacing, grid).half().numpy()
        mask = resize_mask(label[box], image.shape)
        for code, tooth in survey(mask).items():
            if tooth.size > 2 * grid.smallest_core:
                yield Example(image, mask, code, tooth)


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
