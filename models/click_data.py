"""The teeth that the click model learns from, and its start from the panoramic model."""

from collections.abc import Iterator
from pathlib import Path

import pxi_data

from sts_napari.learning.click_lesson import Example
from sts_napari.learning.grid import resize_mask, to_working
from sts_napari.learning.model import Model
from sts_napari.learning.recipe import Grid
from sts_napari.scans import read_scan
from sts_napari.teeth.survey import survey


def examples(data: Path, grid: Grid) -> Iterator[Example]:
    """AKUDENTAL is left out, so that clicks can be measured on a device they never saw."""
    for path in pxi_data.images(data, "abdi/train") + pxi_data.images(data, "hitl"):
        label = pxi_data.label_of(path)
        if label.separated and path not in pxi_data.tuning_images(data):
            scan = read_scan(path)
            image = to_working(scan.array, scan.geometry.spacing, grid).half().numpy()
            mask = resize_mask(label.mask, image.shape)
            for code, tooth in survey(mask).items():
                if tooth.size > 2 * grid.smallest_core:
                    yield Example(image, mask, code, tooth)


def start_from(model: Model, panoramic: Model) -> None:
    ours, theirs = model.network.state_dict(), panoramic.network.state_dict()
    stem = ours["stem.0.weight"] * 0.3
    stem[:, :1] = theirs["stem.0.weight"]
    # The head's first channels are the tooth's; the core's are not needed.
    head = {name: theirs[name][: len(ours[name])] for name in ("head.weight", "head.bias")}
    model.network.load_state_dict(theirs | head | {"stem.0.weight": stem})
