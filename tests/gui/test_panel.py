import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from making import blocks, clinic, grain, save_png, tiny_project
from qtpy.QtCore import QPoint, QRect
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QComboBox, QLineEdit, QSlider, QTextBrowser, QToolButton

from sts_napari.gui.commands import COMMANDS, keys_in_words
from sts_napari.kinds import Kind
from sts_napari.learning.weights import read_recipe_of
from sts_napari.project import home, spool
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.masks import Work
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.saving import save_work
from sts_napari.project.unfinished import unfinished


def test_the_demo_is_ready_for_the_whole_loop_and_fits_a_small_screen(sit_down):
    dentist = sit_down(home.demo_folder())
    dentist.until(
        lambda: len(dentist.office.overview.rows) == 22 and "demo" not in dentist.office.jobs
    )
    dentist.settle()
    overview = dentist.office.overview
    assert all(row.simulated for row in overview.rows)
    assert "simulated" in dentist.says
    assert [overview.readiness[kind].missing for kind in Kind] == [0, 0]

    for case in (9, 1):  # a CBCT, then a panoramic again
        dentist.open_case(case)
        assert len(dentist.desk.sheet.teeth) >= 20
        least = dentist.window.minimumSizeHint()
        assert least.width() <= 1366 and least.height() <= 700, "room for a title and a task bar"
        for tab in (2, 1, 0):
            dentist.tab(tab)
            for control in dentist.panel.findChildren((QToolButton, QLineEdit, QSlider, QComboBox)):
                if control.isVisible():
                    assert control.toolTip()
                    place = QRect(control.mapTo(dentist.panel, QPoint()), control.size())
                    assert dentist.panel.rect().contains(place)
                    assert control.width() >= min(control.minimumSizeHint().width(), 40)
    for name, command in COMMANDS.items():
        assert keys_in_words(command) in dentist.panel.commands[name].toolTip()
    assert home.recent() == [home.demo_folder()]


def test_worklist_search_filter_keys_and_unreadable_files(sit_down, tmp_path):
    for number, name in enumerate(["Anna", "Bob", "<i>王 11"]):
        save_png(
            tmp_path / f"{name.replace('<i>', '') if os.name == 'nt' else name}.png", grain(number)
        )
    (tmp_path / "broken.png").write_bytes(b"no picture")
    dentist = sit_down(tmp_path)
    dentist.until(lambda: dentist.panel.status.problems)
    assert "broken.png: its content is not what its name says" in dentist.panel.status.problems[0]
    dentist.until(
        lambda: [row.doubt is not None for row in dentist.office.overview.rows] == [True] * 3
    )
    dentist.settle()
    worklist, first = dentist.panel.worklist, dentist.desk.case_id
    dentist.press("N")
    assert dentist.desk.case_id != first
    dentist.press("P")
    assert dentist.desk.case_id == first

    dentist.push(worklist.search)
    QTest.keyClicks(worklist.search, "11")
    assert [row.name[-4:] for row in worklist.cases.rows] == ["王 11"]
    assert all(row.grade is None for row in dentist.office.overview.rows), "typing is not grading"
    dentist.press("Return")
    assert dentist.desk.case_id == worklist.cases.rows[0].id
    worklist.search.clear()
    dentist.open_case(first)

    dentist.settle()
    dentist.press("A")
    dentist.until(lambda: dentist.row(first).set_aside)
    worklist.filter.setCurrentText("Set aside")
    assert [row.id for row in worklist.cases.rows] == [first]
    dentist.tab(2)
    assert "Accept 5 more panoramic cases" in dentist.panel.retrain.ready.text()
    assert not dentist.panel.retrain.start.isEnabled()
    dentist.press("F1")
    assert (
        "Implants, pontics and brackets do not"
        in dentist.panel.findChild(QTextBrowser).toPlainText()
    )


@pytest.fixture
def ready_to_retrain(sit_down, tmp_path):
    project = Project(tmp_path / "project", create=True)
    labelled = clinic(tmp_path / "old", Kind.PXI, range(5), np.copy)
    import_scans(project, labelled, how=Import(accept=True))
    dentist = sit_down(project.folder)
    dentist.settle()
    return dentist


def test_cancelling_or_killing_workers_costs_nothing(ready_to_retrain, tmp_path):
    dentist = ready_to_retrain
    retrain = dentist.panel.retrain
    dentist.tab(2)
    dentist.push(retrain.start)
    dentist.until(lambda: retrain.curve.points)
    dentist.push(dentist.panel.status.bars["train"].cancel)
    dentist.until(lambda: retrain.result.text() == "Cancelled.")
    assert len(dentist.office.overview.versions[Kind.PXI]) == 1

    dentist.push(retrain.start)
    dentist.until(lambda: "train" in dentist.office.jobs and dentist.office.jobs["train"].pid)
    for job in ("train", "draft"):
        psutil.Process(dentist.office.jobs[job].pid).kill()
    dentist.until(
        lambda: (
            "stopped unexpectedly" in retrain.result.text() and "draft" not in dentist.office.jobs
        )
    )
    dentist.open_case(2)
    dentist.until(lambda: dentist.desk.sheet.record.draft)

    dentist.panel.bar.export()
    form = dentist.panel.bar.form
    form["where"].value = tmp_path
    dentist.push(form["go"].native)
    dentist.until(lambda: "Wrote 5 cases" in dentist.says)
    assert len(list(tmp_path.glob("sts-napari export */*.png"))) == 5


def test_an_edit_that_cannot_be_saved_is_kept_and_saved_later(sit_down, tmp_path, monkeypatch):
    project = tiny_project(tmp_path, 2)
    dentist = sit_down(project.folder)
    dentist.open_case(1)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(spool, "save_work", full_disk)
        dentist.press("B")
        dentist.stroke((10, 10), (10, 50))
        painted = dentist.mask.copy()
        dentist.until(lambda: "Not saved yet: No space left" in dentist.says)
        for case in (2, 1):
            dentist.desk.open(case)
            dentist.until(lambda: dentist.desk.editable)
        assert np.array_equal(dentist.mask, painted)
    dentist.settle()
    assert painted[10, 30] and np.array_equal(read_record(project, 1).work.mask, painted)


def test_a_moved_scan_is_named_and_a_second_window_is_refused(sit_down, tmp_path):
    project = tiny_project(tmp_path, 1)
    lock = project.lock("window", "")
    dentist = sit_down(project.folder)
    dentist.until(lambda: "already open in another window" in dentist.says)
    lock.release()
    (tmp_path / "scans").rename(tmp_path / "moved")
    dentist.panel.open(project.folder)
    dentist.until(lambda: "moved or deleted" in dentist.says)
    dentist.office.add(tmp_path / "moved")
    dentist.until(lambda: "1 already in the project" in dentist.says)
    dentist.open_case(1)


KILLED = """
import os, sys
import numpy as np
from pathlib import Path
from driving import Dentist

folder = Path(sys.argv[1])
dentist = Dentist(folder / "project")
dentist.open_case(1)
dentist.press("B")
dentist.stroke((10, 10), (10, 50))
np.save(folder / "shown.npy", dentist.mask)
dentist.stroke((20, 10), (20, 50))
dentist.settle()
dentist.press("Ctrl+Z")
dentist.press("F")
dentist.type("so far")
dentist.pause(2)
print("torch" in sys.modules, dentist.office.jobs["draft"].pid, flush=True)
os._exit(9)
"""


def test_an_undo_survives_a_kill_two_seconds_later_and_torch_stays_out(tmp_path):
    project = tiny_project(tmp_path, 1)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    run = subprocess.run(
        [sys.executable, "-c", KILLED, tmp_path],
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 9, run.stderr
    has_torch, worker = run.stdout.split()[-2:]
    assert has_torch == "False"
    record, shown = read_record(project, 1), np.load(tmp_path / "shown.npy")
    assert shown[10, 30] and np.array_equal(record.work.mask, shown)
    assert record.review.feedback == "so far"
    # The run ends only when its workers have let go of its output, so they ended by themselves.
    assert not psutil.pid_exists(int(worker)) or psutil.Process(int(worker)).status() == "zombie"


def test_neither_undo_nor_a_stroke_under_way_reaches_into_the_next_case(sit_down, tmp_path):
    project = tiny_project(tmp_path, 2)
    for case in (1, 2):
        save_work(project, case, Work(blocks(10 + case)))
    dentist = sit_down(project.folder)
    dentist.open_case(1)
    dentist.press("E")
    dentist.stroke((10, 2), (10, 20))
    dentist.stroke((20, 2), (20, 20))
    dentist.press("Ctrl+Z")
    dentist.open_case(2)
    for key in ("Ctrl+Z", "Ctrl+Y"):
        dentist.press(key)
        assert np.array_equal(dentist.mask, blocks(12))

    dentist.press("B")
    dentist.stroke((24, 20), (24, 45), midway=lambda: (dentist.press("N"), dentist.settle()))
    dentist.settle()
    expected = blocks(11)
    expected[10] = 0
    assert dentist.desk.case_id == 1 and np.array_equal(dentist.mask, expected)
    assert np.array_equal(read_record(project, 1).work.mask, expected)


def test_a_method_of_the_challenge_is_chosen_under_advanced(ready_to_retrain, sit_down):
    dentist, project = ready_to_retrain, ready_to_retrain.office.project
    retrain, advanced = dentist.panel.retrain, dentist.panel.retrain.advanced
    dentist.tab(2)
    assert not advanced.isVisible()
    dentist.push(advanced.opener)
    names = [advanced.recipes.itemData(index) for index in range(advanced.recipes.count())]
    assert sum(str(name).startswith("pxi-rank") for name in names) == 8 == len(names) - 2
    advanced.recipes.setCurrentText("pxi-rank7")
    assert "denoising" in advanced.about.text()
    retrain.budget.setCurrentText("15 seconds")
    dentist.push(retrain.start)
    dentist.until(lambda: (state := unfinished(project, Kind.PXI)) and state.progress)

    dentist = sit_down(project.folder)
    dentist.settle()
    retrain, advanced = dentist.panel.retrain, dentist.panel.retrain.advanced
    dentist.tab(2)
    assert retrain.start.text().startswith("Go on") and advanced.asked.recipe == "pxi-rank7"
    dentist.push(advanced.opener)
    assert retrain.start.text().startswith("Retrain") and not advanced.asked.recipe
    dentist.push(advanced.opener)
    retrain.budget.setCurrentText("15 seconds")
    dentist.push(retrain.start)
    dentist.until(lambda: len(dentist.office.overview.versions[Kind.PXI]) == 2)
    trained = dentist.office.overview.versions[Kind.PXI][-1]
    assert "denoiser" in str(read_recipe_of(project.model_file(trained.digest)))


def test_the_manual_lists_every_key():
    page = (Path(__file__).parents[2] / "docs/keys.md").read_text("utf-8")
    listed = {
        key for line in page.splitlines() for key in re.findall("`(.+?)`", line.partition(" | ")[0])
    }
    assert listed == {key for command in COMMANDS.values() for key in command.keys}
