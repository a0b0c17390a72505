import numpy as np
import pytest
from making import simulated
from scipy import ndimage

from sts_napari.kinds import Kind
from sts_napari.scoring.fair import fair_dice
from sts_napari.scoring.overlap import Overlap

TRUTH = simulated(Kind.PXI)[1] > 0
DEPTH = ndimage.distance_transform_edt(TRUTH) - ndimage.distance_transform_edt(~TRUTH)
NEAR_ENOUGH = 2.5  # pixels


def drafted(seed, error):
    wobble = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=TRUTH.shape), 8)
    return (DEPTH + error * wobble / wobble.std() > 0).astype(np.uint8)


def corrected(draft):
    """A dentist redraws where the draft is far off, and leaves the rest."""
    far_off = ndimage.maximum_filter((draft != TRUTH) & (abs(DEPTH) > NEAR_ENOUGH), 7)
    return np.where(far_off, TRUTH, draft).astype(np.uint8)


def test_the_model_that_drafted_a_label_has_no_head_start():
    own, equal, better, worse = drafted(0, 1.5), drafted(1, 1.5), drafted(2, 1.0), drafted(3, 2.5)
    label = corrected(own)
    plain = [Overlap.of(mask, label).dice for mask in (own, equal, better)]
    assert plain[0] > max(plain[1:]) + 0.01, "plain Dice prefers it even to a better model"
    fair = [fair_dice(mask, label, own, (1, 1)) for mask in (own, equal, better, worse)]
    assert fair[1] == pytest.approx(fair[0], abs=0.006)
    assert fair[2] > fair[0] > fair[3] + 0.01


def test_what_a_person_drew_is_judged_exactly():
    label, mask = TRUTH.astype(np.uint8), drafted(0, 1.5)
    for draft in (None, np.zeros_like(label)):
        assert fair_dice(mask, label, draft, (1, 1)) == Overlap.of(mask, label).dice
