"""The blocks, losses, augmentations and clean-ups that mark the methods."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from methods_made import course_of, material, need_extra, recipe_of

from sts_napari.learning.material import Drawn, Unlabelled
from sts_napari.learning.methods import clean_up, grafts, heads
from sts_napari.learning.methods.criterion import Criterion, edge_of, mutual_loss
from sts_napari.learning.methods.ensemble import in_views
from sts_napari.learning.methods.material import StageMaterial, with_mosaics
from sts_napari.learning.methods.single_teeth import with_changed_teeth
from sts_napari.learning.methods.strategies import FreeMatch, Pair, new_strategy
from sts_napari.learning.model import new_model
from sts_napari.learning.network import TOOTH
from sts_napari.learning.patches import Batch
from sts_napari.learning.trainer import Step


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def square(count=1):
    target = torch.zeros(count, 2, 16, 16)
    target[..., 4:12, 4:12] = 1
    return Batch(target[:, :1].clone(), target, torch.ones_like(target))


def gradient(criterion, logits, batch):
    logits = logits.clone().requires_grad_()
    criterion(logits, batch).backward()
    return logits.grad


@pytest.mark.parametrize("name", ["pxi-rank2", "pxi-rank5", "cbct-rank2", "cbct-rank6"])
def test_deep_supervision_answers_from_before_the_last_layer(name):
    recipe = recipe_of(name)
    member = next(iter(new_model(recipe).network.members.values()))
    image = torch.rand(2, 1, *recipe.training.patch)
    assert member(image).shape[1] == 2 and member.roles[-1] == "deep"
    member.train()(image)[:, -2:].sum().backward()
    weights = [*member.body.parameters()]
    reached = [w.grad is not None and bool(w.grad.any()) for w in weights]
    assert any(reached) and not reached[-1]


@pytest.mark.parametrize(
    ("name", "graft"),
    [
        ("pxi-rank2", grafts.ChannelAttention),
        ("cbct-rank5", grafts.AxialAttention),
        ("cbct-rank7", grafts.CBAM),
    ],
)
def test_attention_changes_the_answer(name, graft):
    recipe = recipe_of(name)
    member = next(iter(new_model(recipe).network.members.values()))
    member(torch.rand(1, 1, *recipe.training.patch)).square().sum().backward()
    (found, *_) = (one for one in member.grafts if isinstance(one, graft))
    assert all(weight.grad is not None for weight in found.parameters())
    assert any(weight.grad.any() for weight in found.parameters())


def test_axial_attention_reaches_along_the_axes_only():
    features = torch.rand(1, 4, 5, 5, 5, requires_grad=True)
    grafts.AxialAttention(3, 4)(features)[0, 0, 2, 2, 2].backward()
    reached = features.grad[0].abs().sum(0) > 0
    assert reached.sum() == 13 and reached[:, 2, 2].all() and reached[2, 2].all()


def test_only_the_least_certain_points_are_decided_again():
    refined, coarse = heads.Points(2)(torch.randn(1, heads.FEATURES, 24, 24))
    changed, certainty = (refined != coarse)[0, TOOTH], coarse[0, TOOTH].abs()
    assert changed.sum() == 96 and certainty[changed].max() <= certainty[~changed].min()


def test_the_denoiser_learns_to_remove_specks():
    head, batch = heads.Denoiser(2), square(8)
    optimizer = torch.optim.Adam(head.parameters(), 2e-2)
    for _ in range(40):
        speckled = (batch.target - (torch.rand_like(batch.target) < 0.1).float()).abs() * 2 + 1
        answers = head(speckled)
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(answers[0], batch.target).backward()
        optimizer.step()
    clean, noisy = (((one > 0) != batch.target).float().mean() for one in answers)
    assert clean < noisy / 3


def test_body_and_edge_are_taught_apart():
    batch, roles = square(), heads.BodyEdge.roles
    pull = (
        gradient(Criterion(roles, ["cross-entropy"]), torch.zeros(1, 6, 16, 16), batch)[0, ::2] < 0
    )
    assert pull[:, 8, 8].tolist() == [True, True, False], "the middle is tooth and body"
    assert pull[:, 4, 8].tolist() == [True, False, True], "the rim is tooth and edge"


def test_at_the_edge_a_label_speaks_through_the_transition_matrix():
    head, batch = heads.NoiseTransition(2), square()
    logits = torch.cat(head(torch.full((1, 2, 16, 16), 30.0)), 1)
    assert logits[0, 0, 0, 0].sigmoid() == 1 and 0.7 < logits[0, 2, 0, 0].sigmoid() < 0.99
    grad = gradient(Criterion(head.roles, ["cross-entropy"]), torch.zeros_like(logits), batch)
    assert torch.equal(grad[:, 2:] != 0, edge_of(batch.target) > 0)
    assert torch.equal(grad[:, :2] != 0, edge_of(batch.target) == 0)


def test_only_hard_pixels_count_and_teeth_count_more():
    batch = square()
    logits = (2 * batch.target - 1) * (3 + torch.rand(1, 2, 16, 16))
    logits[..., :9, :] = 0
    grad = gradient(Criterion(["answer"], ["hard-pixels"], foreground=2), logits, batch)
    assert grad[..., :9, :].all() and not grad[..., 9:, :].any()
    assert grad[0, 0, 5, 5] == pytest.approx(-2 * grad[0, 0, 0, 0])
    easy = gradient(
        Criterion(["answer"], ["hard-pixels"]), logits + 9 * (2 * batch.target - 1), batch
    )
    assert (easy != 0).float().mean() >= 0.49


@pytest.mark.parametrize("loss", ["mse", "dice", "lovasz"])
def test_a_loss_is_least_on_the_truth_and_ignores_what_is_unknown(loss):
    if loss == "lovasz":
        need_extra()
    batch, criterion = square(), Criterion(["answer"], [loss])
    right = 20 * batch.target - 10
    assert criterion(right, batch) < 0.01 < criterion(right.roll(4, -1), batch)
    batch.known[:, 1] = 0
    assert not gradient(criterion, right.roll(4, -1), batch)[:, 1].any()


def test_the_surer_branch_teaches_the_other():
    one, other = (torch.tensor(v, requires_grad=True) for v in ([4.0, 0.5], [-1.0, -3.0]))
    mutual_loss(one, other).backward()
    assert one.grad[0] == 0 > other.grad[0] and other.grad[1] == 0 < one.grad[1]


def test_a_mosaic_has_four_patches_with_their_labels():
    rows = torch.arange(4.0).view(4, 1, 1, 1).expand(4, 1, 16, 16)
    mixed = with_mosaics(Batch(rows, rows, rows), 1, np.random.default_rng(0))
    assert mixed.image[0, 0, [0, 0, -1, -1], [0, -1, 0, -1]].tolist() == [0, 1, 2, 3]
    assert torch.equal(mixed.image, mixed.target)


def test_single_teeth_are_removed_or_rescaled_in_image_and_label_alike():
    target = torch.zeros(40, 2, 48, 48)
    target[..., 10:38, 6:20] = target[..., 10:38, 28:42] = 1
    batch = Batch(target[:, :1].clone(), target, torch.ones_like(target))
    image, target, _ = with_changed_teeth(batch, 1, np.random.default_rng(0))
    areas = target[:, TOOTH, :, :24].sum((1, 2)) / (28 * 14)
    assert (areas == 0).any() and (areas == 1).any()
    assert (areas > 1.1).any() and ((areas > 0.5) & (areas < 0.9)).any()
    assert ((image[:, 0] > 0.5) != (target[:, TOOTH] > 0.5)).float().mean() < 0.01


def test_mixup_and_cutmix_change_only_the_pseudo_labelled_patches():
    recipe = recipe_of("pxi-rank7")
    sample = material(recipe.kind, recipe.grid)[0][0]
    full, empty = (replace(sample, target=sample.target * 0 + value) for value in (255, 0))
    still = replace(recipe.augment, degrees=0, zoom=1, stretch=1, warp=0)
    for cutmix, mixup in ((1, 0), (0, 1)):
        schedule = replace(recipe.training, cutmix=cutmix, unlabelled_batch=12, patch=(16, 16))
        drawn = StageMaterial(
            schedule, still, [full, empty], (), replace(recipe.method, mixup=mixup), [full, empty]
        ).draw(np.random.default_rng(0))
        middles = drawn.labelled.target[:, TOOTH, 3:-3, 3:-3]
        mixed = (middles.mean((1, 2)) - 0.5).abs() < 0.47
        assert not mixed[: schedule.batch].any() and mixed[schedule.batch :].any()


def test_freematch_rises_with_confidence_and_favours_the_rarer_class():
    thresholds, chance = FreeMatch(momentum=0.5), torch.full((1, 1, 10, 10), 0.01)
    chance[0, 0, 0, :2] = torch.tensor([0.3, 0.7])
    assert FreeMatch().passed(chance).all()
    passed = [thresholds.passed(chance) for _ in range(6)][-1]
    assert passed[0, 0, 0, :2].tolist() == [False, True]


def lesson_gradient(strategy, logits, teacher, views=1):
    """One labelled and one unlabelled patch, and a judge that is content."""
    batch, logits = square(), logits.clone().requires_grad_()
    strong = batch.image.repeat(views, 1, 1, 1)
    drawn = Drawn(batch, Unlabelled(batch.image, strong, strong > 9))
    step = Step(lambda *_: logits, lambda _: teacher, torch.device("cpu"), None, 1.0, drawn)
    schedule = recipe_of("cbct-rank7").training
    new_strategy(strategy)(schedule, lambda logits, _: 0 * logits.sum(), step).backward()
    return logits.grad


def test_unimatch_lets_the_plain_view_teach_three_others():
    logits = torch.zeros(5, 2, 16, 16)
    logits[1] = 10 * square().target - 5
    grad = lesson_gradient("unimatch", logits, None, views=2)
    assert not grad[:2].any() and all(torch.equal(g < 0, logits[1] > 0) for g in grad[2:])


def test_slices_are_seen_alone_and_features_dropped_only_where_asked():
    _, course = course_of("cbct-rank3")
    member, image = (
        course.teacher.member("unet").cpu(),
        torch.rand(1, 1, 2, 64, 64).repeat(2, 1, 1, 1, 1),
    )
    plain, dropped = member(image), member(image, 1)
    assert torch.allclose(plain[:, :, :1], member(image[:, :, :1]), atol=1e-4)
    assert torch.allclose(plain[0], dropped[0]) and not torch.allclose(
        plain[1], dropped[1], atol=0.01
    )


def test_twin_decoders_draw_each_other_and_the_teacher_counts_where_entropy_is_low():
    logits = torch.zeros(2, 4, 16, 16)
    logits[:, 2:] = 0.3
    grad = lesson_gradient("mutual-consistency", logits, torch.zeros(1, 2, 16, 16))
    assert (grad[:, :2] < 0).all() and (grad[:, 2:] > 0).all()
    logits[1, :, :8] = 2
    with_, against = (
        lesson_gradient("mutual-consistency", logits, torch.full((1, 2, 16, 16), t))
        for t in (2.0, -9.0)
    )
    pull = (against - with_)[1, :2]
    assert (pull[:, :8] > 0).all() and not pull[:, 8:].any()


def test_a_pair_splits_the_batch_and_its_joint_answer_gains_weight():
    pair, images = Pair(torch.nn.ReLU(), torch.nn.Identity()), torch.tensor([-2.0, -2.0])
    assert pair(images).tolist() == [0, -2] and pair.eval()(images).tolist() == [-1, -1]
    schedule, drawn = recipe_of("cbct-rank4").training, Drawn(square(), None)
    taught = [
        new_strategy("co-training")(
            schedule,
            lambda _, batch: batch.target.mean(),
            Step(torch.abs, lambda x: x * 0 + 99, torch.device("cpu"), None, progress, drawn),
        )
        for progress in (0, 1)
    ]
    assert taught == pytest.approx([0.25, 0.625])


def test_every_view_is_turned_back():
    image, seen = torch.rand(1, 1, 12, 12), []
    result = in_views(lambda x: seen.append(x) or x + 1, image, [1], [90, 180])
    assert torch.allclose(result, image + 1, atol=1e-5)
    assert torch.equal(seen[1], image.flip(3))
    assert torch.allclose(seen[3], image.rot90(2, (2, 3)), atol=1e-5)
    assert torch.allclose(in_views(torch.ones_like, image[..., :7], [], [20]), torch.tensor(1.0))


def answering(name, **logits):
    ensemble = new_model(recipe_of(name)).network
    for network, answer in logits.items():
        ensemble.member(network).forward = lambda x, answer=answer: answer(x).repeat_interleave(
            2, 1
        )
    return ensemble


def test_all_four_networks_are_fused_over_a_sliding_window():
    names = recipe_of("pxi-rank1").method.prediction.networks
    answers = {n: lambda x, n=n: torch.full_like(x, 30 if n == names[0] else -30) for n in names}
    windows = []
    chances = answering("pxi-rank1", **answers).predict(
        torch.rand(300, 700), lambda: windows.append(1)
    )
    assert torch.allclose(chances, torch.tensor(0.25), atol=1e-3) and len(windows) > 3


def test_under_the_threshold_is_background():
    ensemble = answering("pxi-rank5", upernet=torch.logit)
    found = [
        ensemble.predict(torch.full((96, 96), c), lambda: None)[TOOTH] > 0.5 for c in (0.58, 0.62)
    ]
    assert not found[0].any() and found[1].all()


def test_the_fine_network_looks_only_where_the_coarse_one_found_teeth():
    ensemble = answering("pxi-rank11", coarse=lambda x: 20 * x - 10, fine=lambda x: x * 0 + 9)
    image = torch.zeros(100, 200)
    assert not ensemble.predict(image, lambda: None).any()
    image[40:60, 50:90] = 1
    assert (ensemble.predict(image, lambda: None)[TOOTH] > 0.5).sum() == 32 * 52


def test_clean_ups_remove_what_they_should_and_keep_the_teeth():
    teeth = np.zeros((60, 200), bool)
    for left in range(10, 120, 12):
        teeth[20:40, left : left + 9] = True
    holed, specked, stray = teeth.copy(), teeth.copy(), teeth.copy()
    holed[28:31, 13:16], holed[5, 5:50] = False, True
    specked[45:48, 50:53] = stray[20:28, 190:198] = True
    tidy = clean_up.morphology(holed)
    assert tidy[28:31, 13:16].all() and not tidy[5].any() and tidy.sum() > 0.95 * teeth.sum()
    assert np.array_equal(clean_up.components(specked), teeth)
    assert np.array_equal(clean_up.components(stray), stray)
    assert np.array_equal(clean_up.teeth_box(stray), teeth)
    for clean in clean_up.CLEAN_UPS.values():
        assert not clean(np.zeros((5, 5), bool)).any()
