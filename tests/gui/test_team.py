"""Two dentists' windows on one team project."""

from functools import partial

import numpy as np
import postgres
import pytest
from driving import Dentist
from making import clinic
from qtpy.QtWidgets import QTextBrowser

from sts_napari.gui.team_forms import ROLES, LoginForm, MemberForm
from sts_napari.kinds import Kind
from sts_napari.project.drafting import draft_all
from sts_napari.project.importing import import_scans
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.teaming import make_team


@pytest.fixture
def pair(qtbot, tmp_path, server, monkeypatch):
    """An annotator and a reviewer, each asked for what their computer does not know yet."""
    project = Project(tmp_path / "project", create=True)
    import_scans(project, clinic(tmp_path / "in", Kind.PXI, [0]))
    draft_all(project)
    make_team(project, server.new_database())
    monkeypatch.delenv("PGPASSWORD")
    dentists = []
    try:
        for name, role in zip(("Annotator", "Reviewer"), ROLES, strict=True):
            monkeypatch.setenv("STS_NAPARI_HOME", str(tmp_path / name))
            dentists.append(dentist := Dentist(project.folder))
            login = dentist.until(partial(dentist.panel.findChild, LoginForm))
            login.password.setText(postgres.PASSWORD)
            dentist.push(login.go)
            member = dentist.until(partial(dentist.panel.findChild, MemberForm))
            member.name.setText(name)
            member.role.setCurrentText(role)
            dentist.push(member.go)
        yield dentists
    finally:
        for dentist in dentists:
            dentist.quit()


def turn(dentist, words):
    dentist.office.refresh()  # as its timer would
    dentist.focus()
    dentist.settle()
    dentist.until(lambda: words in dentist.says)
    return dentist


def erase_a_bit(dentist, code):
    dentist.press("E")
    dentist.stroke(np.add(dentist.desk.sheet.teeth[code].centre, (30, 0)))


def hand_on(dentist, key):
    for _ in range(2):  # once more if the panel has a doubt
        if dentist.desk.case_id:
            dentist.press(key)
            dentist.until(lambda: dentist.desk.case_id is None or dentist.desk.editable)
    assert dentist.desk.case_id is None, dentist.says


def test_outline_poor_redo_good_touch_up_and_accepted(pair, server):
    annotator, reviewer = pair
    erase_a_bit(turn(annotator, "then submit"), 11)
    assert not annotator.panel.grades.buttons["poor"].isVisible()
    reviewer.desk.open(1)
    reviewer.until(lambda: "Annotator has case 1 open" in reviewer.says)
    assert not reviewer.desk.editable
    reviewer.desk.open(None)
    hand_on(annotator, "Ctrl+Return")

    turn(reviewer, "Changed since the draft, in orange: 11 (")
    assert reviewer.panel.canvas.doubt_shown and reviewer.panel.canvas.doubt[0].any()
    reviewer.press("F")
    reviewer.type("21 too")
    hand_on(reviewer, "4")

    turn(annotator, "graded poor. Outline it again: 21 too")
    server.crash()
    try:
        erase_a_bit(annotator, 21)
        annotator.until(lambda: "Your edits are kept on this computer" in annotator.says)
    finally:
        server.start()
    annotator.settle()
    assert np.array_equal(read_record(reviewer.office.project, 1).work.mask, annotator.mask)
    hand_on(annotator, "Ctrl+Return")

    hand_on(turn(reviewer, "Changed since the last review, in orange: 21 ("), "2")
    erase_a_bit(turn(annotator, "Touch it up"), 12)
    hand_on(annotator, "Ctrl+Return")
    assert "Case 1: accepted" in annotator.says
    history = read_record(reviewer.office.project, 1).history
    assert [past.grade for past in history] == [None, "poor", None, "good", None]

    reviewer.choose("Overview…")
    text = reviewer.until(lambda: reviewer.panel.findChild(QTextBrowser)).toPlainText()
    assert "Grades by tooth" in text and "Annotator" in text
