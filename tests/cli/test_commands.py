import csv
import io
import json
import subprocess
import sys
import zipfile

import nibabel as nib
import numpy as np
import pytest
from making import blocks, clinic, generous, grain, save_png, tiny_project
from PIL import Image

from sts_napari.cli.main import main
from sts_napari.kinds import Kind
from sts_napari.project.masks import Work
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import save_work
from sts_napari.project.terms import Grade
from sts_napari.project.workflow import grade, set_aside
from sts_napari.shipped import shipped_weights


@pytest.fixture
def run(capsys):
    def command(*words, expect=0):
        code = main([str(word) for word in words])
        output = capsys.readouterr()
        assert code == expect, output.err
        return output.err if expect else output.out

    return command


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_segment_goes_on_past_a_bad_file_and_evaluate_scores_the_rest(run, tmp_path):
    for kind in Kind:
        clinic(tmp_path / "in", kind, [0], label=lambda mask: mask)
    (tmp_path / "in/image/bad.jpg").write_bytes(b"?")
    out = tmp_path / "out"
    errors = run("segment", tmp_path / "in", tmp_path / "absent.png", "-o", out, expect=1)
    assert "bad.jpg: its content is not" in errors and "absent.png: there is no such file" in errors
    assert names_in(out) == ["cbct-0.nii.gz", "pxi-0.png"]
    source, mask = nib.load(tmp_path / "in/image/cbct-0.nii.gz"), nib.load(out / "cbct-0.nii.gz")
    assert mask.shape == source.shape and np.array_equal(mask.affine, source.affine)

    report = json.loads(run("evaluate", out, tmp_path / "in/mask", "--json"))
    assert [case["name"] for case in report["cases"]] == ["cbct-0", "pxi-0"]
    assert report["mean"]["dice"] > 0.8 and report["mean"]["sts_score"] > 0.85
    (out / "pxi-0.png").unlink()
    assert "scored as an empty prediction" in run("evaluate", out, tmp_path / "in/mask", expect=1)


def test_segment_never_overwrites_silently(run, tmp_path):
    scan = clinic(tmp_path, Kind.PXI, [0]) / "image/pxi-0.png"
    before, out = scan.read_bytes(), tmp_path / "out"
    assert "would replace the scan" in run(
        "segment", scan, "-o", scan.parent, "--overwrite", expect=1
    )
    assert scan.read_bytes() == before
    run("segment", tmp_path, "-o", out)
    run("segment", tmp_path, "-o", out)
    assert "already exists" in run("segment", scan, "-o", out, "--binary", expect=1)
    run("segment", scan, "-o", out, "--binary", "--overwrite")
    assert names_in(out) == ["pxi-0.png"]
    assert np.unique(Image.open(out / "pxi-0.png")).tolist() == [0, 255]
    assert "the model is for CBCT" in run(
        "segment", scan, "-o", out, "--model", shipped_weights("cbct"), expect=1
    )


def test_equal_names_in_two_folders_give_two_masks(run, tmp_path):
    for seed, name in enumerate(("x/a.png", "y/a.jpg")):
        save_png(tmp_path / "in" / name, grain(seed))
    run("segment", tmp_path / "in", "-o", tmp_path / "out")
    assert names_in(tmp_path / "out") == ["a-2.png", "a.png"]


def test_import_train_and_segment_with_the_project(run, tmp_path):
    project, source = tmp_path / "project", clinic(tmp_path / "in", Kind.PXI, range(6), generous)
    assert "does not exist" in run("import", project, tmp_path / "typo", expect=1)
    assert not project.exists()
    run("import", project, source, "--accept")
    assert "no recipe nonsense" in run("train", project, "--recipe", "nonsense", expect=1)
    assert "above 0 minutes" in run("train", project, "--minutes", "nan", expect=1)
    assert run("train", project, "--recipe", "pxi", "--minutes", "0.25").startswith("Better")
    facts = json.loads(run("status", project, "--json"))
    assert facts["cases"] == 6 and facts["kinds"]["pxi"]["model"] == 2
    assert "Model 2 is in use" in run("status", project)
    areas = []
    for name, model in (("old", []), ("new", ["--model", project])):
        run("segment", source / "image/pxi-0.png", "-o", tmp_path / name, *model)
        areas.append(np.count_nonzero(Image.open(tmp_path / name / "pxi-0.png")))
    assert areas[1] > areas[0]


def test_exports(run, tmp_path):
    project = tiny_project(tmp_path, 4)
    out, folder = tmp_path / "out", project.folder
    assert "nothing to export" in run("export", folder, "-o", out, expect=1)
    grade(project, 1, Work(blocks(11, 21)), Grade.EXCELLENT)
    save_work(project, 1, Work(blocks(48)))
    review = Review('=HYPERLINK("x"),\n牙', (Remark(11, Grade.POOR, "+1 mm"),))
    grade(project, 2, Work(blocks(11, 12)), Grade.GOOD, review)
    set_aside(project, 4)

    run("export", folder, "-o", out)
    run("export", folder, "-o", out, "--names")
    assert names_in(out) == ["case-0001.png", "scan 1.png"]
    assert np.array_equal(Image.open(out / "scan 1.png"), blocks(11, 21))
    assert "already exists" in run("export", folder, "-o", out, expect=1)
    assert "replace the scans" in run(
        "export", folder, "-o", tmp_path / "scans", "--overwrite", "--names", expect=1
    )

    run("export", folder, "-o", out, "--format", "sts2023")
    with zipfile.ZipFile(out / "submission.zip") as archive:
        assert archive.namelist() == [f"infers/scan {number}.png" for number in (1, 2, 3)]
        assert np.array_equal(
            Image.open(io.BytesIO(archive.read("infers/scan 1.png"))), blocks(255, 255)
        )

    run("export", folder, "-o", out, "--format", "csv")
    text = (out / "grades.csv").read_text("utf-8-sig")
    rows = [
        (r["tooth"], r["grade"], r["feedback"])
        for r in csv.DictReader(io.StringIO(text))
        if r["case"] == "2"
    ]
    assert rows == [
        ("all", "poor", f"'{review.feedback}"),
        ("11", "poor", "'+1 mm"),
        ("12", "good", ""),
    ]
    assert "scan" not in text, "file names may be patients' names"


def test_mistakes_get_a_sentence_not_a_traceback(run, tmp_path):
    assert "is not an sts-napari project" in run("status", tmp_path, expect=1)
    assert "not one of the commands" in run("segmnet", expect=1)
    assert "holds no masks" in run("evaluate", tmp_path, tmp_path, expect=1)


def test_light_commands_load_neither_torch_nor_qt(tmp_path):
    project = tiny_project(tmp_path, 1)
    program = (
        "import sys; from sts_napari.cli.main import main; main(['status', sys.argv[1]]);"
        "sys.exit(len({'torch', 'qtpy', 'napari'} & set(sys.modules)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", program, project.folder], check=False).returncode == 0
    )
