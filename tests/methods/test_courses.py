"""What the stages do: who learns from which scans, and what is handed on."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from methods_made import course_of, flat, material, need_extra

from sts_napari.learning.methods import stage_samples
from sts_napari.learning.methods.plan import Labelling
from sts_napari.learning.methods.pseudo_labels import pseudo_label
from sts_napari.learning.network import TOOTH
from sts_napari.learning.samples import Sample


def turns_of(name, steps=2, **counts):
    """The course, and each turn's trainer with its weights before the first step."""
    _, course = course_of(name, **counts)
    seen, real = [], course._new_trainer
    course._new_trainer = lambda *a: seen.append((t := real(*a), flat(t.student))) or t
    [*course.run_steps(steps)]
    return course, [trainer for trainer, _ in seen], [weights for _, weights in seen]


def drawn_from(trainer):
    return trainer.draw.__self__


def ids(samples):
    return {id(sample.image) for sample in samples}


def test_students_learn_only_their_fused_teachers_soft_labels():
    course, trainers, _ = turns_of("pxi-rank1")
    student = drawn_from(trainers[2])
    teachers = course.method.copies(["segresnet", "dynunet"])
    assert len(student.pseudo) == 2 and not drawn_from(trainers[0]).pseudo
    for sample in (student.labelled[0], student.pseudo[0]):
        fused = course.teacher.chances(teachers, torch.from_numpy(sample.image).float())
        assert np.abs(sample.target[:2] / 255 - fused.numpy()).max() < 0.01
        assert len(np.unique(sample.target)) > 5


def test_folds_leave_out_different_labels_and_rounds_sample_the_pool():
    _, trainers, _ = turns_of("pxi-rank3", 1, unlabelled=4)
    first, second = map(drawn_from, trainers[:2])
    assert not ids(first.labelled) & ids(second.labelled)
    assert [len(drawn_from(trainer).pseudo) for trainer in trainers[::4]] == [0, 2, 2]


def test_the_stablest_over_three_checkpoints_teach_first_and_then_the_rest(monkeypatch):
    asked = []

    def labelled(ensemble, how, sample):
        asked.append(({*(flat(m).sum().item() for m in ensemble.members.values())}, sample))
        return pseudo_label(ensemble, how, sample)[0], len(asked)

    monkeypatch.setattr(stage_samples, "pseudo_label", labelled)
    _, trainers, _ = turns_of("pxi-rank7", 6, unlabelled=4)
    assert len(asked[0][0]) == 3, "the checkpoints differ"
    easy, hard = (drawn_from(trainer).pseudo for trainer in trainers[1:])
    assert ids(easy) == ids(sample for _, sample in asked[1:4])
    assert len(hard) == 4 and len(asked) == 5 and asked[4][1] is asked[0][1]


def test_a_warm_start_goes_on_from_averaged_weights_and_steps_by_lion():
    need_extra()
    _, (preliminary, final), (_, started) = turns_of("pxi-rank8")
    assert [len(drawn_from(trainer).labelled) for trainer in (preliminary, final)] == [1, 2]
    assert torch.equal(started, flat(preliminary.teacher))
    assert not torch.equal(started, flat(preliminary.student))
    assert type(final.optimizer).__name__ == "Lion"


def test_the_teeth_network_is_told_where_the_jaws_are():
    course, (_, jaws, teeth), _ = turns_of("cbct-rank1")
    upper, lower, _ = drawn_from(jaws).labelled[0].target > 0
    true = course.samples.labelled[0].target[TOOTH] > 127
    assert np.nonzero(upper)[0].max() < np.nonzero(lower)[0].min()
    assert (upper | lower)[true].all() and 1.3 * true.sum() < (
        upper | lower
    ).sum() < 0.7 * true.size
    assert len(drawn_from(teeth).pseudo) == 1
    image, ensemble = torch.rand(32, 32, 32), course.teacher
    before = ensemble.chances([("teeth", 0)], image)
    ensemble.member("jaws").body.output_block.conv.conv.bias.data += 9
    assert (ensemble.chances([("teeth", 0)], image) - before).abs().max() > 0.01


def test_labels_are_cleaned_before_they_teach():
    _, course = course_of("cbct-rank2")
    target = course.samples.labelled[0].target.copy()
    target[TOOTH, 1, 1, 1] = 255
    course.samples.labelled = [replace(course.samples.labelled[0], target=target)]
    (cleaned,), _ = course.samples.of(course.turns[0].stage, [0], lambda: False)
    assert (
        not cleaned.target[TOOTH, 1, 1, 1]
        and cleaned.target[TOOTH].sum() > 0.8 * target[TOOTH].sum()
    )


def test_a_pair_learns_from_disjoint_halves_and_at_last_from_the_cropped_region():
    course, (first, whole, cropped), (_, started, _) = turns_of("cbct-rank4")
    assert drawn_from(first).unlabelled and torch.equal(started, flat(first.teacher).repeat(2))
    one, other = drawn_from(whole).one, drawn_from(whole).other
    assert not ids([*one.labelled, *one.pseudo]) & ids([*other.labelled, *other.pseudo])
    assert drawn_from(cropped).one.labelled[0].image.size < course.samples.labelled[0].image.size


class Fixed:
    """An ensemble whose networks answer with the given chances in a square."""

    def __init__(self, **chances):
        self.method, self._chances = self, chances

    def copies(self, names):
        return [*names]

    def chances(self, copies, image):
        chance, side = self._chances[copies[0]]
        return torch.nn.functional.pad(torch.full((2, side, side), chance), (0, 8 - side) * 2)


@pytest.mark.parametrize(
    ("choose", "worse"),
    [("quality", {"a": (0.6, 4)}), ("certain", {"a": (0.6, 4)}), ("stable", {"b": (0.99, 2)})],
)
def test_doubtful_or_unstable_pseudo_labels_are_trusted_less(choose, worse):
    good, how = {"a": (0.99, 4), "b": (0.99, 4)}, Labelling(("a",), choose, among=("a", "b"))
    scan = Sample(np.zeros((8, 8), np.float16), None, np.zeros((0, 2)))
    (sure, high), (doubted, low) = (
        pseudo_label(Fixed(**c), how, scan) for c in (good, good | worse)
    )
    assert high > low and sure.target[TOOTH].sum() == 16 * 255 and not sure.target[2].any()
    assert doubted.target[2].any() == (choose == "certain")


def test_a_course_resumes_within_a_stage(tmp_path, monkeypatch):
    monkeypatch.setenv("STS_NAPARI_BF16", "0")
    (_, unbroken), (_, resumed) = (course_of("cbct-rank2") for _ in range(2))
    ticks = unbroken.run_steps(3)
    next(tick for tick in ticks if tick.step == 2)
    unbroken.save_checkpoint(tmp_path / "checkpoint")
    resumed.load_checkpoint(tmp_path / "checkpoint")
    assert next(resumed.run_steps(3)).progress == next(ticks).progress == 0.5
    assert (flat(resumed.teacher) - flat(unbroken.teacher)).abs().mean() < 1e-5


def test_time_is_shared_as_the_stages_say():
    _, course = course_of("pxi-rank11")
    course.turns = [
        replace(turn, share=s) for turn, s in zip(course.turns, (0.75, 0.25), strict=True)
    ]
    turns = [
        course.turn
        for _ in course.run_seconds(12, lambda: course.step + 0.5 * bool(course._trainer))
    ]
    assert 7 <= turns.count(0) <= 10 and 11 <= len(turns) <= 14


def test_made_labels_stay_on_disk_beside_their_scans(tmp_path):
    start, course = course_of("pxi-rank11")
    pool = material(start.recipe.kind, start.recipe.grid)[1]
    course.samples.unlabelled = [
        sample.on_disk(tmp_path / str(index)) for index, sample in enumerate(pool)
    ]
    [*course.run_steps(1)]
    assert [sample.target.parent for sample in course.samples.pseudo.values()] == [tmp_path] * 2
