"""Nothing is lost: kills, conflicts, damage, backups, and a folder or a server that goes away."""

import shutil
from dataclasses import replace

import numpy as np
import ordeals
import pytest
from making import blocks, grain, tiny_project
from sqlalchemy import text

from sts_napari.cli.main import main
from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.project import spool
from sts_napari.project.masks import Work
from sts_napari.project.opening import read_case_scan, read_record, read_revision
from sts_napari.project.project import Project
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import ConflictError, save_work
from sts_napari.project.store import Packed, write_packed
from sts_napari.project.terms import Grade
from sts_napari.project.versions import model_in_use
from sts_napari.project.workflow import grade


@pytest.fixture
def project(tmp_path, either_database):
    project = tiny_project(tmp_path, 3)
    review = Review("牙", (Remark(11, Grade.GOOD, "tip", (9, 9)),))
    grade(project, 1, Work(blocks(11, 21), origin=Packed.of(blocks(11))), Grade.EXCELLENT, review)
    save_work(project, 2, Work(blocks(31)))
    model_in_use(project, Kind.PXI)
    return project


def run(*words):
    return main([str(word) for word in words])


@pytest.mark.usefixtures("either_database")
def test_kills_lose_nothing_that_was_acknowledged(tmp_path):
    assert sum(ordeals.kills(tmp_path, 8).values()) == 8


def test_two_saves_of_one_case_never_overwrite_each_other(project):
    other = Project(project.folder, author="Other")
    ours, theirs = (read_record(one, 2).work for one in (project, other))
    for code in (41, 42):  # one's own saves follow each other freely
        save_work(other, 2, replace(theirs, mask=blocks(code)))
    for attempt in (save_work, lambda *late: grade(*late, Grade.EXCELLENT)):
        with pytest.raises(ConflictError, match="kept in its History"):
            attempt(project, 2, replace(ours, mask=blocks(32)))
    record = read_record(project, 2)
    assert np.array_equal(record.work.mask, blocks(42)) and record.case.accepted is None
    assert np.array_equal(read_revision(project, 2, 1).mask, blocks(32))


def test_check_names_each_damage(project, capsys):
    assert run("check", project.folder) == 0
    (label,), (draft,) = (
        [*project.folder.glob(f"revisions/*{Packed.of(m).digest}*")]
        for m in (blocks(11, 21), blocks(11))
    )
    write_packed(label, Packed.of(blocks(12)))
    draft.write_bytes(draft.read_bytes()[:-9])
    next((project.folder / "work").iterdir()).unlink()
    next((project.folder / "models").iterdir()).write_bytes(b"")
    next(
        project.folder.parent.rglob(
            "scan 3.png" if not project.is_team else "shared-scans/*/scan 3.png"
        )
    ).unlink()
    assert run("check", project.folder) == 1
    lines = capsys.readouterr().err.splitlines()
    wanted = (
        "panoramic model 1",
        "case 1: revision 1",
        "case 1: the draft behind",
        "case 2: its working",
        "case 3: its scan",
    )
    assert all(line.startswith(start) for line, start in zip(lines, wanted, strict=True))


def test_a_backup_comes_back_whole(project, tmp_path, capsys):
    backup, copy = tmp_path / "backup.zip", tmp_path / "elsewhere/copy"
    assert run("backup", project.folder, "-o", backup) == 0
    assert (
        run("backup", project.folder, "-o", backup) == run("restore", backup, project.folder) == 1
    )
    before = [read_record(project, case) for case in (1, 2)]
    shutil.rmtree(project.folder)
    assert run("restore", backup, copy) == 0
    for case, old in enumerate(before, 1):
        new = read_record(Project(copy), case)
        assert new.history == old.history and np.array_equal(new.work.mask, old.work.mask)
        assert np.array_equal(read_case_scan(Project(copy), case).array, grain(case))
    backup.write_bytes(backup.read_bytes()[:-30])
    assert run("restore", backup, tmp_path / "broken") == 1 and not (tmp_path / "broken").exists()


def test_when_the_folder_drops_edits_wait_on_this_computer_and_are_saved_on_return(
    project, tmp_path
):
    work, folder = read_record(project, 2).work, project.folder
    save_work(project, 2, replace(work, mask=blocks(32)))
    folder.rename(tmp_path / "unmounted")
    folder.mkdir()
    for item in (replace(work, mask=blocks(33), origin=Packed.of(blocks(11))), Review("later")):
        with pytest.raises(spool.PutByError, match="cannot be reached"):
            spool.save(project, 2, item)
    folder.rmdir()  # nothing was written into the bare mount point
    (tmp_path / "unmounted").rename(folder)
    again = Project(folder)
    assert "1 case" in spool.save_what_waits(again).summary
    record = read_record(again, 2)
    assert np.array_equal(record.work.mask, blocks(33)) and record.review == Review("later")
    assert not spool.save_what_waits(again).summary


def test_an_older_release_stops_writing_when_a_newer_one_takes_over(project):
    with project.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer sts-napari"):
        save_work(project, 3, Work(blocks(11)))
    with pytest.raises(UserError, match="newer sts-napari"):
        Project(project.folder)
