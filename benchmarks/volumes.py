"""The CBCT model's figures: python benchmarks/volumes.py

No real CBCT with a mask is at hand, so Dice is measured on simulated scans.
"""

from statistics import fmean

import numpy as np
from common import borrow, data, table

from sts_napari.kinds import Kind
from sts_napari.learning.inference import draft
from sts_napari.scans import read_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.segmenting import segment, shipped_model

SCANS_PER_PATIENT = 4
SMALLEST_TOOTH = 100  # cubic mm

if __name__ == "__main__":
    rng, model = np.random.default_rng(1), shipped_model(Kind.CBCT)
    dice = [
        Overlap.of(draft(model, scan, (step,) * 3).mask, truth).dice
        for path in sorted((data() / "cbct/jaw-labels/test").iterdir())
        for scan, truth, step in borrow("models", "cbct_data").scans_of(
            path, SCANS_PER_PATIENT, rng
        )
    ]
    real = read_scan(data() / "cbct/real/dentition.nii.gz")
    volumes = np.bincount(segment(real).ravel())[1:] * np.prod(real.geometry.spacing)
    teeth, pieces = int((volumes >= SMALLEST_TOOTH).sum()), int((volumes > 0).sum())
    table(
        ["", "result"],
        [
            [f"mean Dice on {len(dice)} simulated scans of jaw-labels/test", fmean(dice)],
            ["the lowest of them", min(dice)],
            ["separate teeth in the real scan, which has 24", teeth],
            ["stray pieces in the real scan", pieces - teeth],
        ],
    )
