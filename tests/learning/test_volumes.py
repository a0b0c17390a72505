"""The shipped CBCT models: finding, outlining and numbering."""

import sys
from pathlib import Path

import numpy as np
import pytest
from making import simulated
from scipy import ndimage

from sts_napari.arrays import bounding_box
from sts_napari.kinds import Kind
from sts_napari.learning import inference
from sts_napari.learning.finder import dentition_box
from sts_napari.learning.inference import draft
from sts_napari.learning.model import shipped_model
from sts_napari.learning.numbering import numbered
from sts_napari.learning.samples import labelled_sample, opened, unlabelled_sample
from sts_napari.phantom.cbct import simulate_cbct
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.jaws import extract, framed
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.teeth import score_teeth
from sts_napari.segmenting import segment
from sts_napari.teeth.codes import FDI, is_upper, teeth_in
from sts_napari.teeth.split import as_unnumbered
from sts_napari.teeth.values import Label

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
import real_volumes

REAL_TEETH = sorted({10 * q + p for q in range(1, 5) for p in range(1, 7)} - {36} | {37})


def head(seed, toothless=False):
    rng = np.random.default_rng(seed)
    jaws = generate_jaws(rng, 0.8)
    jaws = extract(jaws, (jaws.teeth > 0) & toothless)
    return simulate_cbct(framed(jaws, 0.8, (-60, -30, -70), (50, 125, 70)), rng)


def test_only_the_dentition_of_a_head_is_segmented_or_kept_for_training():
    (scan, truth), model = head(0), shipped_model(Kind.CBCT)
    result = draft(model, scan, (0.8,) * 3)
    assert scan[result.seen].size < 0.3 * scan.size
    assert np.count_nonzero(truth[result.seen]) == np.count_nonzero(truth)
    assert Overlap.of(result.mask, truth).dice > 0.85
    assert score_teeth(result.mask, truth).identification > 0.85
    for sample in (
        unlabelled_sample(scan, (0.8,) * 3, model.recipe.grid),
        labelled_sample(scan, (0.8,) * 3, Label(truth, True), model.recipe.grid),
    ):
        assert opened(sample.image).size * 0.4**3 < 0.3 * scan.size * 0.8**3


def test_a_toothless_head_gives_an_empty_mask():
    assert not draft(shipped_model(Kind.CBCT), head(1, toothless=True)[0], (0.8,) * 3).mask.any()


def test_teeth_that_the_finder_cuts_through_are_drafted_whole(monkeypatch):
    scan, _ = simulated(Kind.CBCT)
    whole, (down, *others) = segment(scan), dentition_box(scan.array, scan.geometry.spacing)
    monkeypatch.setattr(inference, "dentition_box", lambda *_: (slice(down.start, 70), *others))
    assert np.count_nonzero(whole[70:]) > 1000 and Overlap.of(segment(scan), whole).dice > 0.98


def test_numbers_follow_the_patients_sides_whatever_the_voxel():
    truth = generate_jaws(np.random.default_rng(40)).teeth
    for mask, spacing in ((truth, (0.5,) * 3), (truth[::2], (1, 0.5, 0.5))):
        assert np.array_equal(numbered(as_unnumbered(mask), mask > 0, spacing)[0], mask)


@pytest.mark.parametrize("wide", [False, True])
def test_the_real_cbct_comes_out_as_its_24_teeth(data, wide):
    scan = real_volumes.real_scan(data)
    mask = segment(real_volumes.in_a_head(scan) if wide else scan)
    assert teeth_in(mask) == REAL_TEETH
    for code in REAL_TEETH:  # none is a stump, and none has run into its neighbour or the bone
        side = bounding_box(mask == code)[0]
        assert 14 < (side.stop - side.start) * 0.2 < 28
        assert 150 < np.count_nonzero(mask == code) * 0.2**3 < (1200 if code % 10 > 5 else 700)


def test_teeth_are_found_through_streaks_and_nothing_on_the_spine(data):
    scan = real_volumes.visible_human(data)
    mask = segment(scan)
    codes = FDI & set(teeth_in(mask))
    assert min(sum(map(is_upper, codes)), len(codes) - sum(map(is_upper, codes))) >= 12
    metal, _ = ndimage.label(scan.array > 2976)  # it blooms far beyond the crowns
    for crown in np.flatnonzero(np.bincount(metal.ravel()) > 20)[1:]:
        assert (mask[metal == crown] > 0).mean() > 0.1, "the crowned teeth are among them"
    assert not mask[:, real_volumes.SPINE_ROW :].any()
    assert codes == set(teeth_in(mask)), "nor on the marker tube along the cheek"


def test_true_masks_get_their_numbers_back_where_those_are_possible(data):
    for (truth, spacing), doubtful in zip(
        real_volumes.true_masks(data), real_volumes.IMPOSSIBLE, strict=True
    ):
        ours = numbered(as_unnumbered(truth), truth > 0, spacing)[0]
        assert set(np.unique(truth[ours != truth])) <= doubtful
