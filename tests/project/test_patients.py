"""Patients from DICOM, erasing one, and projects and scans that move."""

import shutil

import numpy as np
import pytest
from dicom_files import panoramic, save, save_series, slices
from making import blocks, grain, save_png, tiny_project
from phantoms import PLAIN, save_volume, stored_on
from sqlalchemy import select

from sts_napari.cli.main import main
from sts_napari.kinds import Kind
from sts_napari.project.erasing import erase_patient
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.masks import Work
from sts_napari.project.opening import open_for_work, read_case_scan, read_record
from sts_napari.project.project import Project
from sts_napari.project.review import Review
from sts_napari.project.saving import save_work
from sts_napari.project.schema import Case, ModelCase, ModelVersion
from sts_napari.project.terms import Grade, Split
from sts_napari.project.versions import add_version, in_words, versions
from sts_napari.project.workflow import grade
from sts_napari.project.worklist import worklist
from sts_napari.scans import Given
from sts_napari.scans.dicom import finding
from sts_napari.shipped import shipped_weights


@pytest.fixture
def project(tmp_path):
    """Cases 1 and 2 are one patient's. 3 and 4 have an anonymiser's ID."""
    for seed, who in enumerate(("A1", "A1", "Anonymous", "Anonymous"), 1):
        name = f"{seed} {'Filename' if seed < 3 else 'other'}.dcm"
        save(panoramic(grain(seed), seed=seed, PatientID=who), tmp_path / "in" / name)
    import_scans(made := Project(tmp_path / "project", create=True), tmp_path / "in")
    return made


def test_one_id_is_one_patient_under_a_key_of_this_projects_own(project, tmp_path):
    import_scans(other := Project(tmp_path / "other", create=True), tmp_path / "in")
    with project.reading() as db, other.reading() as theirs:
        assert db.scalars(select(Case.patient_id).order_by(Case.id)).all() == [1, 1, 2, 3]
        assert db.get(Case, 1).patient_key != theirs.get(Case, 1).patient_key


def test_an_erased_patient_leaves_no_trace_and_does_not_come_back(project, tmp_path, capsys):
    grade(project, 1, Work(blocks(11)), Grade.EXCELLENT, Review("Feedbackword"))
    save_work(project, 2, Work(blocks(21)))
    grade(project, 3, Work(blocks(12)), Grade.EXCELLENT)
    versions(project, Kind.PXI)
    with project.writing() as db:
        for start, case in ((1, 1), (2, 3), (1, 3)):
            taught = [ModelCase(case_id=case, revision=1, split=Split.TRAINING)]
            version = ModelVersion(
                kind=Kind.PXI, simulated=False, started_from_id=start, cases=taught
            )
            add_version(project, db, version, shipped_weights("pxi"), use=False)
    assert main(["erase", str(project.folder), "2"]) == 1 and len(worklist(project)) == 4
    assert main(["erase", str(project.folder), "2", "--yes"]) == 0
    told = capsys.readouterr().out.splitlines()[-1]
    assert told.startswith("Erased cases 1, 2.") and told.endswith(
        ": panoramic model 2, panoramic model 3."
    )
    assert ["erased" in in_words(v) for v in versions(project, Kind.PXI)] == [
        False,
        True,
        True,
        False,
    ]
    stored = (project.folder / "project.sqlite").read_bytes()
    assert b"Filename" not in stored and b"Feedbackword" not in stored
    assert [path.name[:6] for path in project.folder.rglob("*.npz")] == ["000003"]
    assert (
        len(list(project.folder.rglob("*.png"))) == 2
        and len(list((tmp_path / "in").iterdir())) == 4
    )

    erase_patient(project, 4)
    assert len(import_scans(project, tmp_path / "in").notes) == 3
    import_scans(project, tmp_path / "in", how=Import(erased=True))
    assert sorted(row.id for row in worklist(project)) == [3, 5, 6, 7]


@pytest.mark.usefixtures("either_database")
def test_one_scan_in_two_formats_is_one_case(tmp_path):
    for form in ("dicom", "nii.gz", "frames"):
        save_volume(tmp_path / "in" / form, form, *stored_on(PLAIN)[:2])
    shutil.copytree(tmp_path / "in/dicom", tmp_path / "in/copy")
    outcome = import_scans(Project(tmp_path / "project", create=True), tmp_path / "in")
    assert outcome.summary == "Added 1 case; 3 already in the project." and not outcome.problems


def test_known_series_are_not_read_again_unless_they_have_grown(tmp_path, monkeypatch):
    project, singles = Project(tmp_path / "project", create=True), slices(*stored_on(PLAIN)[:2])
    import_scans(project, save_series(singles[:10], tmp_path / "in"))
    with monkeypatch.context() as patch:
        read, plain = [], finding.read_header
        patch.setattr(finding, "read_header", lambda *file: read.append(1) or plain(*file))
        assert (
            import_scans(project, tmp_path / "in").summary
            == "Nothing is new; 1 already in the project."
        )
    assert len(read) == 1
    import_scans(project, save_series(singles[10:], tmp_path / "in", "late{}"))
    assert [len(read_case_scan(project, case).array) for case in (1, 2)] == [10, 22]


def test_an_answer_is_remembered(tmp_path):
    stored = stored_on(PLAIN)[0]
    save_volume(tmp_path / "in", "nii.gz", stored, np.diag([200, 200, 200, 1]))
    project = Project(tmp_path / "project", create=True)
    (question,) = import_scans(project, tmp_path / "in").questions
    assert (question.spacing, question.orientation) == (True, False)
    import_scans(project, tmp_path / "in", how=Import(answers={question.scan: Given((0.2,) * 3)}))
    (tmp_path / "in/scan.nii.gz").touch()
    assert not import_scans(project, tmp_path / "in").problems
    assert read_case_scan(project, 1).geometry.spacing == (0.2,) * 3


def test_a_project_finds_its_scans_whether_it_moves_alone_or_with_them(tmp_path):
    tiny_project(tmp_path / "C", 1)
    shutil.copytree(tmp_path / "C/project", tmp_path / "alone")
    assert np.array_equal(read_case_scan(Project(tmp_path / "alone"), 1).array, grain(1))
    (tmp_path / "C").rename(tmp_path / "D")
    assert np.array_equal(read_case_scan(Project(tmp_path / "D/project"), 1).array, grain(1))


def test_a_moved_folder_opens_with_its_work_and_another_folder_does_not(tmp_path):
    def opened(name):
        project, lock = open_for_work(tmp_path / name)
        lock.release()
        return project

    for name, shape in (("C/scans", (32, 64)), ("strangers", (40, 64))):
        save_png(tmp_path / name / "1.png", grain(0, shape))
    import_scans(project := opened("C/scans"), tmp_path / "C/scans")
    save_work(project, 1, Work(blocks(11)))
    (tmp_path / "C/scans").rename(tmp_path / "moved")
    assert not worklist(opened("strangers"))
    for name, after in (("moved", "again"), ("again", "last")):
        project = opened(name)
        assert np.array_equal(read_record(project, 1).work.mask, blocks(11))
        assert np.array_equal(read_case_scan(project, 1).array, grain(0))
        (tmp_path / name).rename(tmp_path / after)
