import subprocess
import sys
import time

import numpy as np
import pytest
from making import clinic, generous, simulated

from sts_napari.errors import UserError
from sts_napari.jobs.tasks import train_project
from sts_napari.kinds import Kind
from sts_napari.learning.grid import resize_mask
from sts_napari.learning.inference import draft
from sts_napari.learning.model import load_model, save_model, shipped_model
from sts_napari.learning.network import CHANNELS, TOOTH
from sts_napari.learning.samples import opened
from sts_napari.progress import Outcome
from sts_napari.project import teaching, versions
from sts_napari.project.bringing import bring_model
from sts_napari.project.drafting import draft_all, draft_case, undrafted
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.masks import Work
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.promotion import Verdict, in_words
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import save_work
from sts_napari.project.terms import Grade
from sts_napari.project.tutoring import Tutor
from sts_napari.project.unfinished import unfinished
from sts_napari.project.versions import model_in_use, save_version, use_version
from sts_napari.project.workflow import grade
from sts_napari.shipped import shipped_recipe, shipped_weights


def project_of(tmp_path, label, accepted=5, unlabelled=0):
    project = Project(tmp_path / "project", create=True)
    import_scans(
        project, clinic(tmp_path / "old", Kind.PXI, range(accepted), label), how=Import(accept=True)
    )
    if unlabelled:
        import_scans(project, clinic(tmp_path / "new", Kind.PXI, range(5, 5 + unlabelled)))
    return project


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ((0.94, 0.94, 0.94), "Better: 0.91 to 0.94 on 3 check cases; now in use."),
        ((0.91, 0.91, 0.9105), "Not better: 0.910 to 0.910 on 3 check cases; the earlier model"),
        ((0.99, 0.9, 0.9), "Not better: 0.91 to 0.93 on 3 check cases, but worse on most"),
    ],
)
def test_verdicts(after, words):
    verdict = Verdict(Kind.PXI, (0.91,) * 3, after)
    assert in_words(verdict, {}, "now in use").startswith(words)
    assert verdict.better == words.startswith("Better")


def test_a_gain_on_labels_that_fit_no_scan_is_not_trusted():
    assert not Verdict(Kind.PXI, (0.5,) * 3, (0.7,) * 3).better


@pytest.mark.usefixtures("either_database")
def test_with_too_few_cases_it_says_how_many_more(tmp_path):
    with pytest.raises(UserError, match="Accept 2 more panoramic cases"):
        train_project(project_of(tmp_path, generous, accepted=3), 1)


@pytest.mark.usefixtures("either_database")
def test_spoiled_labels_are_not_promoted_and_check_cases_never_teach(tmp_path, monkeypatch):
    project = project_of(tmp_path, lambda mask: mask, unlabelled=5)
    cases = teaching.choose_cases(project, Kind.PXI)
    assert (len(cases.training), len(cases.unlabelled), len(cases.check)) == (2, 4, 3)
    for case in cases.training:
        grade(
            project,
            case.id,
            Work((read_record(project, case.id).work.mask == 0) * np.uint8(100)),
            Grade.EXCELLENT,
        )
    seen = []
    for name in ("labelled_sample", "unlabelled_sample"):
        real = getattr(teaching, name)
        monkeypatch.setattr(
            teaching, name, lambda array, *rest, real=real: seen.append(array) or real(array, *rest)
        )
    recipe = tmp_path / "hasty.toml"  # so that a few steps are enough to do harm
    recipe.write_text(shipped_recipe("pxi").read_text().replace("3e-4", "1e-2"))
    assert train_project(project, 0.15, str(recipe)).summary.startswith("Not better")
    assert model_in_use(project, Kind.PXI).number == 1
    taught = {
        n
        for n in range(1, 11)
        for array in seen
        if np.array_equal(array, simulated(Kind.PXI, n - 1)[0].array)
    }
    assert (
        {case.id for case in cases.training}
        < taught
        <= {case.id for case in cases.training + cases.unlabelled}
    )
    assert not (project.internal / "retraining").exists()


@pytest.mark.usefixtures("either_database")
def test_redrafting_spares_what_a_person_did(tmp_path, monkeypatch):
    project = project_of(tmp_path, generous, accepted=1, unlabelled=4)
    assert draft_all(project) == [] and undrafted(project) == []
    shown = {case: read_record(project, case).work for case in (2, 3, 4, 5)}
    shown[2].mask[0, 0] = 100
    save_work(project, 2, shown[2])
    grade(project, 3, shown[3], Grade.GOOD)
    grade(project, 4, shown[4], Grade.POOR)

    # An update that ships another model.
    update = tmp_path / "update.safetensors"
    weights = bytearray(shipped_weights("pxi").read_bytes())
    weights[-2] ^= 1
    update.write_bytes(weights)
    monkeypatch.setattr(versions, "shipped_weights", lambda kind: update)
    assert sorted(undrafted(project)) == [4, 5]
    for case in (2, 3, 5):
        draft_case(project, case)
    for case in (2, 3):
        assert np.array_equal(read_record(project, case).work.mask, shown[case].mask)
    save_work(project, 5, shown[5])  # a window that still shows the old draft
    assert read_record(project, 5).case.work_digest is None
    use_version(project, Kind.PXI, 1)
    assert undrafted(project) == [5]


@pytest.mark.usefixtures("either_database")
def test_only_the_excellent_teeth_of_a_returned_case_teach(tmp_path):
    project = project_of(tmp_path, lambda mask: mask, unlabelled=3)
    masks = {case: simulated(Kind.PXI, case - 1)[1] for case in (6, 7, 8)}
    bad = Review(remarks=(Remark(11, Grade.POOR), Remark(41, Grade.FAIR), Remark(21, Grade.GOOD)))
    grade(project, 6, Work(masks[6]), Grade.EXCELLENT, bad)
    grade(project, 7, Work(masks[7]), Grade.EXCELLENT, bad)
    grade(project, 7, Work(masks[7]), Grade.FAIR)  # the reviewer thinks again
    grade(project, 8, Work(masks[8], separated=False), Grade.EXCELLENT, bad)
    cases = teaching.choose_cases(project, Kind.PXI)
    assert [case.id for case in cases.partial] == [6]
    grid = shipped_model(Kind.PXI).recipe.grid
    (sample,) = (
        teaching.SampleReader(project, grid, tmp_path, Outcome(), print)
        .partial(cases.partial, 9)
        .values()
    )
    target = opened(sample.target)
    small, known = resize_mask(masks[6], target.shape[1:]), target[CHANNELS] == 0
    assert np.isin(small, (11, 21, 41)).any() and not known[np.isin(small, (11, 21, 41))].any()
    assert (known & (target[TOOTH] > 127)).sum() > 0.7 * np.count_nonzero(small)
    assert (known & (target[TOOTH] == 0)).any() and not known[:20].any(), "a tooth may be missed"


def test_a_killed_round_goes_on_unless_its_labels_were_taken_back(tmp_path):
    project = project_of(tmp_path, generous)
    command = [sys.executable, "-m", "sts_napari", "train", project.folder, "--minutes", "0.25"]
    with subprocess.Popen(command) as process:
        while not ((state := unfinished(project, Kind.PXI)) and state.progress > 0.4):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert model_in_use(project, Kind.PXI).number == 1
    state, cases = unfinished(project, Kind.PXI), teaching.choose_cases(project, Kind.PXI)
    assert cases.allow(state.taught)

    heard = []
    outcome = train_project(project, 0.25, "pxi", heard.append)
    assert outcome.notes == [f"An unfinished round went on from {state.progress:.0%}."]
    assert outcome.summary.startswith("Better") and unfinished(project, Kind.PXI) is None
    assert min(step.fraction for step in heard if step.loss) > 0.4

    taken_back = cases.training[0].id
    grade(project, taken_back, Work(simulated(Kind.PXI, taken_back - 1)[1]), Grade.EXCELLENT)
    assert not teaching.choose_cases(project, Kind.PXI).allow(state.taught)


def test_the_helpers_learn_a_clinics_ways_and_travel_in_the_models_file(tmp_path):
    def its_way(mask):  # wide outlines, and every molar called by the next one's number
        return generous(np.where(mask % 10 >= 6, mask + 1, mask) * (mask % 10 != 8))

    project, shipped = project_of(tmp_path, its_way), shipped_model(Kind.PXI)
    cases = teaching.choose_cases(project, Kind.PXI)
    tutor = Tutor(project, cases.training, cases.check, Outcome(), lambda _: None)
    model, numbers = tutor.numbering(shipped, 8)
    model, clicks = tutor.clicks(model, 8)
    assert numbers.better and clicks.gained

    save_model(model, tmp_path / "trained.safetensors")
    bring_model(project, tmp_path / "trained.safetensors")
    save_version(project, model_in_use(project, Kind.PXI), tmp_path / "saved.safetensors")
    loaded = load_model(tmp_path / "saved.safetensors")
    scan, truth = simulated(Kind.PXI, 9)
    assert (draft(loaded, scan.array, (1, 1)).mask == its_way(truth))[
        np.isin(truth % 10, (6, 7))
    ].mean() > 0.5
    ours, theirs, old = (m.click_model.network.head.bias.cpu() for m in (model, loaded, shipped))
    assert ours.equal(theirs) and not ours.equal(old)


def test_binary_labels_teach_no_helper(tmp_path):
    project = project_of(tmp_path, lambda mask: (mask > 0) * np.uint8(255))
    cases = teaching.choose_cases(project, Kind.PXI)
    tutor = Tutor(project, cases.training, cases.check, Outcome(), lambda _: None)
    assert tutor.numbering(shipped_model(Kind.PXI), 5) is None
    assert tutor.clicks(shipped_model(Kind.PXI), 5) is None
