import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from making import clinic, simulated
from sqlalchemy import select

from sts_napari.cli.main import main
from sts_napari.drafters import load_drafter
from sts_napari.errors import UserError
from sts_napari.jobs.tasks import train_project
from sts_napari.kinds import Kind
from sts_napari.learning import run
from sts_napari.project import retraining
from sts_napari.project.drafting import draft_all
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.schema import ModelCase
from sts_napari.project.terms import Grade
from sts_napari.project.versions import model_in_use, versions
from sts_napari.project.workflow import grade
from sts_napari.scans import Scan, read_mask, read_scan, write_mask
from sts_napari.scans.formats import write_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.teeth import score_teeth
from sts_napari.segmenting import segment
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.label_names import required_meaning


def plain_scan(seed):
    """Teeth that are quick to learn, in an unusual axis order, with zeros on two sides."""
    scan, mask = simulated(Kind.CBCT, seed)
    grey = (scan.array - np.median(scan.array)) / scan.array.std()
    array = (500 + 100 * grey + 250 * (mask > 0)).astype(np.int16)
    array[:7] = array[:, :, -11:] = mask[:7] = mask[:, :, -11:] = 0
    affine = ((0, 0, 0.5, 0), (-0.5, 0, 0, 0), (0, 0.5, 0, 0), (0, 0, 0, 1))
    return Scan(array, replace(scan.geometry, affine=affine)), mask


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("nnunet")
    raw = root / "raw/Dataset001_Jaws"
    for seed in range(2):
        scan, mask = plain_scan(seed)
        write_scan(raw / f"imagesTr/jaw{seed}_0000.nii.gz", scan)
        write_mask(raw / f"labelsTr/jaw{seed}.nii.gz", (mask > 0) * np.uint8(1), scan.geometry)
    write_scan(root / "new.nii.gz", plain_scan(2)[0])
    dataset = {"channel_names": {"0": "CT"}, "labels": {"background": 0, "Teeth": 1}}
    dataset |= {"numTraining": 2, "file_ending": ".nii.gz", "description": "of Anna Example"}
    (raw / "dataset.json").write_text(json.dumps(dataset))
    program = Path(__file__).with_name("train_nnunet.py")
    run = subprocess.run(
        [sys.executable, program, root], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr[-3000:]
    return root


def answer_with(monkeypatch, drafter, classes):
    logits = torch.nn.functional.one_hot(torch.from_numpy(classes)).movedim(-1, 0) * 20.0
    box = tuple(map(slice, (0,) * 3, classes.shape))
    monkeypatch.setattr(drafter, "_logits", lambda *_: (logits, box))


@pytest.fixture
def folder(trained, tmp_path):
    return Path(shutil.copytree(next(trained.glob("results/*/*")), tmp_path / "model"))


def test_its_draft_is_nnunets_own_prediction(trained, tmp_path, capsys):
    scan, truth = plain_scan(2)
    words = ["segment", trained / "new.nii.gz", "-o", tmp_path, "--model", trained / "results"]
    assert main([*map(str, words)]) == 0
    assert capsys.readouterr().out.startswith("Wrote 1 mask")
    ours, theirs = (
        read_mask(path, scan.geometry).array
        for path in (tmp_path / "new.nii.gz", trained / "theirs.nii.gz")
    )
    assert Overlap.of(theirs, truth).dice > 0.8, "nnU-Net has really learned"
    assert Overlap.of(ours, theirs).dice > 0.96


def test_teeth_that_it_finds_as_one_class_are_separated_and_numbered(folder, monkeypatch):
    """From true logits, because a network of 180 steps runs some teeth together, or does not."""
    scan, truth = simulated(Kind.CBCT)
    drafter = load_drafter(folder)
    answer_with(monkeypatch, drafter, (truth > 0).astype(np.int64))
    mask = drafter.draft(scan).mask
    assert score_teeth(mask, truth).identification > 0.8


def test_it_drafts_for_a_project_and_its_drafts_teach_our_model(folder, tmp_path, monkeypatch):
    project = Project(tmp_path / "project", create=True)
    import_scans(
        project, clinic(tmp_path / "old", Kind.CBCT, range(5), np.copy), how=Import(accept=True)
    )
    for seed in range(3):
        write_scan(tmp_path / f"new/{seed}.nii.gz", plain_scan(seed)[0])
    import_scans(project, tmp_path / "new")
    for _ in range(2):
        assert main(["models", str(project.folder), "--add", str(folder)]) == 0
    expected = segment(read_scan(tmp_path / "new/0.nii.gz"), load_drafter(folder))
    shutil.rmtree(folder)
    version = model_in_use(project, Kind.CBCT)
    assert (version.number, version.brought_from) == (2, "nnU-Net Dataset001_Jaws")
    assert b"Anna" not in project.model_file(version.digest).read_bytes()
    assert draft_all(project) == []
    assert Overlap.of(read_record(project, 6).work.mask, expected).dice > 0.99

    grade(project, 8, read_record(project, 8).work, Grade.POOR)
    taught, real = [], run.segmentation_trainer
    monkeypatch.setattr(retraining, "POOL_SHARE", 10)
    monkeypatch.setattr(
        run, "segmentation_trainer", lambda *a, **k: taught.extend(a[2]) or real(*a, **k)
    )
    train_project(project, 0.05)
    assert sorted(sample.weight for sample in taught) == [0.5, 0.5, 1, 1]
    with project.reading() as db:
        unlabelled = set(db.scalars(select(ModelCase.case_id).filter_by(revision=None)))
    assert unlabelled == {6, 7}, "a draft that was graded poor teaches nothing"
    assert versions(project, Kind.CBCT)[-1].parent_id == version.id
    assert main(["models", str(project.folder), "--use", "cbct", "1"]) == 0
    assert model_in_use(project, Kind.CBCT).number == 1


def test_a_draft_can_be_given_up(folder):
    calls = []

    def give_up():
        calls.append(1)
        if len(calls) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        load_drafter(folder).draft(plain_scan(2)[0], give_up)
    assert len(calls) == 3


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_checkpoint_runs_no_code(folder, tmp_path):
    torch.save({"logging": Trap(tmp_path / "ran")}, folder / "fold_all/checkpoint_final.pth")
    with pytest.raises(UserError, match=r"would run .*open"):
        load_drafter(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dynamic_network_architectures.architectures.unet.PlainConvUNet", "this.s", "this.s"),
        ("torch.nn.LeakyReLU", "this.d", "this.d"),
        ("DefaultPreprocessor", "load_pickle", "load_pickle"),
        ("resample_data_or_seg_to_shape", "deepcopy", "deepcopy"),
        ('"conv_bias": true', '"conv_bias": true, "colour": 1', "plans are incomplete"),
        ("{", "[", "cannot be read"),
    ],
)
def test_plans_name_only_nnunets_own_parts(folder, old, new, message):
    (folder / "plans.json").write_text((folder / "plans.json").read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        load_drafter(folder)
    assert "this" not in sys.modules


def test_a_folder_that_is_no_model_or_is_cut_short_says_so(folder):
    with pytest.raises(UserError, match="not one trained nnU-Net"):
        load_drafter(folder / "fold_all")
    checkpoint = folder / "fold_all/checkpoint_final.pth"
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    with pytest.raises(UserError, match="damaged"):
        load_drafter(folder)


def test_a_models_own_numbers_are_kept_on_the_patients_sides(folder, monkeypatch):
    scan, truth = simulated(Kind.CBCT)
    drafter, codes = load_drafter(folder), teeth_in(truth)
    answer_with(monkeypatch, drafter, np.searchsorted([0, *codes], truth))
    for swap in ({}, {1: 2, 2: 1, 3: 4, 4: 3}):
        names = [f"tooth {swap.get(code // 10, code // 10)}{code % 10}" for code in codes]
        monkeypatch.setattr(
            drafter, "_meaning", required_meaning({n: i for i, n in enumerate(names, 1)})
        )
        assert np.array_equal(drafter.draft(scan).mask, truth)


def meaning(*names):
    return required_meaning({name: value for value, name in enumerate(("background", *names))})


def test_labels_are_mapped_to_teeth_by_their_names():
    jaws = meaning("Upper Skull", "Mandible", "Upper Teeth", "Lower Teeth", "Mandibular canal")
    assert (jaws.several, jaws.teeth) == ([[3], [4]], [3, 4])
    spelled = meaning(
        "Lower Jawbone", "Implant", "Bridge", "Crown", "Upper Right Central Incisor",
        "lower_left_2nd_premolar", "Lower Right Third Molar (Wisdom Tooth)",
        "Upper Right Central Incisor Pulp", "Upper left primary second molar",
    )  # fmt: skip
    assert spelled.numbered == {11: [5, 8], 35: [6], 48: [7], 65: [9]} and spelled.several == [[4]]
    assert meaning("tooth_11", "FDI 48", "21").numbered == {11: [1], 48: [2], 21: [3]}
    counted = meaning(*(f"tooth {number}" for number in range(1, 33)))
    assert not counted.numbered and len(counted.single) == 32
    instances = meaning("center", "border")
    assert (instances.several, instances.cores) == ([[1, 2]], [1])
    with pytest.raises(UserError, match=r"None of this model's labels \(background, liver\)"):
        meaning("liver")
