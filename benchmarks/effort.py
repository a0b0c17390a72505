"""The clicks that bring every tooth of a case to IoU 0.85: python benchmarks/effort.py

One simulated dentist works on our draft, and on nothing with SAM 2.1 tiny. Each click goes to the
deepest point of a tooth's largest error, and a tooth is given up after twenty.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from common import table
from sam import Sam
from scipy.optimize import linear_sum_assignment
from trials import case, from_nothing, images

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.learning.click_lesson import deepest_error
from sts_napari.learning.clicks import Clicker, Run
from sts_napari.learning.inference import draft
from sts_napari.learning.model import Model, load_model, shipped_model
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in

ENOUGH, PATIENCE, PIXELS = 0.85, 20, (1.0, 1.0)
Effort = tuple[int, int]  # a case's clicks, and its teeth that were given up


def matched(mask: Mask, truth: Mask) -> dict[int, tuple[int, float]]:
    """For each true tooth: the tooth of `mask` that stands for it, or 0, and their IoU."""
    box = bounding_box(mask | truth)
    both = np.bincount((truth[box] * np.int32(256) + mask[box]).ravel(), minlength=256**2)
    both = both.reshape(256, 256)
    iou = (both / np.maximum(both.sum(0) + both.sum(1)[:, None] - both, 1))[:, 1:]
    codes = teeth_in(truth)
    pairs = zip(codes, linear_sum_assignment(iou[codes], maximize=True)[1].tolist(), strict=True)
    return {code: (at + 1 if iou[code, at] else 0, float(iou[code, at])) for code, at in pairs}


def from_our_draft(model: Model, image: Array, truth: Mask) -> Effort:
    """With the window's Click tool, which decides for itself which tooth a click is about. A
    tooth that a later click spoils is taken up again, and a false tooth costs a click to delete."""
    mask, run, spent = draft(model, image, PIXELS).mask, Run(), Counter[int]()
    clicker = Clicker(model.click_model, image, PIXELS)
    while True:
        teeth = matched(mask, truth)
        short = [code for code, (_, iou) in teeth.items() if iou < ENOUGH]
        if not (code := next((code for code in short if spent[code] < PATIENCE), 0)):
            false = set(teeth_in(mask)) - {ours for ours, _ in teeth.values()}
            return spent.total() + len(false), len(short)
        click = deepest_error(mask == (teeth[code][0] or -1), truth == code)
        assert click is not None
        edit, run = clicker.click(mask, click[0], run)
        mask, spent[code] = edit.applied(mask), spent[code] + 1


def with_sam(sam: Sam, image: Array, truth: Mask) -> Effort:
    """SAM is given the teeth's box, and its teeth may overlap. Both are in its favour."""
    box, clicks, given_up = bounding_box(truth, margin=60), 0, 0
    sam.embed(image[box])
    for code in teeth_in(truth):
        tooth, answer = truth[box] == code, sam.for_one_tooth()
        present = np.zeros_like(tooth)
        for _ in range(PATIENCE):
            click = deepest_error(present, tooth)
            assert click is not None
            present, clicks = answer(*click), clicks + 1
            if Overlap.of(present, tooth).iou >= ENOUGH:
                break
        else:
            given_up += 1
    return clicks, given_up


def with_single_teeth(paths: Iterable[Path]) -> Iterator[tuple[Array, Mask]]:
    for scan, label in map(case, paths):
        if label.separated and label.mask.any():
            yield scan.array, label.mask


if __name__ == "__main__":
    sam, rows = Sam(), []
    drafters = {
        "abdi/test": shipped_model("pxi"),
        "akudental": load_model(from_nothing(77, False, 0)[1]),  # it knows only abdi/train
    }
    for folder, model in drafters.items():
        cases = [*with_single_teeth(images(folder))]
        ours = np.mean([from_our_draft(model, *one) for one in cases], axis=0).tolist()
        theirs = np.mean([with_sam(sam, *one) for one in cases], axis=0).tolist()
        teeth = float(np.mean([len(teeth_in(truth)) for _, truth in cases]))
        rows.append([folder, len(cases), teeth, *ours, *theirs, ours[0] / theirs[0]])
    head = ["ours: clicks", "given up", "SAM: clicks", "given up", "ours over SAM's"]
    table(["for each case of", "n", "teeth", *head], rows)
