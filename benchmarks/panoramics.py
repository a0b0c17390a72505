"""Every figure for panoramics, beside the peers: python benchmarks/panoramics.py [PART...]

The parts are accuracy, speed and clicks. The models that leave a device or a fold out are
trained here if models/build/ does not have them.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
import torch
from common import borrow, data, panoramics, seconds, table
from monai.networks.nets.segresnet import SegResNet
from PIL import Image
from sam import Sam
from trials import from_nothing

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import deepest_error
from sts_napari.learning.clicks import Click, Clicker, Run
from sts_napari.learning.inference import draft
from sts_napari.learning.model import CLICK_CHANNELS, Model, load_model, shipped_model
from sts_napari.scans import read_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.teeth import score_teeth
from sts_napari.shipped import shipped_weights
from sts_napari.teeth.codes import FDI, teeth_in

build, pxi_data = borrow("models", "build"), borrow("models", "pxi_data")
CLICKS = 5
PIXELS = 1.0, 1.0
Answer = Callable[[tuple[int, ...], bool], Array]


def model_without(images: str) -> Model:
    return load_model(build.pxi(data(), images))


def accuracy() -> None:
    held_out, rows = pxi_data.held_out(data()), []
    plans = {
        "shipped": [(shipped_model(Kind.PXI), pxi_data.images(data(), "abdi/test"))],
        "never saw the device": [
            (model_without(name), held_out[name]) for name in ("akudental", "hitl")
        ],
        "two-fold cross-validation": [
            (model_without(name), held_out[name]) for name in ("fold-1", "fold-2")
        ],
    }
    for words, plan in plans.items():
        results = defaultdict(list)
        for model, paths in plan:
            for path in paths:
                folder = path.parents[1].relative_to(data() / "pxi").as_posix()
                image, truth = read_scan(path).array, pxi_data.label_of(path).mask
                mask = draft(model, image, PIXELS).mask
                results[folder].append(_figures(mask, truth))
                if folder == "akudental":
                    counted = mask * ~pxi_data.bare_crowns(image, truth)
                    results["akudental, metal ignored"].append(_figures(counted, truth))
        rows += [
            [folder, len(cases), words, *np.mean(cases, axis=0).tolist()]
            for folder, cases in results.items()
        ]
    table(
        ["cases", "n", "model", "Dice", "precision", "recall", "identification", "Dice per tooth"],
        rows,
    )


def _figures(mask: Mask, truth: Mask) -> list[float]:
    overlap = Overlap.of(mask, truth)
    figures = [overlap.dice, overlap.both / max(overlap.predicted, 1), overlap.both / overlap.true]
    if FDI.isdisjoint(teeth_in(truth)):
        return figures
    teeth = score_teeth(mask, truth)
    return [*figures, teeth.identification, teeth.dice]


def speed() -> None:
    image = np.asarray(Image.fromarray(next(panoramics("abdi/test"))[0]).resize((3000, 1400)))
    peer = SegResNet(spatial_dims=2, init_filters=64, in_channels=1, out_channels=2).eval()
    with torch.no_grad():
        theirs = seconds(lambda: peer(torch.rand(1, 1, 320, 640)))
    rows = [["SegResNet-64, one pass over 640x320, fp32", theirs, 1.0]]
    for bf16, words in (("1", "as shipped"), ("0", "without bf16")):
        os.environ["STS_NAPARI_BF16"] = bf16
        ours = seconds(lambda: draft(shipped_model(Kind.PXI), image, PIXELS), 11)
        rows.append([f"decoded 3000x1400 image to numbered teeth, {words}", ours, ours / theirs])
    del os.environ["STS_NAPARI_BF16"]
    table(["", "seconds", "share of the peer"], rows)


def _clicking(
    answer: Answer, present: Array, truth: Array, times: list[float], taken: Array | None = None
) -> list[float]:
    """IoU before and after each click, which goes to the deepest point of the largest error."""
    scores = [Overlap.of(present, truth).iou]
    for _ in range(CLICKS):
        if (
            click := deepest_error(present, truth if taken is None else truth & ~taken)
        ) is not None:
            began = time.perf_counter()
            present = answer(*click)
            times.append(time.perf_counter() - began)
        scores.append(Overlap.of(present, truth).iou)
    return scores


def _ours(clicker: Clicker, mask: Mask, code: int) -> Answer:
    run = Run(made_it=not mask.any())

    def answer(pixel: tuple[int, ...], adds: bool) -> Array:
        nonlocal mask, run
        edit, run = clicker.correct(mask, code, Click(pixel, adds), run)
        mask = edit.applied(mask)
        return np.asarray(mask == code)

    return answer


def _drafted_teeth(drafted: Mask, truth: Mask) -> Iterator[tuple[int, Array]]:
    """Each true tooth with the drafted tooth that covers most of it."""
    for code in teeth_in(truth):
        counts = np.bincount(drafted[truth == code], minlength=2)
        if counts[1:].any():
            yield int(counts[1:].argmax()) + 1, truth == code


def clicks() -> None:
    model, drafter = (
        load_model(shipped_weights("pxi-clicks"), CLICK_CHANNELS),
        load_model(from_nothing(77, False, 0)[1]),  # it knows only abdi/train
    )
    scores: dict[str, list[list[float]]] = defaultdict(list)
    times: dict[str, list[float]] = defaultdict(list)
    waits: dict[str, list[float]] = defaultdict(list)
    sam = Sam()
    for image, truth in panoramics("akudental"):
        began = time.perf_counter()
        clicker = Clicker(model, image, PIXELS)
        waits["ours, from nothing"].append(time.perf_counter() - began)
        empty, name = np.zeros_like(truth), "ours, from nothing"
        for code in teeth_in(truth):
            scores[name].append(
                _clicking(_ours(clicker, empty, code), empty > 0, truth == code, times[name])
            )
        drafted, name = draft(drafter, image, PIXELS).mask, "ours, from the draft"
        for code, tooth in _drafted_teeth(drafted, truth):
            # No click may change another tooth, so none is spent on what a neighbour holds.
            taken = ~np.isin(drafted, (0, code))
            scores[name].append(
                _clicking(_ours(clicker, drafted, code), drafted == code, tooth, times[name], taken)
            )
        box, name = bounding_box(truth, margin=60), "SAM 2.1 tiny, from nothing"
        began = time.perf_counter()
        sam.embed(image[box])
        waits[name].append(time.perf_counter() - began)
        for code in teeth_in(truth):
            scores[name].append(
                _clicking(sam.for_one_tooth(), empty[box] > 0, truth[box] == code, times[name])
            )
    rows = [
        [
            name,
            len(runs),
            *np.mean(runs, axis=0).tolist(),
            round(1000 * median(times[name])),
            round(1000 * median(waits[name])) if waits[name] else "",
        ]
        for name, runs in scores.items()
    ]
    table(
        [
            "mean IoU on akudental",
            "teeth",
            "0 clicks",
            *map(str, range(1, CLICKS + 1)),
            "ms a click",
            "ms a case",
        ],
        rows,
    )
    steps = np.diff(scores["ours, from the draft"], axis=1)
    better, worse = (steps > 0).mean(), (steps < -0.01).mean()
    print(f"\nFrom the draft, {better:.1%} of clicks raise the IoU; {worse:.1%} lose over 0.01.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, clicks)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
