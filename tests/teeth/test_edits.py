import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blocks

from sts_napari.errors import UnreadableError, UserError
from sts_napari.teeth import edits, strokes
from sts_napari.teeth.codes import FDI, teeth_in
from sts_napari.teeth.neighbours import with_number
from sts_napari.teeth.notation import Notation
from sts_napari.teeth.split import as_unnumbered, cores_of, grow_teeth, without_specks
from sts_napari.teeth.survey import survey
from sts_napari.teeth.values import interpret


def test_notations():
    written = {code: [notation.write(code) for notation in Notation] for code in FDI}
    assert written[18] == ["18", "1", "UR8"]
    assert written[36] == ["36", "19", "LL6"]
    assert written[48] == ["48", "32", "LR8"]
    assert written[55] == ["55", "A", "URE"]
    assert written[75] == ["75", "K", "LLE"]
    assert all(n.read(f" {n.write(code).lower()}") == code for n in Notation for code in FDI)
    with pytest.raises(UserError, match="19 is not a tooth in FDI"):
        Notation.FDI.read("19")


def test_values_that_are_not_fdi_codes_are_never_taken_for_them():
    label = interpret(blocks(9, 10, 11, 12))
    assert np.array_equal(label.mask, blocks(100, 101, 102, 103)) and label.separated and label.note
    assert np.array_equal(interpret(blocks(11, 100, 85).astype(float)).mask, blocks(11, 100, 85))
    for no_mask in (np.arange(400).reshape(20, 20), -blocks(1).astype(int)):
        with pytest.raises(UnreadableError, match="not a mask"):
            interpret(no_mask)


def test_no_pixel_is_lost_when_the_codes_run_out():
    assert as_unnumbered(np.arange(1, 401).reshape(20, 20)).min() == 100


@pytest.mark.parametrize("deep", [False, True])
def test_touching_teeth_grow_back_from_their_cores(deep):
    mask = blocks(100, 101, 0, 102)
    mask = np.stack([mask] * 9) if deep else mask
    region = mask > 0
    region[..., 0, 60] = True  # an island without a core
    assert np.array_equal(grow_teeth(region, cores_of(mask, 2) * 1.0, 10), mask)


def test_a_faint_seam_parts_teeth_and_a_faint_tooth_is_kept():
    coreness = (blocks(1, 1, 0, 0) + 0.6 * blocks(0, 0, 0, 1)).astype(float)
    coreness[6:26, 11:13] = 0.8
    assert np.array_equal(grow_teeth(coreness > 0, coreness, 10), blocks(100, 101, 0, 102))


def test_specks_go_and_large_pieces_of_a_tooth_stay():
    mask = blocks(100, 0, 100, 101)
    specked = mask.copy()
    specked[0, :3], specked[5, 21] = 100, 101
    assert np.array_equal(without_specks(specked, specked > 0, 10), mask)


def test_shifting_pushes_a_run_up_to_the_first_gap():
    mask = blocks(12, 11, 21, 23)
    shifted = edits.shift(mask, survey(mask), 11, 1)
    assert np.array_equal(shifted.applied(mask), blocks(12, 21, 22, 23)) and shifted.code == 21
    with pytest.raises(UserError, match="no free place"):
        edits.shift(blocks(48, 47), survey(blocks(48, 47)), 47, -1)


@given(
    st.lists(st.sampled_from(sorted(FDI)), min_size=2, max_size=6, unique=True),
    st.sampled_from(sorted(FDI)),
)
def test_renumbering_never_merges_or_moves_a_tooth(codes, new):
    mask = blocks(*codes)
    for edit in (
        edits.renumber(mask, survey(mask), codes[0], new),
        edits.swap_sides(mask, survey(mask), codes[0]),
    ):
        after = edit.applied(mask)
        assert len(teeth_in(after)) == len(codes)
        assert np.array_equal(after == edit.code, mask == codes[0])


def test_merging_keeps_the_number():
    mask = blocks(100, 21, 22)
    assert np.array_equal(
        edits.merge(mask, survey(mask), 100, 21).applied(mask), blocks(21, 21, 22)
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [((11, 21, 21, 23), (11, 21, 22, 23)), ((11, 22, 22, 23), (11, 21, 22, 23))],
)
def test_either_half_of_a_split_takes_the_free_number(before, after):
    mask = blocks(*before)
    for line in ([[2, 19.4], [29, 19.4]], [[20, 19.4], [12, 19.4]]):
        edit = with_number(
            survey(mask), *strokes.split(mask, survey(mask), np.array(line), [0, 1], 100)
        )
        assert np.array_equal(edit.applied(mask), blocks(*after))


def test_a_split_goes_through_every_slice_and_a_miss_is_refused():
    volume = np.stack([blocks(100, 100)] * 5)
    edit, _ = strokes.split(
        volume, survey(volume), np.array([[2, 0, 9.5], [2, 30, 9.5]]), [1, 2], 101
    )
    assert (edit.applied(volume)[:, 10, [5, 15]] == [101, 100]).all()
    with pytest.raises(UserError, match="through the tooth"):
        strokes.split(volume, survey(volume), np.array([[2, 0, 50], [2, 30, 50]]), [1, 2], 101)


def loop(top, left, bottom, right):
    return np.array([[top, left], [top, right], [bottom, right], [bottom, left]], float)


def test_an_outline_redraws_extends_or_adds_and_spares_the_neighbour():
    mask = blocks(11, 21)

    def drawn(stroke):
        result = strokes.outline(mask, survey(mask), stroke, [0, 1], 100, force_new=False).applied(
            mask
        )
        assert np.array_equal(result == 21, mask == 21)
        return result

    redrawn = drawn(loop(9, 2, 29, 13))
    assert redrawn[7, 6] == 0 and redrawn[28, 3] == 11
    extended = drawn(loop(20, 4, 30, 10))
    assert extended[7, 6] == extended[29, 6] == 11
    assert drawn(loop(6, 19, 25, 30))[10, 25] == 100


def test_a_tooth_in_a_wide_gap_is_left_unnumbered():
    mask = blocks(15, 0, 0, 0, 11)
    for place, code in ((1, 14), (2, 100), (3, 12)):
        edit = strokes.outline(
            mask,
            survey(mask),
            loop(6, 4 + 8 * place, 25, 11 + 8 * place),
            [0, 1],
            100,
            force_new=True,
        )
        assert with_number(survey(mask), edit).code == code
