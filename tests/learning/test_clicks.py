import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import simulated

from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import deepest_error
from sts_napari.learning.clicks import Clicker, Run
from sts_napari.learning.model import CLICK_CHANNELS, load_model
from sts_napari.scoring.overlap import Overlap
from sts_napari.shipped import shipped_weights
from sts_napari.teeth.survey import survey

SCAN, TRUTH = simulated(Kind.PXI)
TEETH = survey(TRUTH)


@pytest.fixture(scope="module")
def clicker():
    return Clicker(load_model(shipped_weights("pxi-clicks"), CLICK_CHANNELS), SCAN.array, (1, 1))


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 639), st.integers(0, 1279))
        | st.tuples(st.integers(200, 420), st.integers(560, 700)),
        min_size=1,
        max_size=4,
    )
)
def test_every_click_is_honoured_and_other_teeth_are_left_alone(clicker, pixels):
    mask, run = TRUTH, Run()
    for pixel in pixels:
        edit, run = clicker.click(mask, pixel, run)
        after = edit.applied(mask)
        assert after[pixel] == (0 if mask[pixel] else edit.code)
        changed = after != mask
        assert set(mask[changed]) | set(after[changed]) == {0, edit.code}
        mask = after


def test_a_click_gives_a_tooth_its_root_back_and_changes_nothing_else(clicker):
    mask = TRUTH.copy()
    root = mask[: TEETH[23].centre[0] - 15]
    root[root == 23] = 0
    pixel, _ = deepest_error(mask == 23, TRUTH == 23)
    edit, _ = clicker.click(mask, pixel, Run())
    after = edit.applied(mask)
    assert edit.code == 23 and Overlap.of(after == 23, TRUTH == 23).iou > 0.85
    assert np.array_equal(after[TEETH[23].centre[0] + 20 :], mask[TEETH[23].centre[0] + 20 :])


def test_a_click_takes_a_swallowed_neighbour_off(clicker):
    mask = np.where(TRUTH == 34, np.uint8(35), TRUTH)
    edit, _ = clicker.click(mask, TEETH[34].centre, Run())
    assert Overlap.of(edit.applied(mask) == 35, TRUTH == 35).iou > 0.8


def test_a_click_on_the_crown_of_a_stump_completes_that_tooth(clicker):
    mask = TRUTH.copy()
    crown = mask[: TEETH[35].centre[0]]
    crown[crown == 35] = 0
    pixel, _ = deepest_error(mask == 35, TRUTH == 35)
    edit, _ = clicker.click(mask, pixel, Run())
    assert edit.code == 35 and Overlap.of(edit.applied(mask) == 35, TRUTH == 35).iou > 0.8


def test_a_spot_that_is_clicked_twice_passes_from_one_tooth_to_its_neighbour(clicker):
    row, column = TEETH[11].centre
    border = column + int((TRUTH[row, column:] == 11).argmin())
    mask, strip = TRUTH.copy(), np.s_[row - 25 : row + 25, border - 6 : border + 25]
    mask[strip] = 21
    pixel, run, owners = (row, border - 1), Run(), []
    for _ in range(2):
        edit, run = clicker.click(mask, pixel, run)
        owners.append((mask := edit.applied(mask))[pixel])
    assert owners == [0, 11]


def test_a_root_tip_that_is_clicked_twice_is_its_own_tooths_again(clicker):
    root = (
        TEETH[23].box[0].start + 12,
        int(np.flatnonzero(TRUTH[TEETH[23].box[0].start + 12] == 23).mean()),
    )
    edit, run = clicker.click(TRUTH, root, Run())
    edit, _ = clicker.click(edit.applied(TRUTH), root, run)
    assert edit.code == 23
