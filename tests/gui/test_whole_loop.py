import numpy as np
import pytest
from making import clinic, generous
from qtpy.QtWidgets import QLabel

from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project


def paint_beside_a_tooth(dentist):
    """Brush from a tooth's middle to the edge of the view; returns the mask before."""
    before, view = dentist.mask.copy(), dentist.panel.canvas.view
    code, tooth = max(dentist.desk.sheet.teeth.items(), key=lambda item: item[1].size)
    view.go_to(tooth.centre)
    end = list(tooth.centre)
    end[view.shown_axes[0]] = view.home[view.shown_axes[0]].stop - 3
    dentist.press("B")
    dentist.stroke(tooth.centre, np.add(tooth.centre, end) / 2, end)
    dentist.settle()
    changed = dentist.mask != before
    assert changed.any()
    assert (dentist.mask[changed] == code).all(), "the stroke belongs to the tooth it began on"
    assert not before[changed].any(), "the brush spares other teeth"
    return before


@pytest.mark.parametrize("kind", Kind)
def test_open_draft_correct_grade_retrain_and_reopen(kind, sit_down, tmp_path):
    project = Project(tmp_path / "project", create=True)
    import_scans(project, clinic(tmp_path / "new", kind, range(6)))
    import_scans(
        project, clinic(tmp_path / "old", kind, range(6, 14), generous), how=Import(accept=True)
    )
    dentist = sit_down(project.folder)
    dentist.settle()
    dentist.until(lambda: all(dentist.row(case).doubt is not None for case in range(1, 7)))
    doubts = [row.doubt for row in dentist.office.overview.rows if row.open]
    assert doubts[0] > min(doubts)
    assert dentist.panel.tabs.tabText(2) == "Retrain now"

    dentist.open_case(1)
    assert len(dentist.desk.sheet.teeth) >= 6
    draft = paint_beside_a_tooth(dentist)
    painted = dentist.mask.copy()
    dentist.press("Ctrl+Z")
    dentist.settle()
    assert np.array_equal(read_record(project, 1).work.mask, draft)
    dentist.press("Ctrl+Y")
    dentist.settle()
    assert np.array_equal(read_record(project, 1).work.mask, painted)
    dentist.press("F")
    dentist.type("root 1 is short")
    dentist.grade("2")
    assert dentist.desk.case_id != 1

    # Undo in the next case must not reach back into the last one.
    following = dentist.mask.copy()
    dentist.press("Ctrl+Z")
    assert np.array_equal(dentist.mask, following)

    for case, key in ((2, "3"), (3, "4"), (4, "1")):
        dentist.open_case(case)
        if case == 3:
            paint_beside_a_tooth(dentist)
            rejected = dentist.mask.copy()
        dentist.grade(key)
    stages = ["Touch up", "Outline again", "Outline again", "Accepted"]
    assert [dentist.row(case).stage for case in (1, 2, 3, 4)] == stages
    assert [dentist.row(case).grade for case in (1, 2, 3, 4)] == [
        "good",
        "fair",
        "poor",
        "excellent",
    ]
    dentist.open_case(1)
    assert "root 1 is short" in dentist.says
    dentist.grade("Ctrl+Return")
    assert dentist.row(1).stage == "Accepted"

    dentist.open_case(5)
    old_drafts = {case: read_record(project, case).work.mask for case in (2, 6)}
    dentist.tab(2)
    retrain = dentist.panel.retrain
    retrain.budget.setCurrentText("15 seconds")
    dentist.push(retrain.start)
    dentist.tab(0)
    paint_beside_a_tooth(dentist)  # work goes on meanwhile
    begun = dentist.mask.copy()
    dentist.until(retrain.result.text, 400)
    assert retrain.result.text().startswith("Better: "), retrain.result.text()
    assert retrain.result.text().endswith("on 3 check cases; now in use.")
    assert len(retrain.curve.points) > 2

    dentist.until(lambda: dentist.office.overview.in_use(kind).number == 2)
    assert dentist.panel.tabs.tabText(2) == "Retrain"
    dentist.tab(2)
    newer, older = (
        [retrain.models.table.topLevelItem(line).text(column) for column in range(6)]
        for line in (0, 1)
    )
    assert newer[0] == "2" and "→" in newer[1]
    assert older[2:5] == ["2", "50%", "0.5"], "case 1 took one stroke, and case 4 none"
    assert 0 < dentist.office.overview.payoffs[1].minutes < 2
    dentist.push(retrain.models.compare)
    pictures = [label.pixmap() for label in retrain.models.dialog.findChildren(QLabel)]
    assert sum(bool(picture and picture.width()) for picture in pictures) == 3
    retrain.models.dialog.close()
    dentist.focus()
    dentist.tab(0)
    new_model = dentist.office.overview.in_use(kind).id
    dentist.until(lambda: all(dentist.row(case).draft_model_id == new_model for case in (2, 6)))
    for case, old in old_drafts.items():
        assert np.count_nonzero(read_record(project, case).work.mask) > np.count_nonzero(old)
    dentist.settle()
    assert np.array_equal(dentist.mask, begun)

    dentist = sit_down(project.folder)
    for case, mask in ((1, painted), (3, rejected), (5, begun)):
        dentist.open_case(case)
        assert np.array_equal(dentist.mask, mask)
    assert [dentist.row(case).stage for case in (1, 2, 3, 4)] == ["Accepted", *stages[1:]]
    assert dentist.office.overview.in_use(kind).number == 2

    # The earlier model can be restored, and the open, untouched case follows it.
    dentist.open_case(6)
    dentist.tab(2)
    dentist.pick(dentist.panel.retrain.models.table, 1)
    dentist.push(dentist.panel.retrain.models.use)
    dentist.until(lambda: np.array_equal(dentist.mask, old_drafts[6]))
    assert dentist.office.overview.in_use(kind).number == 1
