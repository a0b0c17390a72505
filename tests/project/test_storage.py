import os
import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from making import blocks, grain, save_png, tiny_project

from sts_napari.errors import UnreadableError, UserError
from sts_napari.project import home
from sts_napari.project.database import HEAD, MIGRATIONS
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.masks import Work
from sts_napari.project.opening import open_for_work, read_case_scan, read_record
from sts_napari.project.project import Project
from sts_napari.project.saving import save_work
from sts_napari.project.schema import Base
from sts_napari.project.store import Packed, read_packed, write_packed
from sts_napari.project.worklist import status, worklist


@pytest.mark.usefixtures("either_database")
def test_the_migrations_give_the_schema(tmp_path):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == HEAD
    with Project(tmp_path / "50% 牙?#", create=True).reading() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []


def test_a_newer_or_damaged_project_is_refused_untouched(tmp_path):
    file = Project(tmp_path, create=True).folder / "project.sqlite"
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    for content, message in (
        (file.read_bytes(), "newer sts-napari"),
        (b"x" * 999, "cannot be used"),
    ):
        file.write_bytes(content)
        with pytest.raises(UserError, match=message):
            Project(tmp_path)
        assert file.read_bytes() == content


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=3)))
def test_a_mask_comes_back_from_disk_and_from_the_wire(tmp_path, mask):
    packed = Packed.of(mask)
    write_packed(tmp_path / "mask.npz", packed)
    for back in (read_packed(tmp_path / "mask.npz")[0], Packed.from_json(packed.to_json())):
        assert np.array_equal(back.unpack(), mask) and back.digest == packed.digest


@pytest.mark.usefixtures("either_database")
def test_importing_goes_on_past_bad_files_and_adds_only_what_is_new(tmp_path):
    source, project = tmp_path / "scans", Project(tmp_path / "project", create=True)
    for name, seed in (("a", 1), ("b", 2), ("copy of a", 1)):
        save_png(source / "image" / f"{name}.png", grain(seed))
    save_png(source / "mask/a.png", blocks(255, 0, 255))
    save_png(source / "mask/b.png", blocks(255, shape=(30, 60)))
    (source / "image/c.png").touch()
    outcome = import_scans(project, source)
    assert outcome.summary == "Added 2 cases and 1 mask; 1 already in the project."
    assert [line.rpartition(".png: ")[2] for line in outcome.problems] == [
        "it is 60x30 where 64x32 is needed",
        "it is empty",
    ]
    assert [row.stage for row in worklist(project)] == ["To grade", "To do"]
    assert not read_record(project, 1).work.separated

    assert import_scans(project, source).summary == "Nothing is new; 3 already in the project."
    import_scans(project, source, how=Import(accept=True))
    assert status(project)["states"]["accepted"] == 1


@pytest.mark.usefixtures("either_database")
def test_an_imported_mask_never_replaces_a_dentists_work(tmp_path):
    project = tiny_project(tmp_path, 1)
    save_work(project, 1, Work(blocks(11)))
    save_png(tmp_path / "scans/scan 1_mask.png", blocks(21))
    assert (
        "not taken" in import_scans(project, tmp_path / "scans", how=Import(accept=True)).notes[0]
    )
    assert np.array_equal(read_record(project, 1).work.mask, blocks(11))


def test_a_scan_is_known_by_its_content(tmp_path):
    project, scan = tiny_project(tmp_path, 1), tmp_path / "scans/scan 1.png"
    scan.touch()
    assert np.array_equal(read_case_scan(project, 1).array, grain(1))
    shutil.copy(scan, tmp_path / "kept.png")
    save_png(scan, grain(2))
    with pytest.raises(UnreadableError, match="has changed"):
        read_case_scan(project, 1)
    import_scans(project, tmp_path / "kept.png")
    assert np.array_equal(read_case_scan(project, 1).array, grain(1))


def test_a_folders_project_lives_apart_and_is_found_again(tmp_path):
    with pytest.raises(UserError, match="holds no panoramic"):
        open_for_work(tmp_path)
    assert not home.recent()
    save_png(tmp_path / "a.png", grain(0))
    project, lock = open_for_work(tmp_path)
    lock.release()
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]
    assert home.existing_project(tmp_path).folder == project.folder
    assert home.recent() == [tmp_path.resolve()]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
@pytest.mark.usefixtures("either_database")
def test_a_name_in_an_unknown_encoding_does_not_stop_the_import(tmp_path):
    for seed, name in enumerate((os.fsdecode("牙".encode("gbk")), "牙")):
        save_png(tmp_path / "scans" / f"{name}.png", grain(seed))
    outcome = import_scans(Project(tmp_path / "project", create=True), tmp_path / "scans")
    assert outcome.summary == "Added 1 case." and "rename it" in outcome.problems[0]
