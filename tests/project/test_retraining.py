import numpy as np
import pytest
from making import clinic, generous, simulated

from sts_napari.errors import UserError
from sts_napari.jobs.tasks import train_project
from sts_napari.kinds import Kind
from sts_napari.project import teaching, versions
from sts_napari.project.drafting import draft_all, draft_case, undrafted
from sts_napari.project.importing import import_scans
from sts_napari.project.masks import Work, save_work
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.promotion import Verdict
from sts_napari.project.terms import Grade
from sts_napari.project.versions import model_in_use, use_version
from sts_napari.project.workflow import grade
from sts_napari.shipped import shipped_recipe, shipped_weights


def project_of(tmp_path, label, accepted=5, unlabelled=0):
    project = Project(tmp_path / "project", create=True)
    import_scans(project, clinic(tmp_path / "old", Kind.PXI, range(accepted), label), accept=True)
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
    verdict = Verdict((0.91,) * 3, after)
    assert verdict.words.startswith(words) and verdict.better == words.startswith("Better")


def test_with_too_few_cases_it_says_how_many_more(tmp_path):
    with pytest.raises(UserError, match="Accept 2 more panoramic cases"):
        train_project(project_of(tmp_path, generous, accepted=3), 1)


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
