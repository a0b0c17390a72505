"""What only a CBCT needs: the arch, its overviews, and carrying corrections between slices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sts_napari.errors import UserError
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth import edits
from sts_napari.teeth.arch import STEP, Arch
from sts_napari.teeth.between import carried
from sts_napari.teeth.codes import LOWER, UPPER
from sts_napari.teeth.neighbours import with_number
from sts_napari.teeth.surface import Surface
from sts_napari.teeth.survey import survey
from sts_napari.teeth.unrolled import Unrolled, arch_of

MASK, SPACING = generate_jaws(np.random.default_rng(3)).teeth, (0.5,) * 3
TEETH = survey(MASK)


@given(st.sets(st.sampled_from(sorted(TEETH)), min_size=1))
def test_the_arch_passes_near_any_teeth_that_are_left(codes):
    teeth = {code: TEETH[code] for code in codes}
    arch = arch_of(teeth, SPACING)
    assert np.allclose(np.linalg.norm(np.diff(arch.points, axis=0), axis=1), STEP, atol=0.15)
    for tooth in teeth.values():
        at = np.multiply(tooth.centre, SPACING)[1:]
        assert np.linalg.norm(arch.points[arch.nearest(at)] - at) < 11


def test_teeth_on_one_spot_still_have_an_arch():
    assert np.isfinite(Arch.through(np.array([[5.0, 5.0], [5.0, 5.0]])).tangents).all()


def test_the_unrolled_picture_shows_each_tooth_once_in_order_and_leads_back_to_it():
    unrolled = Unrolled((MASK > 0) * 100, SPACING, TEETH)
    labels = unrolled.labels(MASK)
    assert unrolled.image[labels > 0].mean() > 5 * unrolled.image[labels == 0].mean()
    for row in (UPPER, LOWER):
        columns = [np.nonzero(labels == code)[1] for code in row if code in TEETH]
        assert (np.diff([column.mean() for column in columns]) > 0).all()
        assert max(np.ptp(column) for column in columns) * STEP < 17
    for pixel in np.argwhere(labels)[::97]:
        assert MASK[unrolled.voxel_at(*pixel, MASK)] == labels[*pixel]
    assert unrolled.suits(TEETH)
    assert not Unrolled(MASK, SPACING, {11: TEETH[11], 21: TEETH[21]}).suits(TEETH)


def test_the_surface_is_seen_as_a_dentist_sees_the_patient():
    surface = Surface(MASK, SPACING, TEETH)

    def middle(code, *angles):
        return np.argwhere(surface.picture(*angles).codes == code).mean(axis=0)

    assert middle(12, 0, 0)[1] < middle(22, 0, 0)[1] and middle(11, 0, 0)[0] < middle(41, 0, 0)[0]
    from_the_left = surface.picture(np.pi / 2, 0).codes
    assert (from_the_left == 26).sum() > 5 * (from_the_left == 16).sum()
    assert not Surface(MASK * 0, SPACING, {}).picture(0, 0).codes.any()


def slanting_root(lean):
    z, y, x = np.ogrid[:21, :60, :60]
    return (np.hypot(y - 30, x - 15 - lean * z) < 7 - z / 7) * np.uint8(36)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("lean", [0, 0.3, 1.2])
def test_a_missed_root_is_filled_in_from_three_slices_round_its_neighbour(axis, lean):
    root, mask = slanting_root(lean), np.zeros((21, 60, 60), np.uint8)
    mask[5, 30, 15 + round(5 * lean)] = 37
    before = {index: mask[index].copy() for index in (0, 10, 20)}
    mask[::10] = root[::10]
    turned = np.moveaxis(mask, 0, axis)
    result = np.moveaxis(carried(turned, axis, before, (0.3,) * 3).applied(turned), axis, 0)
    assert Overlap.of(result == 36, root > 0).iou > 0.88
    assert np.array_equal(result == 37, mask == 37) and np.array_equal(result[::10], mask[::10])


def test_a_leak_is_cut_off_between_and_the_far_side_keeps_its_detail():
    root = slanting_root(0)
    root[4:7, 28:32, 5:12] = 36  # a real bulge, far from the correction
    leaking = root.copy()
    leaking[:, 26:35, 15:32] = 36
    mask, before = leaking.copy(), {index: leaking[index] for index in (0, 10)}
    mask[[0, 10]] = root[[0, 10]]
    result = carried(mask, 0, before, (0.3,) * 3).applied(mask)
    assert Overlap.of(result[:11], root[:11]).iou > 0.95
    assert result[4:7, 28:32, 5:12].all() and np.array_equal(result[11:], leaking[11:])
    with pytest.raises(UserError, match="two or more slices"):
        carried(leaking, 0, before, (0.3,) * 3)  # both corrections were undone


def test_islands_go_from_one_tooth_or_from_all():
    mask = MASK.copy()
    mask[0:2, 0:2, 0:2], mask[0:2, 0:2, 9:11], mask[:8, -9:, -9:] = 11, 100, 11
    everywhere = edits.without_islands(mask, survey(mask)).applied(mask)
    assert not everywhere[:2, :2].any() and everywhere[:8, -9:, -9:].all(), "a large piece stays"
    one = edits.without_islands(mask, survey(mask), 11).applied(mask)
    assert np.array_equal(one == 11, MASK == 11) and (one == 100).sum() == 8
    with pytest.raises(UserError, match="one piece"):
        edits.without_islands(MASK, TEETH, 21)


@pytest.mark.parametrize("code", [c for c in (16, 12, 24, 31, 46) if c in TEETH])
def test_a_new_tooth_in_a_gap_of_the_arch_takes_its_number(code):
    box = TEETH[code].box
    edit = edits.Edit(box, np.where(MASK[box] == code, np.uint8(100), MASK[box]), 100)
    assert with_number(survey(MASK * (code != MASK)), edit, 0, SPACING).code == code
