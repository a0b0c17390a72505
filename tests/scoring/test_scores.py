import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blocks
from medpy import metric
from scipy import ndimage

from sts_napari.scoring.folders import evaluate_folders
from sts_napari.scoring.scores import challenge_score, score
from sts_napari.scoring.teeth import score_teeth


@pytest.mark.parametrize(
    ("dice", "iou", "hausdorff", "total"),
    [(0.939238, 0.982995, 0.027201, 0.962433), (0.805819, 0.837585, 0.159937, 0.825622)],
)
def test_the_leaderboards_scores(dice, iou, hausdorff, total):
    assert challenge_score(dice, iou, hausdorff) == pytest.approx(total, abs=1e-6)


def test_the_organisers_demo_case(data):
    demo = data / "cbct/sts2024-demo"
    scores = evaluate_folders(demo / "segs", demo / "gts").cases["Validation_0001_Mask"]
    got = scores.sts_dice, scores.sts_iou, scores.sts_hausdorff, scores.sts_score
    assert got == pytest.approx((0.924518, 0.929636, 0.030884, 0.939433), abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([(1.0, 1.0), (0.3, 0.3, 0.3), (1.0, 0.2, 0.4)]))
def test_against_medpy(seed, spacing):
    shape, rng = (17, 23, 12)[: len(spacing)], np.random.default_rng(seed)
    fields = [ndimage.gaussian_filter(rng.random(shape), 1.5) for _ in range(2)]
    a, b = (field > np.quantile(field, 0.7) for field in fields)
    scores = score(a * np.uint8(16), b * np.uint8(1), spacing)
    assert scores.dice == pytest.approx(metric.dc(a, b))
    assert scores.iou == pytest.approx(metric.jc(a, b))
    assert scores.hd95 == pytest.approx(metric.hd95(a, b, spacing))
    assert scores.sts_hausdorff == pytest.approx(metric.hd(a, b) / math.hypot(*shape))
    background = metric.jc(~a, ~b)
    assert scores.sts_iou == pytest.approx(
        background if len(shape) == 2 else (background + scores.iou) / 2
    )


@pytest.mark.parametrize("shape", [(3, 4), (3, 4, 12)])
def test_empty_against_empty_is_perfect_except_in_the_challenges_score(shape):
    empty, spacing = np.zeros(shape), (1.0,) * len(shape)
    scores = score(empty, empty, spacing)
    assert (scores.dice, scores.iou, scores.hd95) == (1, 1, 0)
    assert scores.sts_score == pytest.approx(0.3)
    missed = score(empty, np.ones(shape), spacing)
    assert (missed.dice, missed.sts_score, missed.hd95) == (0, 0, math.hypot(*shape))


def test_tooth_scores():
    truth, prediction = blocks(12, 11, 21, 22), blocks(13, 11, 21, 100)
    prediction[6:21][prediction[6:21] == 21] = 0  # a quarter of it is left
    scores = score_teeth(prediction, truth)
    assert scores.dice == pytest.approx((0 + 1 + 0.4 + 0) / 4)
    assert scores.identification == 1 / 5
