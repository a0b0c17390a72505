import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from making import simulated
from small_models import sample, small, trainer_of, weights_after

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.inference import draft
from sts_napari.learning.losses import segmentation_loss
from sts_napari.learning.material import Material
from sts_napari.learning.mixing import with_spectrum
from sts_napari.learning.model import Model, load_model, save_model, shipped_model
from sts_napari.learning.network import CORE, TOOTH
from sts_napari.learning.patches import draw_batch
from sts_napari.learning.recipe import read_recipe
from sts_napari.learning.run import restrained, starting_point, trainer_for
from sts_napari.learning.samples import labelled_sample, unlabelled_sample
from sts_napari.learning.strategies import screened
from sts_napari.learning.trainer import Trainer
from sts_napari.scoring.overlap import Overlap
from sts_napari.shipped import shipped_recipe, shipped_weights
from sts_napari.teeth.values import Label


@pytest.mark.parametrize("kind", Kind)
def test_a_new_network_learns_its_case(kind):
    model = small(kind)
    trainer = trainer_of(model)
    assert list(trainer.run_steps(220))[-1].progress == 1
    scan, mask = simulated(kind)
    before, after = (
        Overlap.of(draft(m, scan.array, scan.geometry.spacing).mask, mask).dice
        for m in (model, Model(model.recipe, trainer.teacher))
    )
    assert before < 0.2 and after > 0.7


def test_a_new_network_drafts_teeth_though_its_labels_are_binary():
    model, (scan, mask) = small(), simulated(Kind.PXI)
    toothless = labelled_sample(scan.array * 0, (1, 1), Label(mask * 0, True), model.recipe.grid)
    labelled = [replace(toothless, weight=0.1), sample(model, separated=False)]
    trainer = trainer_for(model, model.recipe.training, labelled)
    list(trainer.run_steps(220))
    drafted = draft(Model(model.recipe, trainer.teacher), scan.array, (1, 1))
    assert Overlap.of(drafted.mask, mask).dice > 0.7


def test_retraining_keeps_its_statistics_and_less_of_what_few_labels_taught():
    start = small()
    schedule = replace(start.recipe.training, frozen_norms=True, restraint=3)
    trainer = trainer_for(start, schedule, [sample(start)])
    before = torch.cat([weight.flatten() for weight in start.network.parameters()])
    after = weights_after(trainer, 6)
    kept = restrained(start, Model(start.recipe, trainer.teacher), schedule, 1).network.cpu()
    moved = torch.cat([weight.flatten() for weight in kept.parameters()]) - before
    assert moved.any() and torch.allclose(moved, (after - before) / 4, atol=1e-6)
    assert torch.allclose(kept.stem[1].running_var, start.network.stem[1].running_var)


def test_the_coarse_grid_is_only_for_a_start_from_nothing():
    recipe = read_recipe(shipped_recipe("cbct"))
    (blank, _), (going_on, _) = (starting_point(recipe, m) for m in (None, shipped_model("cbct")))
    assert blank.blank and blank.recipe.grid.spacing == 0.6
    assert not going_on.blank and going_on.recipe.grid == shipped_model("cbct").recipe.grid


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setenv("STS_NAPARI_DEVICE", "cpu")
    broken, resumed = trainer_of(small()), trainer_of(small())
    weights_after(broken, 3)
    broken.save_checkpoint(tmp_path / "checkpoint")
    resumed.load_checkpoint(tmp_path / "checkpoint")
    assert torch.allclose(
        weights_after(resumed, 6), weights_after(trainer_of(small()), 6), atol=1e-5
    )


def test_unlabelled_scans_teach(tmp_path):
    model = small()
    scans = [simulated(Kind.PXI, seed)[0] for seed in (1, 2)]
    pools = [
        [unlabelled_sample(s.array, (1, 1), model.recipe.grid).on_disk(tmp_path / str(i))]
        for i, s in enumerate(scans)
    ]
    one, other = (weights_after(trainer_of(model, pool), 6) for pool in pools)
    assert not torch.allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("separated", [True, False])
def test_a_binary_label_teaches_only_tooth_against_background(separated):
    model, rng = small(), np.random.default_rng(0)
    batch = draw_batch([sample(model, separated=separated)], 4, (64, 64), model.recipe.augment, rng)
    logits = torch.zeros_like(batch.target, requires_grad=True)
    segmentation_loss(logits, batch.target, batch.known).backward()
    assert logits.grad[:, TOOTH].any()
    assert logits.grad[:, CORE].any() == separated


def test_a_saved_model_comes_back_and_other_files_are_refused(tmp_path):
    model = small()
    save_model(model, tmp_path / "model.safetensors")
    loaded = load_model(tmp_path / "model.safetensors")
    assert loaded.recipe == model.recipe
    assert torch.allclose(loaded.network.head.weight, model.network.head.weight, atol=1e-3)
    torch.save(model.network.state_dict(), tmp_path / "pickle.pt")
    for path in (tmp_path / "pickle.pt", shipped_weights("pxi-clicks")):
        with pytest.raises(UserError, match="not an sts-napari model"):
            load_model(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("degrees", "degres", "augment has no key 'degres'"),
        ("seam = 2", 'seam = "two"', "seam must be of type int"),
        ("[160, 160]", "[160, 150]", "multiple of 16"),
        ("[grid]", "[grid", "cannot be read as a recipe"),
    ],
)
def test_a_wrong_recipe_says_what_is_wrong(tmp_path, old, new, message):
    (tmp_path / "recipe.toml").write_text(shipped_recipe("pxi").read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        read_recipe(tmp_path / "recipe.toml")


def test_training_imports_on_a_bare_server():
    absent = ["napari", "qtpy", "sqlalchemy", "safetensors", "isal", "pydantic", "nibabel"]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    program += "; import sts_napari.learning.strategies"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_draft_does_not_wait_for_monai():
    program = (
        "import sys, sts_napari.segmenting, sts_napari.jobs.clicker, sts_napari.project.drafting"
    )
    program += "; sys.exit('monai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_examples_drawn_ahead_in_other_processes_train_alike(monkeypatch):
    here = weights_after(trainer_of(small()), 6)
    monkeypatch.setenv("STS_NAPARI_FEEDERS", "1")
    assert torch.allclose(weights_after(trainer_of(small()), 6), here, atol=1e-4)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "graphics card"),
        (RuntimeError("DataLoader worker (pid 7) is killed by signal: Killed."), "died"),
        (None, "computer ran out of memory"),
    ],
)
def test_a_lack_of_memory_is_told_in_plain_words(error, words):
    def lesson(step):
        if error:
            raise error
        return torch.empty(2**60, dtype=torch.uint8)

    with pytest.raises(UserError, match=words):
        next(Trainer(small().network, lesson, 1e-3, torch.device("cpu")).run_steps(1))


def test_one_overflowing_gradient_is_skipped_and_a_broken_loss_is_told():
    def lesson(step):
        zero = 0 * step.student(torch.ones(2, 1, 16, 16)).sum()
        return (zero.sqrt(), zero, zero / 0)[round(3 * step.progress)]

    trainer = Trainer(small().network, lesson, 1e-3, torch.device("cpu"))
    assert weights_after(trainer, 2, of=3).isfinite().all()
    with pytest.raises(UserError, match="unstable"):
        list(trainer.run_steps(3))


def test_a_kernel_that_is_deeper_than_its_input_gets_its_true_gradient():
    torch.manual_seed(0)
    layer = torch.nn.Conv3d(64, 64, 3, padding=1).to(memory_format=torch.channels_last_3d)
    image, aim = torch.randn(2, 3, 64, 2, 2, 2) / 300
    trainer = Trainer(layer, lambda s: (s.student(image) * aim).sum(), 1e-3, torch.device("cpu"))
    list(trainer.run_steps(1))
    (layer(image) * aim).sum().backward()
    assert torch.allclose(trainer.student.weight.grad, layer.weight.grad, atol=3e-6)


def test_cutmix_pastes_a_neighbour_and_fourier_mixing_takes_only_its_texture():
    model, rng = small(), np.random.default_rng(0)
    schedule, plain = (
        replace(model.recipe.training, cutmix=1),
        replace(model.recipe.augment, appearance=0),
    )
    weak, strong, pasted = (
        Material(schedule, plain, [sample(model)], [sample(model, 1)]).draw(rng).unlabelled
    )
    assert 0.05 < pasted.float().mean() < 0.7
    assert torch.allclose(strong, weak.flip(0).where(pasted, weak))

    mixed = with_spectrum(weak, torch.randn(1, 1, 64, 64), 1, rng)
    assert mixed.diff().std() > 1.3 * weak.diff().std()
    assert np.corrcoef(mixed.flatten(), weak.flatten())[0, 1] > 0.5


def test_a_patch_that_the_teacher_doubts_is_screened_out_whole():
    chance = torch.zeros(3, 2, 10, 10)
    chance[0, :, :5], chance[1, :, :2], chance[1, :, 2:5] = 1, 1, 0.6
    schedule = small().recipe.training
    assert screened(chance, schedule).float().mean((1, 2, 3)).tolist() == pytest.approx([1, 0.7, 1])
    assert screened(chance, replace(schedule, screen=0.95)).float().mean((1, 2, 3)).tolist() == [
        1,
        0,
        1,
    ]
