"""The tools, on one panoramic whose imported mask is known exactly."""

import numpy as np
import pytest
from making import clinic, simulated
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from sts_napari.arrays import whole
from sts_napari.kinds import Kind
from sts_napari.project.opening import read_record
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.notation import Notation, chosen_notation
from sts_napari.teeth.outlines import outlines_of
from sts_napari.teeth.survey import survey

TRUTH = simulated(Kind.PXI)[1]
TEETH = survey(TRUTH)


@pytest.fixture
def dentist(sit_down, tmp_path):
    dentist = sit_down(clinic(tmp_path, Kind.PXI, [0], label=lambda mask: mask))
    dentist.until(lambda: dentist.desk.editable and np.array_equal(dentist.mask, TRUTH))
    dentist.settle()
    return dentist


def iou(mask, code):
    return Overlap.of(mask == code, code == TRUTH).iou


def delete(dentist, code):
    dentist.press("S")
    dentist.stroke(TEETH[code].centre)
    dentist.press("Del")
    dentist.settle()
    assert code not in teeth_in(dentist.mask)


def test_whole_tooth_tools_are_one_undo_step_each(dentist):
    steps = [TRUTH]

    def step():
        dentist.settle()
        assert not np.array_equal(dentist.mask, steps[-1]), dentist.says
        steps.append(dentist.mask.copy())
        return steps[-1]

    dentist.stroke(TEETH[34].centre)
    dentist.press("M")
    dentist.stroke(TEETH[35].centre)
    assert np.array_equal(step() == 34, np.isin(TRUTH, (34, 35)))

    border = np.nonzero((TRUTH == 34).any(axis=0))[0].max() - 2
    rows = TEETH[34].box[0]
    dentist.press("X")
    dentist.stroke(
        (rows.start - 9, border - 6), (rows.start + 30, border - 2), (rows.stop + 9, border + 9)
    )
    assert min(iou(step(), 34), iou(steps[-1], 35)) > 0.75, "both halves get their numbers back"

    delete(dentist, 13)
    step()
    dentist.stroke(TEETH[11].centre)
    dentist.press(",")
    shifted = step()
    assert np.array_equal(shifted == 13, TRUTH == 12) and np.array_equal(shifted == 12, TRUTH == 11)
    assert 11 not in teeth_in(shifted)

    dentist.press("R")
    dentist.type("11")
    assert np.array_equal(step() == 11, TRUTH == 11)
    chart = dentist.panel.teeth.chart
    QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=dentist.chart_point(13))
    QTest.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=dentist.chart_point(12))
    assert np.array_equal(step() == 12, TRUTH == 12)

    dentist.press("O")
    dentist.stroke(*outlines_of(TRUTH)[13].points[::3])
    assert iou(step(), 13) > 0.8, "a new tooth in a gap takes the gap's number"

    dentist.press("E")
    dentist.stroke(TEETH[21].centre, TEETH[22].centre)
    assert step()[TEETH[21].centre] == steps[-1][TEETH[22].centre] == 0

    for earlier in reversed(steps[:-1]):
        dentist.press("Ctrl+Z")
        assert np.array_equal(dentist.mask, earlier)
    dentist.settle()
    assert read_record(dentist.office.project, 1).case.work_digest is None


def test_a_click_adds_a_missed_tooth_and_trims_another(dentist):
    delete(dentist, 33)
    before = dentist.mask.copy()
    dentist.press("C")
    dentist.stroke(TEETH[33].centre)
    dentist.settle()
    added = dentist.mask.copy()
    assert iou(added, 33) > 0.7
    assert np.array_equal(added * (added != 33), before)

    dentist.stroke(TEETH[23].centre)
    dentist.settle()
    assert dentist.mask[TEETH[23].centre] == 0
    assert set(added[dentist.mask != added]) == {23}
    for earlier in (added, before):
        dentist.press("Ctrl+Z")
        assert np.array_equal(dentist.mask, earlier)


def test_single_teeth_are_graded_and_the_corrector_is_led_to_them(dentist):
    chart, camera = dentist.panel.teeth.chart, dentist.viewer.scene.camera
    far = camera.zoom
    for code, key, words in ((21, "Alt+2", "<b>tip</b> is short"), (33, "Alt+3", "bone")):
        dentist.push(chart, dentist.chart_point(code))
        assert dentist.desk.selected == code
        assert camera.zoom > 1.5 * far
        assert np.allclose(camera.center[-2:], TEETH[code].centre, atol=1)
        dentist.press(key)
        dentist.press("Shift+F")
        dentist.type(words)
    dentist.grade("1")
    assert (dentist.row(1).stage, dentist.row(1).grade) == ("Outline again", "fair")
    assert "tooth 21 is good (<b>tip</b> is short)" in dentist.says
    assert dentist.panel.notice.label.textFormat() == Qt.TextFormat.PlainText
    assert [chart.state_of(code) for code in (33, 11, 51)] == ["fair: bone", "present", "missing"]
    for code in (33, 21):
        dentist.press("Q")
        assert dentist.desk.selected == code

    dentist.press("1")
    dentist.until(lambda: "Not changed since tooth 33 was graded fair" in dentist.says)
    assert dentist.row(1).open

    dentist.desk.set_notation(Notation.UNIVERSAL)
    dentist.until(lambda: chosen_notation() is Notation.UNIVERSAL, 5)
    assert dentist.panel.teeth.number.text() == "9"
    dentist.until(lambda: {"R", "L", "9", "22"} <= dentist.lettering, 5)


def test_a_wrong_number_is_pointed_out_once_before_acceptance(dentist):
    dentist.stroke(TEETH[14].centre)
    dentist.press("R")
    dentist.type("24")
    dentist.settle()
    dentist.press("1")
    dentist.until(lambda: "Check first" in dentist.says)
    assert "tooth 14 is in the wrong quadrant" in dentist.says
    assert dentist.row(1).open
    dentist.press("1")
    dentist.until(lambda: not dentist.row(1).open)


def test_a_missed_tooth_makes_the_case_poor(dentist):
    delete(dentist, 21)
    dentist.press("K")
    dentist.stroke(TEETH[21].centre)
    dentist.grade("1")
    assert dentist.row(1).grade == "poor"
    dentist.until(lambda: "✕" in dentist.lettering, 5)


def test_an_earlier_revision_is_seen_and_restored(dentist):
    delete(dentist, 21)
    without = dentist.mask.copy()
    dentist.grade("1")
    history = dentist.panel.history
    dentist.tab(1)
    dentist.pick(history.list, 1)
    dentist.until(lambda: "This is revision 1" in dentist.says)
    assert np.array_equal(dentist.viewer.layers["Revision"].data, TRUTH)
    assert np.array_equal(dentist.mask, without) and not dentist.desk.editable
    dentist.push(history.restore)
    dentist.settle()
    record = read_record(dentist.office.project, 1)
    assert np.array_equal(record.work.mask, TRUTH)
    assert record.case.accepted == 2, "editing leaves the accepted revision whole"


def test_views_change_nothing_and_naparis_keys_do_no_harm(dentist):
    layers = dentist.viewer.layers
    dentist.until(lambda: dentist.desk.sheet.record.draft)
    row, column = survey(TRUTH)[11].centre
    edge = row, int(np.flatnonzero(TRUTH[row] == 11)[0]) - 0.4
    dentist.press("V")
    assert layers["Teeth"].opacity == 0
    assert dentist.marked(row, column) == 0 and dentist.marked(*edge, reach=1) == 255
    doubt = np.zeros(np.floor_divide(TRUTH.shape, 4), np.uint8)
    doubt[row // 4 - 1 : row // 4 + 2, column // 4 - 1 : column // 4 + 2] = 255
    dentist.panel.canvas.show_doubt_map((doubt, whole(TRUTH.shape)))
    dentist.press("D")
    assert dentist.marked(row, column) == 170 and dentist.marked(row + 14, column) == 0
    low, high = layers["Scan"].contrast_limits
    dentist.panel.tool_box.window_width.setValue(25)
    assert np.ptp(layers["Scan"].contrast_limits) == pytest.approx((high - low) / 2)

    dentist.press("B")
    layers["Teeth"].mode = "transform"
    assert layers["Teeth"].mode == "pick"
    layers.remove("Teeth")
    dentist.until(lambda: "Teeth" in layers)
    dentist.settle()
    assert not dentist.row(1).edited
    assert np.array_equal(dentist.mask, TRUTH)


def test_typing_meant_for_a_field_never_becomes_commands(dentist):
    dentist.tab(2)
    for key, text in (("R", "11"), ("Shift+F", "a 1 b"), ("F", "a 2")):
        dentist.press(key)
        dentist.type(text)
    dentist.settle()
    record = read_record(dentist.office.project, 1)
    assert (record.case.grade, record.case.set_aside, record.review.feedback) == (
        None,
        False,
        "a 2",
    )


def test_a_click_and_an_edit_made_before_its_answer_both_hold(dentist):
    dentist.panel.tools.clicks.click(TEETH[23].centre, 0)
    dentist.desk.select(33)
    dentist.panel.commands["delete"].trigger()
    dentist.settle()
    assert dentist.mask[TEETH[23].centre] == 0 and 33 not in teeth_in(dentist.mask)


def test_edits_that_follow_at_once_see_each_other(dentist):
    for name in ("swap", "delete", "undo", "undo", "delete"):
        dentist.desk.select(11)
        dentist.panel.commands[name].trigger()
    assert np.array_equal(dentist.mask, TRUTH * (TRUTH != 11))


def test_the_light_theme_leaves_the_canvas_black(dentist):
    for theme in ("Light", "Dark"):
        dentist.choose(f"{theme} theme")
        dentist.pause(0.2)
        ink = dentist.panel.notice.label.palette().windowText().color()
        assert (ink.lightness() < 128) == (theme == "Light")
        assert not dentist.viewer.canvas.background_color[:3].any()
