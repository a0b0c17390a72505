import csv
import json
import re

import numpy as np
import pytest
from making import blocks, clinic, grain, save_png
from medpy.metric.binary import __surface_distances as medpy_distances

from sts_napari.cli.main import main
from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.project import Project
from sts_napari.project.versions import versions
from sts_napari.scans.scan import Geometry, Scan
from sts_napari.scoring.overlays import comparison
from sts_napari.scoring.teeth import score_teeth

ODD = "=1+1 &lt; $x_$"


def run(*words):
    return main([*map(str, words)])


def rows_of(path):
    return [*csv.DictReader(path.read_text("utf-8-sig").splitlines())]


@pytest.fixture
def folders(tmp_path):
    for case in range(6):
        truth = blocks(*range(11, 13 + case))
        save_png(tmp_path / f"images/Anna {case}.png", grain(case))
        for name, shift in {"truth": 0, "near": 1, "twin": 1, ODD: 3}.items():
            save_png(tmp_path / name / f"Anna {case}.png", np.roll(truth, shift, 1))
    return tmp_path


def test_folders_are_ranked_tested_and_shown(folders, capsys):
    words = [
        "compare",
        *(folders / n for n in ("truth", ODD, "near", "twin")),
        "-o",
        folders / "out",
    ]
    assert run(*words, "--images", folders / "images") == 0
    assert re.search(r"1 .* near\n +1 .* twin\n +3 ", capsys.readouterr().out)
    near, twin, far = rows_of(folders / "out/summary.csv")
    assert far["method"] == f"'{ODD}" and (far["rank_low"], far["rank_high"]) == ("3", "3")
    assert float(near[f"p_better_than_{ODD}"]) == 1 / 2**6
    assert float(far["p_better_than_near"]) == float(twin["p_better_than_near"]) == 1
    assert (near["sts_hausdorff_rank"], far["sts_hausdorff_rank"]) == ("1", "3")

    dice = [
        float(row["dice"]) for row in rows_of(folders / "out/cases.csv") if row["method"] == "near"
    ]
    assert dice == pytest.approx([1 - 1 / (8 * teeth) for teeth in range(2, 8)])
    assert float(near["dice_sd"]) == pytest.approx(np.std(dice, ddof=1))
    page = (folders / "out/report.html").read_text()
    assert page.count("data:image/png") == 3 + 9 and "&amp;lt;" in page
    assert re.findall(r"Case (\d): Dice", page)[:3] == ["1", "2", "3"]
    assert not any(
        "Anna" in re.sub('base64,[^"]*', "", f.read_text()) for f in (folders / "out").iterdir()
    )

    assert run(*words) == 1 and "--overwrite" in capsys.readouterr().err
    assert run(*words, "--overwrite", "--names") == 0
    assert rows_of(folders / "out/cases.csv")[0]["case"] == "Anna 0"


def test_a_missing_prediction_is_named_and_scored_as_empty(folders, capsys):
    (folders / "near/Anna 2.png").unlink()
    assert (
        run("compare", *(folders / n for n in ("truth", "near", "twin")), "-o", folders / "out")
        == 1
    )
    assert "Anna 2.png: no predictions" in capsys.readouterr().err
    assert [row["method"] for row in rows_of(folders / "out/summary.csv")] == ["twin", "near"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [((), "name the folders"), (("nowhere",), "is not a folder"), (("near", "near"), "twice")],
)
def test_wrong_entries_are_refused(folders, capsys, entries, message):
    assert (
        run("compare", folders / "truth", *(folders / e for e in entries), "-o", folders / "out")
        == 1
    )
    assert message in capsys.readouterr().err and not (folders / "out").exists()


def test_recipes_are_ranked_on_the_check_cases_and_a_second_run_trains_nothing(tmp_path, capsys):
    project = Project(tmp_path / "project", create=True)
    import_scans(
        project, clinic(tmp_path / "done", Kind.PXI, range(5), np.copy), how=Import(accept=True)
    )
    import_scans(project, clinic(tmp_path / "pool", Kind.PXI, range(5, 7)))
    out = tmp_path / "out"
    assert run("compare", project.folder, "pxi", "cbct-rank6", "-o", out) == 1
    assert "not both" in capsys.readouterr().err
    words = ["compare", project.folder, "pxi-rank7", "pxi", "--minutes", 0.02, "-o", out]
    assert run(*words) == 0
    ours, theirs = rows_of(out / "summary.csv")
    assert ours["method"] == "pxi" and float(ours["dice_mean"]) > 0.8 > float(theirs["dice_mean"])
    assert len(rows_of(out / "cases.csv")) == 2 * 3 and len(versions(project, Kind.PXI)) == 1

    models = {file: file.stat().st_mtime_ns for file in (out / "models").iterdir()}
    assert run(*words, "--overwrite") == 0
    assert len(models) == 2 and all(f.stat().st_mtime_ns == then for f, then in models.items())
    assert run("models", project.folder, "--add", next(f for f in models if "rank7" in f.name)) == 0
    assert run("train", project.folder, "--minutes", 0.02) == 0
    assert len(versions(project, Kind.PXI)) == 3


def test_evaluate_scores_each_numbered_tooth(tmp_path, capsys):
    truth, prediction = blocks(11, 12, 13), blocks(11, 12, 14)
    prediction[6:12, 4:12] = 0
    for name, mask in {"truth": truth, "pred": prediction}.items():
        save_png(tmp_path / name / "numbered.png", mask)
        save_png(tmp_path / name / "binary.png", (mask > 0) * np.uint8(255))
    assert run("evaluate", tmp_path / "pred", tmp_path / "truth", "--json") == 0
    result = json.loads(capsys.readouterr().out)
    binary, numbered = result["cases"]
    assert "teeth" not in binary and numbered["teeth"]["11"]["iou"] == pytest.approx(0.7)
    assert result["mean"]["identification"] == 2 / 4
    assert result["mean"]["tooth_iou"] == pytest.approx(1.7 / 3)
    one, other = prediction == 11, truth == 11
    apart = np.hstack([medpy_distances(one, other), medpy_distances(other, one)])
    assert 0.5 < score_teeth(prediction, truth).teeth[11].surface_dice == np.mean(apart <= 2) < 1
    assert run("evaluate", tmp_path / "pred", tmp_path / "truth") == 0
    assert capsys.readouterr().out.splitlines()[-1].endswith("0.5000")


def test_a_stray_piece_does_not_bring_burned_in_text_into_the_picture():
    image, truth = grain(0, (100, 400)), np.pad(blocks(11, 12), ((34, 34), (0, 336)))
    stray = truth.copy()
    stray[:4, -4:] = 13
    picture = np.asarray(comparison(Scan(image, Geometry(image.shape, (1, 1))), truth, [stray]))
    assert picture[:, :50].std() > 40 and not picture[20:, 100:].any() and picture[:4, -12:].any()
