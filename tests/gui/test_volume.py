"""A CBCT's planes, overviews and tools, on a scan whose imported mask is known exactly."""

import numpy as np
import pytest
from making import clinic, simulated
from qtpy.QtCore import QPoint, Qt

from sts_napari.gui.frame import PLANES
from sts_napari.kinds import Kind
from sts_napari.project.opening import read_record
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.survey import survey

SCAN, TRUTH = simulated(Kind.CBCT)
TEETH = survey(TRUTH)
RIGHT = Qt.MouseButton.RightButton


@pytest.fixture
def dentist(sit_down, tmp_path):
    dentist = sit_down(clinic(tmp_path, Kind.CBCT, [0], label=lambda mask: mask))
    dentist.until(lambda: dentist.desk.editable and np.array_equal(dentist.mask, TRUTH))
    settled(dentist)
    return dentist


def settled(dentist):
    dentist.settle()
    overviews = dentist.panel.volume.overviews
    dentist.until(lambda: overviews.made and overviews.made.teeth == survey(dentist.mask))
    dentist.pause(0.1)
    return dentist.mask.copy()


def colour_at(widget, point):
    ratio = widget.devicePixelRatioF()
    return widget.grab().toImage().pixelColor(point * ratio)


def test_the_planes_are_linked_lettered_and_can_each_be_drawn_in(dentist):
    view, marks = dentist.panel.canvas.view, dentist.panel.marks
    letters = {"Axial": "RLAP", "Coronal": "RLSI", "Sagittal": "APSI"}
    for _ in PLANES:
        for (name, (cut, *_)), code in zip(PLANES.items(), (11, 13, 33), strict=True):
            pane, centre = dentist.pane(name), TEETH[code].centre
            view.go_to(np.where(np.arange(3) == cut, centre, view.cursor))
            dentist.stroke(centre, on=pane, button=RIGHT)
            assert np.abs(np.subtract(view.cursor, centre)).max() <= 1
            dentist.wheel(pane, -2)
            assert view.cursor[cut] == centre[cut] + 2
            dentist.wheel(pane, 2)
            frame = view.frame if pane is dentist.screen else pane.frame
            assert "".join(text for _, text, _ in marks.labels(frame)[-4:]) == letters[name]

            dentist.press("E")
            dentist.stroke(centre, np.add(centre, np.arange(3) != cut), on=pane)
            changed = np.nonzero(dentist.mask != TRUTH)
            assert dentist.mask[centre] == 0 and set(changed[cut]) == {centre[cut]}
            dentist.press("Ctrl+Z")
            assert np.array_equal(dentist.mask, TRUTH), "a stroke is one undo step"
        dentist.press("W")

    # What a side plane draws lies where its frame says: tooth 13 is coloured, and the air is not.
    dentist.press("L")
    dentist.press("S")
    view.go_to(TEETH[13].centre)
    pane = dentist.pane("Coronal")
    beside = pane.frame.to_screen(np.add(TEETH[13].centre, (3, 0, 2))).toPoint()
    assert colour_at(pane, beside).saturation() > 30
    assert colour_at(pane, QPoint(40, pane.height() - 40)).saturation() == 0
    zoom = pane.frame.zoom
    dentist.wheel(pane, 2, Qt.KeyboardModifier.ControlModifier)
    assert pane.frame.zoom > 1.3 * zoom and view.cursor == TEETH[13].centre


def test_the_overviews_lead_to_a_tooth_and_follow_the_edits(dentist):
    views, view = dentist.panel.volume, dentist.panel.canvas.view
    made = views.overviews.made
    on_the_arch = views.unrolled.on_screen(*made.unrolled.place_of(TEETH[13].centre)).toPoint()
    assert on_the_arch.x() < views.unrolled.width() / 2, "the patient's right is on the left"
    dentist.drag(views.unrolled, [on_the_arch])
    assert dentist.desk.selected == TRUTH[view.cursor] == 13

    def seen(code):
        dentist.pause(0.1)
        return np.argwhere(views.surface.picture.codes == code)

    dentist.drag(views.surface, [views.surface.on_screen(*seen(21).mean(axis=0)).toPoint()])
    assert dentist.desk.selected == 21
    assert all(
        s.start - 1 <= at <= s.stop for at, s in zip(view.cursor, TEETH[21].box, strict=True)
    )
    before = seen(21)[:, 1].mean()
    dentist.drag(views.surface, [QPoint(100, 100), QPoint(150, 100)])
    assert seen(21)[:, 1].mean() > before + 3, "the front follows the mouse"

    dentist.press("Del")
    settled(dentist)
    assert not len(seen(21)) and len(seen(11)) and 21 not in views.overviews.made.labels


def test_a_click_brings_back_a_whole_tooth_with_its_number(dentist):
    dentist.push(dentist.panel.teeth.chart, dentist.chart_point(12))
    dentist.press("Del")
    without = settled(dentist)
    dentist.press("C")
    dentist.stroke(TEETH[12].centre, on=dentist.pane("Sagittal"))
    added = settled(dentist)
    assert Overlap.of(added == 12, TRUTH == 12).iou > 0.7
    assert np.array_equal(added * (added != 12), without)
    dentist.press("Ctrl+Z")
    assert np.array_equal(dentist.mask, without)


def test_a_correction_on_two_slices_is_carried_between_them(dentist):
    view, (z, y, x) = dentist.panel.canvas.view, TEETH[13].centre
    dentist.press("I")
    assert "First correct one tooth on two or more slices" in dentist.says
    dentist.press("E")
    dentist.panel.tools.set_brush(20)
    for level in (z - 4, z + 4):
        view.go_to((level, y, x))
        dentist.stroke((level, y, x))
    drawn = dentist.mask.copy()
    assert drawn[z, y, x] == 13
    dentist.press("I")
    carried = settled(dentist)
    assert not carried[z - 4 : z + 5, y, x].any()
    assert set(np.nonzero(carried != drawn)[0]) == set(range(z - 3, z + 4))
    assert np.array_equal(read_record(dentist.office.project, 1).work.mask, carried)
    dentist.press("Ctrl+Z")
    assert np.array_equal(dentist.mask, drawn)


def test_the_limited_brush_keeps_to_bright_tissue_and_islands_go(dentist):
    canvas, (_, y, x) = dentist.panel.canvas, TEETH[11].centre
    z = TEETH[11].box[0].stop - 7  # through the crown, with lip or air in front of it
    canvas.view.go_to((z, y, x))
    start = (z, *np.argwhere(TRUTH[z] == 11).mean(axis=0))
    dentist.press("B")
    dentist.panel.tools.set_brush(50)
    painted = {}
    for limited in (False, True):
        dentist.stroke(start, np.add(start, (0, -6, 0)))
        painted[limited] = SCAN.array[dentist.mask != TRUTH]
        dentist.press("Ctrl+Z")
        dentist.press("G")
    limit = canvas.greys.at(0.6)
    assert painted[False].min() < limit and (painted[True] >= limit).all()
    assert np.array_equal(painted[True], painted[False][painted[False] >= limit])

    dentist.panel.tools.set_brush(10)
    dentist.stroke((z, 58, 40))  # far from the selected tooth, to which it still belongs
    assert settled(dentist)[z, 58, 40] == 11 and teeth_in(dentist.mask) == teeth_in(TRUTH)
    dentist.press("U")
    assert np.array_equal(settled(dentist), TRUTH)

    bone = canvas.window
    dentist.press("J")
    assert canvas.window[0] > np.median(SCAN.array[TRUTH == 0]) > bone[0]
    assert tuple(dentist.viewer.layers["Scan"].contrast_limits) == pytest.approx(canvas.window)


def test_merged_teeth_are_split_through_every_slice_and_numbered_again(dentist):
    view = dentist.panel.canvas.view
    dentist.push(dentist.panel.teeth.chart, dentist.chart_point(11))
    dentist.press("M")
    view.go_to(TEETH[21].centre)
    dentist.stroke(TEETH[21].centre)
    assert 21 not in teeth_in(settled(dentist))
    z, y, x = np.add(TEETH[11].centre, TEETH[21].centre) / 2
    view.go_to(np.add(TEETH[21].centre, (10, 0, 0)))
    dentist.press("X")
    dentist.stroke((z, y - 12, x), (z, y + 10, x + 0.4))
    split = settled(dentist)
    assert min(Overlap.of(split == code, code == TRUTH).iou for code in (11, 21)) > 0.9


def test_panoramics_and_volumes_take_turns_on_the_same_layers(dentist, tmp_path):
    flat = simulated(Kind.PXI)[1]
    more = clinic(tmp_path / "more", Kind.PXI, [0], label=lambda mask: mask)
    dentist.office.add(clinic(more, Kind.CBCT, [1]))
    dentist.until(
        lambda: len(dentist.office.overview.rows) == 3 and "import" not in dentist.office.jobs
    )
    panoramic = next(row.id for row in dentist.office.overview.rows if row.kind is Kind.PXI)
    for case, truth in ((panoramic, flat), (5 - panoramic, None), (panoramic, flat), (1, TRUTH)):
        dentist.press("W")
        dentist.open_case(case)
        before, view = dentist.mask.copy(), dentist.panel.canvas.view
        assert truth is None or np.array_equal(before, truth)
        assert view.shown_axes == [before.ndim - 2, before.ndim - 1]
        view.go_to(centre := dentist.desk.teeth[11].centre)
        dentist.press("E")
        dentist.stroke(centre)
        assert before[centre] and not dentist.mask[centre]
        dentist.press("Ctrl+Z")
        assert np.array_equal(dentist.mask, before)


def test_going_through_the_slices_is_no_edit(dentist):
    version = dentist.panel.canvas.version
    dentist.wheel(dentist.screen, 3)
    dentist.press("W")
    assert dentist.panel.canvas.version == version and dentist.desk.autosave.clean
