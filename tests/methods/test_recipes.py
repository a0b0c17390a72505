import sys

import pytest
import torch
from making import simulated
from methods_made import METHODS, course_of, flat, recipe_of

from sts_napari.cli.main import main
from sts_napari.drafters import load_drafter
from sts_napari.errors import UserError
from sts_napari.learning import methods, model
from sts_napari.learning.cookbook import find_recipe, recipe_file
from sts_napari.learning.methods.member import Member
from sts_napari.learning.model import Model, new_model, save_model
from sts_napari.learning.windows import predict


def test_all_fifteen_and_our_defaults_are_listed(capsys):
    assert main(["recipes"]) == 0
    lines = capsys.readouterr().out.splitlines()
    pxi = [f"pxi-rank{rank}" for rank in (1, 2, 3, 4, 5, 7, 8, 11)]
    cbct = [f"cbct-rank{rank}" for rank in range(1, 8)]
    assert [line.split()[0] for line in lines] == ["pxi", *pxi, "cbct", *cbct]
    assert all(len(line.split()) > 4 for line in lines)


@pytest.mark.parametrize("name", METHODS)
def test_each_trains_all_its_networks_and_drafts_from_its_file(name, tmp_path):
    start, course = course_of(name)
    ticks = [*course.run_steps(2)]
    assert len(ticks) == 2 * len(course.turns) and ticks[-1].progress == 1
    assert [tick.progress for tick in ticks] == sorted(tick.progress for tick in ticks)
    for key, member in course.teacher.members.items():
        assert not torch.equal(flat(member), flat(start.network.members[key])), key

    save_model(learned := Model(start.recipe, course.teacher), tmp_path / "model")
    drafter, (scan, _) = load_drafter(tmp_path / "model"), simulated(start.recipe.kind)
    assert drafter.model.recipe == start.recipe
    assert drafter.draft(scan).mask.shape == scan.array.shape
    image = torch.rand([side + 3 for side in start.recipe.training.patch])
    assert (predict(drafter.model, image) - predict(learned, image)).abs().mean() < 0.02


@pytest.mark.parametrize("name", METHODS)
def test_the_full_size_is_larger_and_fits_its_patch(name):
    def weights(recipe):
        designs = {repr(design := recipe.method.design(n)): design for n in recipe.method.networks}
        members = (Member(design, recipe.training.patch) for design in designs.values())
        return sum(weight.numel() for member in members for weight in member.parameters())

    assert weights(recipe_of(name, full=True)) > 2 * weights(recipe_of(name))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mixup", "mix_up", "method has no key 'mix_up'"),
        ('"BasicUNet"', '"BasicUnet"', "architecture must be one of SegResNet, .* not 'BasicUnet'"),
        ('norm = "batch"', 'nrom = "batch"', r"BasicUNet has no option 'nrom' \(it has features"),
        ('norm = "batch"', 'norm = "bunch"', "unet cannot be built"),
        (
            'by = ["unet"], choose = "rest"',
            'by = ["net"]',
            "no network 'net' .there are unet, early",
        ),
        ('head = "denoiser"', 'grafts = { up = ["cbam"] }', "no layer 'up' .* upcat_4"),
        ('early = { like = "unet" }', 'early.architecture = "UNet"', "early must be like unet"),
        ('among = ["early", "middle", "unet"]', 'among = ["unet"]', "two networks or folds"),
        ("mirrors = [1]", "mirrors = [2]", "fit a scan of 2 axes"),
        ("[small]", "[small]\ntraining.patch = [8, 8]", "unet cannot be built"),
        ("[small]", "[smal]", "has no key 'smal'"),
        ('kind = "pxi"', "", "kind must be one of pxi, cbct"),
    ],
)
def test_a_mistake_in_a_copy_is_named(tmp_path, capsys, old, new, message):
    assert main(["recipes", "pxi-rank7"]) == 0
    (copy := tmp_path / "mine.toml").write_text(text := capsys.readouterr().out)
    assert find_recipe(str(copy)) == find_recipe("pxi-rank7")
    copy.write_text(text.replace(old, new))
    with pytest.raises(UserError, match=message):
        new_model(find_recipe(str(copy)))


@pytest.mark.parametrize(
    "new", ['"tu-hf-hub:someone/model"', '"mit_b0", encoder_weights = "imagenet"']
)
def test_a_recipe_cannot_make_a_library_download(tmp_path, new):
    recipe_of("pxi-rank4")
    (tmp_path / "r.toml").write_text(recipe_file("pxi-rank4").read_text().replace('"mit_b0"', new))
    with pytest.raises(UserError, match=r"not an address|has no option 'encoder_weights'"):
        new_model(find_recipe(str(tmp_path / "r.toml")))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delattr(methods, "photo_networks", raising=False)
    monkeypatch.setitem(sys.modules, "sts_napari.learning.methods.photo_networks", None)
    with pytest.raises(UserError, match='needs the extra "methods"'):
        new_model(find_recipe("pxi-rank5"))


def test_fetched_weights_start_the_encoder(tmp_path, monkeypatch):
    recipe = recipe_of("pxi-rank5")
    import timm
    from safetensors.torch import save_file

    published = timm.create_model("convnext_atto").state_dict()
    save_file(published, tmp_path / "model.safetensors")
    monkeypatch.setattr(model, "fetched", lambda _: tmp_path / "model.safetensors")
    encoder = new_model(recipe, blank=True).network.member("upernet").body.encoder.model
    assert torch.equal(
        encoder.stages_1.blocks[0].conv_dw.weight, published["stages.1.blocks.0.conv_dw.weight"]
    )
