from dataclasses import replace

import numpy as np
import pytest

from sts_napari.kinds import Kind
from sts_napari.phantom import dentistry
from sts_napari.phantom.cbct import Scanner, treated_head
from sts_napari.phantom.eruption import as_child, with_impacted_teeth
from sts_napari.phantom.examples import example
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.jaws import Jaws, close_bite, framed
from sts_napari.phantom.streaks import add_streaks
from sts_napari.phantom.tissues import absorption
from sts_napari.teeth.codes import FDI, is_left, is_upper, teeth_in
from sts_napari.teeth.survey import survey

JAWS = generate_jaws(np.random.default_rng(3), 0.7)


@pytest.mark.parametrize("kind", Kind)
def test_each_tooth_lies_in_its_quadrant_and_shows(kind):
    scan, mask = example(kind, 5)
    teeth = survey(mask)
    assert len(teeth) > 20 and set(teeth) <= FDI
    middle = np.mean([tooth.centre for code, tooth in teeth.items() if code % 10 == 1], axis=0)
    for code, tooth in teeth.items():
        assert (tooth.centre[-1] > mask.shape[-1] / 2) == is_left(code) or code % 10 == 1
        assert (tooth.centre[0] < middle[0]) == is_upper(code) or code % 10 > 6
    assert np.median(scan.array[mask > 0]) > np.quantile(scan.array[mask == 0], 0.75)
    assert np.array_equal(example(kind, 5)[0].array, scan.array)


def test_closing_the_bite_raises_only_the_lower_jaw():
    teeth = np.zeros((40, 12, 12), np.uint8)
    teeth[4:14, 2:10, 2:10], teeth[20:30, 2:10, 2:10] = 11, 41
    closed = close_bite(Jaws.of(teeth, np.zeros(teeth.shape, bool), 1.0)).teeth
    assert np.array_equal(closed == 11, teeth == 11)
    assert closed[14, 5, 5] == 41 and closed[25, 5, 5] == 0


def test_a_child_has_primary_teeth_over_their_successors():
    child = as_child(JAWS, np.random.default_rng(0))
    teeth = survey(child.teeth)
    pairs = [(code, code - 40) for code in teeth if code > 50 and code - 40 in teeth]
    assert len(pairs) >= 6 and {germ for _, germ in pairs} <= child.germs
    for primary, germ in pairs:
        assert (teeth[germ].centre[0] < teeth[primary].centre[0]) == is_upper(germ)


def test_impacted_teeth_lean_forward_and_take_no_other_tooths_place():
    jaws = with_impacted_teeth(JAWS, np.random.default_rng(2))
    moved = [
        c for c in teeth_in(jaws.teeth) if not np.array_equal(jaws.teeth == c, JAWS.teeth == c)
    ]
    assert moved and {code % 10 for code in moved} <= {3, 8}
    assert min(jaws.crownward[code][1] for code in moved) < -0.4


@pytest.mark.parametrize(("work", "stays"), [("crown", 1), ("implant", 0), ("pontic", 0)])
def test_a_crown_is_tooth_and_an_implant_or_pontic_is_not(work, stays, monkeypatch):
    monkeypatch.setattr(dentistry, "WORK", {work: 1})
    head, pulp = absorption(JAWS, np.random.default_rng(0))
    teeth = dentistry.treat(JAWS, head, pulp, np.random.default_rng(4))
    metal = (head > 2.4) & (JAWS.teeth > 0) & (pulp == 0)
    assert metal.sum() > 500 and abs((teeth[metal] > 0).mean() - stays) < 0.02


def test_metal_darkens_the_way_between_its_pieces_in_its_own_slices():
    head = np.full((12, 80, 80), 0.3, np.float32)
    head[4:8, 34:46, 14:26] = head[4:8, 34:46, 54:66] = 5
    add_streaks(head, 0.5, 0.8, np.random.default_rng(0))
    assert head[4:8, 38:42, 30:50].mean() < 0.1 < head[4:8, 10:20, 30:50].mean()
    assert np.allclose(head[:4], 0.3) and np.allclose(head[8:], 0.3)


@pytest.mark.parametrize("voxel", [0.08, 1.0])
def test_any_voxel_size_keeps_the_mask_on_the_teeth(voxel):
    rng = np.random.default_rng(1)
    jaws = framed(JAWS, 0.4, (-14, -6, -9), (0, 10, 9))
    head, teeth = treated_head(jaws, rng)
    scanner = replace(Scanner.random(voxel, rng), round_field=False)
    scan, mask = scanner.scan(head, teeth, jaws.step, rng)
    assert np.allclose(np.multiply(scan.shape, voxel), (14, 16, 18), atol=0.6)
    assert (mask > 0).mean() == pytest.approx((teeth > 0).mean(), rel=0.1)
    assert np.median(scan[mask > 0]) > np.quantile(scan[mask == 0], 0.8)
