"""Every figure for CBCT, beside the peer: python benchmarks/volumes.py [PART...]

The parts are simulated, real, numbering, clicks, speed and retraining. No real CBCT with a mask is
at hand, so Dice is measured on simulated scans.
"""

import math
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import real_volumes
import torch
from common import borrow, command, data, large_cbct, seconds, table
from monai.networks.nets.dynunet import DynUNet

from sts_napari.arrays import Mask, bounding_box
from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import deepest_error
from sts_napari.learning.clicks import Click, Clicker, Run
from sts_napari.learning.inference import draft
from sts_napari.learning.model import CLICK_CHANNELS, load_model, shipped_model
from sts_napari.learning.numbering import numbered
from sts_napari.scans import Scan, read_scan, write_mask
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.teeth import score_teeth
from sts_napari.segmenting import segment
from sts_napari.shipped import shipped_weights
from sts_napari.teeth.codes import FDI, teeth_in
from sts_napari.teeth.split import as_unnumbered

cbct_data, jaw_data = borrow("models", "cbct_data"), borrow("models", "jaw_data")
HEADS_PER_BITE = 4


def test_scans(heads: int = HEADS_PER_BITE) -> Iterator[tuple[Mask, Mask, float]]:
    """The test patients, varied and scanned as the training patients were."""
    for index, (path, bite, _) in enumerate(
        product(jaw_data.patients(data(), "test"), (0, 1), range(heads))
    ):
        rng = np.random.default_rng([2027, index])
        yield from cbct_data.of_dentition(jaw_data.bites(path)[bite], rng)


def simulated() -> None:
    groups = defaultdict(list)
    for scan, truth, voxel in test_scans():
        mask = draft(shipped_model(Kind.CBCT), scan, (voxel,) * 3).mask
        permanent = truth * (truth < 50)
        figures = Overlap.of(mask, truth).dice, score_teeth(mask, permanent).identification
        name = "0.25 to 0.4 mm" if 0.2 < voxel < 0.41 else "0.45 to 1 mm"
        groups["0.08 to 0.2 mm, a few teeth" if voxel <= 0.2 else name].append(figures)
    groups["all"] = [figures for group in groups.values() for figures in group]
    table(
        ["simulated scans of jaw-labels/test", "n", "Dice", "lowest", "identification"],
        [
            [name, len(rows), np.mean(rows, 0)[0], np.min(rows, 0)[0], np.mean(rows, 0)[1]]
            for name, rows in groups.items()
        ],
    )


def real() -> None:
    scan, rows = real_volumes.real_scan(data()), []
    for name, volume in {
        "the real CBCT (24 teeth)": scan,
        "the same, set into a simulated head": real_volumes.in_a_head(scan),
        "Visible Human": real_volumes.visible_human(data()),
    }.items():
        mask = segment(volume)
        codes, step = teeth_in(mask), volume.geometry.spacing[0]
        heights = [bounding_box(mask == code)[0] for code in codes if code in FDI]
        lengths = [(side.stop - side.start) * step for side in heights]
        spine = np.count_nonzero(mask[:, real_volumes.SPINE_ROW :]) if step == 1 else ""
        span = f"{min(lengths):.0f} to {max(lengths):.0f}"
        rows.append([name, len(lengths), len(codes) - len(lengths), span, spine])
    table(["scan", "numbered teeth", "other pieces", "heights, mm", "voxels on the spine"], rows)


def numbering() -> None:
    jaws = [jaw_data.bites(path)[0] for path in jaw_data.patients(data(), "test")]
    rows = []
    sets: dict[str, list[tuple[Mask, tuple[float, ...]]]] = {
        "sts2024-demo/gts": list(real_volumes.true_masks(data())),
        "jaw-labels/test (model-labelled)": [(one.teeth, (one.step,) * 3) for one in jaws],
    }
    for name, masks in sets.items():
        pairs = [
            (numbered(as_unnumbered(truth), truth > 0, spacing)[0], truth)
            for truth, spacing in masks
        ]
        scores = [score_teeth(ours, truth).identification for ours, truth in pairs]
        differing = (" ".join(map(str, teeth_in(truth * (ours != truth)))) for ours, truth in pairs)
        teeth = sum(len(teeth_in(truth)) for truth, _ in masks)
        rows.append([name, teeth, np.mean(scores), "; ".join(filter(None, differing))])
    table(["true outlines, numbers hidden", "teeth", "identification", "codes that differ"], rows)


def clicks() -> None:
    """A tooth is deleted from the mask and clicked back; then the largest error is clicked."""
    model, runs = load_model(shipped_weights("cbct-clicks"), CLICK_CHANNELS), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        large_cbct(Path(folder, "large.nii.gz"), 0)
        large = read_scan(Path(folder, "large.nii.gz"))
    cases = [
        ("simulated, against the truth", *scan) for scan in test_scans(1) if 0.2 < scan[2] < 0.41
    ]
    cases.append(
        ("real teeth in 640x640x400, against our draft", large.array, segment(large), 0.25)
    )
    for name, scan, truth, voxel in cases:
        clicker = Clicker(model, scan, (voxel,) * 3)
        for code in teeth_in(truth):
            box = bounding_box(truth == code, margin=30)
            mask, run, wanted, figures = truth * (truth != code), Run(), truth[box] == code, []
            for index in range(3):
                point, adds = deepest_error(mask[box] == code, wanted) or ((0, 0, 0), False)
                pixel = tuple(at + side.start for at, side in zip(point, box, strict=True))
                began = time.perf_counter()
                if index:
                    edit, run = clicker.correct(mask, code, Click(pixel, adds), run)
                else:
                    edit, run = clicker.click(mask, pixel, run, code)
                mask[edit.box] = edit.content
                figures += [Overlap.of(mask[box] == code, wanted).dice, time.perf_counter() - began]
            runs[name].append(figures)
    table(
        ["teeth", "n", "Dice, 1 click", "2", "3", "seconds, first click"],
        [
            [name, len(r), *np.mean(r, 0)[::2], median(one[1] for one in r)]
            for name, r in runs.items()
        ],
    )


def speed() -> None:
    """The peer is nnU-Net's network at 0.4 mm in 128-voxel windows that overlap by half."""
    with tempfile.TemporaryDirectory() as folder:
        large_cbct(Path(folder, "large.nii.gz"), 1)
        runs = [
            command("segment", Path(folder, "large.nii.gz"), "-o", Path(folder, str(run)))
            for run in range(3)
        ]
    ours, memory = np.median(runs, axis=0)
    strides, filters = [1, 2, 2, 2, 2, 2], [32, 64, 128, 256, 320, 320]
    peer = DynUNet(3, 1, 2, [3] * 6, strides, strides[1:], filters).eval()
    windows = math.prod(math.ceil((side * 0.25 / 0.4 - 128) / 64) + 1 for side in (640, 640, 400))
    with torch.no_grad():
        theirs = windows * seconds(lambda: peer(torch.rand(1, 1, 128, 128, 128)), 2)
    table(
        ["640x640x400 at 0.25 mm", "seconds", "GB", "times ours"],
        [
            ["`sts-napari segment`, from .nii.gz to .nii.gz, start-up included", ours, memory, 1.0],
            [
                f"nnU-Net's network alone, fp32: one window, times {windows}",
                theirs,
                "",
                theirs / ours,
            ],
        ],
    )


def retraining() -> None:
    """Memory must not grow with the pool. Every scan is the large one, with other noise."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        project, root = Path(folder, "project"), Path(folder)
        for seed in range(5):
            scan: Scan = large_cbct(root / f"accepted/image/{seed}.nii.gz", seed)
            write_mask(root / f"accepted/mask/{seed}.nii.gz", segment(scan), scan.geometry)
        command("import", project, root / "accepted", "--accept")
        for seeds in (range(5, 6), range(6, 13)):
            for seed in seeds:
                large_cbct(root / f"pool/{seed}.nii.gz", seed)
            command("import", project, root / "pool")
            rows.append([seeds.stop - 5, command("train", project, "--minutes", 1)[1]])
    table(["unlabelled 640x640x400 scans beside 5 accepted", "most GB"], rows)


if __name__ == "__main__":
    parts = {p.__name__: p for p in (simulated, real, numbering, clicks, speed, retraining)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
