import numpy as np
import pytest
import torch
from making import simulated
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from skimage.segmentation import expand_labels

from sts_napari.arrays import whole
from sts_napari.kinds import Kind
from sts_napari.learning import windows
from sts_napari.learning.grid import resize, resize_mask, to_source
from sts_napari.learning.inference import draft, finished
from sts_napari.learning.model import shipped_model
from sts_napari.phantom.prostheses import with_prostheses
from sts_napari.scans import read_mask, read_scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.scoring.teeth import score_teeth
from sts_napari.segmenting import segment
from sts_napari.shipped import models_folder
from sts_napari.teeth.codes import CODES, FDI, teeth_in
from sts_napari.teeth.doubts import doubtful_teeth


def drafted(image):
    return draft(shipped_model(Kind.PXI), np.asarray(image), (1, 1))


def test_the_shipped_models_have_cards_and_fit_their_budget():
    weights = list(models_folder().glob("*/weights.safetensors"))
    assert len(weights) == 7 and sum(path.stat().st_size for path in weights) < 30e6
    assert all("CC BY-NC-SA 4.0" in (path.parent / "README.md").read_text() for path in weights)


@pytest.mark.parametrize("kind", Kind)
def test_the_shipped_models_find_simulated_teeth_in_any_grey_scale(kind):
    scan, truth = simulated(kind)
    mask = segment(scan)
    assert set(teeth_in(mask)) <= CODES and Overlap.of(mask, truth).dice > 0.8
    rescaled = draft(shipped_model(kind), scan.array * 7.5 - 900, scan.geometry.spacing).mask
    assert Overlap.of(rescaled, mask).dice > 0.995


@pytest.mark.parametrize("shape", [(320, 640), (16, 900), (40, 50, 60)])
def test_a_blank_scan_has_no_teeth(shape):
    model = shipped_model(Kind.PXI if len(shape) == 2 else Kind.CBCT)
    result = draft(model, np.full(shape, 7), (0.4,) * len(shape))
    assert result.mask.shape == shape and not result.mask.any()


def test_numbers_follow_the_patients_sides_and_leave_gaps():
    scan, truth = simulated(Kind.PXI)
    assert len(teeth_in(truth)) < 31
    assert score_teeth(segment(scan), truth).identification > 0.8


def test_windows_join_without_a_seam(monkeypatch):
    scan, _ = simulated(Kind.CBCT)
    whole = segment(scan)
    monkeypatch.setitem(windows.WINDOW, 3, 80)
    assert Overlap.of(segment(scan), whole).dice > 0.95


@pytest.mark.parametrize("kind", Kind)
def test_the_way_to_the_working_grid_and_back_shifts_nothing(kind):
    truth = simulated(kind)[1]
    shape = [round(side / 1.37) for side in truth.shape]
    back = to_source(
        expand_labels(resize_mask(truth, shape), 2), resize(truth > 0, shape), truth.shape
    )
    assert score_teeth(back, truth).dice > 0.94
    assert np.allclose(np.argwhere(back).mean(axis=0), np.argwhere(truth).mean(axis=0), atol=0.3)
    assert torch.allclose(resize(np.ones(truth.shape), shape), torch.tensor(1.0))


def test_dice_on_the_real_test_panoramics(data):
    scores = [
        Overlap.of(
            segment(read_scan(path)), read_mask(path.parents[1] / "mask" / f"{path.stem}.png").array
        ).dice
        for path in (data / "pxi/abdi/test/image").iterdir()
    ]
    assert len(scores) == 19 and np.mean(scores) >= 0.925


@pytest.mark.parametrize("name", ["abdi_005", "abdi_017"])
def test_a_toothless_jaw_gives_an_empty_mask(data, name):
    assert not segment(read_scan(data / f"pxi/abdi/train/image/{name}.jpg")).any()


def test_text_borders_filters_and_resolution_do_not_throw_the_draft(data):
    image = Image.open(data / "pxi/abdi/test/image/abdi_009.jpg")
    clean = drafted(image).mask
    lettered = image.copy()
    ImageDraw.Draw(lettered).text((40, 20), "PANORAMIC 73 kV 10 mA 2019-05-07", 255, font_size=70)
    ImageDraw.Draw(lettered).rectangle((0, 0, *image.size), outline=255, width=35)
    for name, variant in {
        "lettered": lettered,
        "small": image.resize((640, 320)),
        "filtered": image.filter(ImageFilter.UnsharpMask(30, 200)),
    }.items():
        mask = resize_mask(drafted(variant).mask, clean.shape)
        assert Overlap.of(mask, clean).dice > 0.95, name
        assert score_teeth(mask, clean).identification > 0.9, name


def test_simulated_crowns_are_tooth_and_implants_and_pontics_are_not(data):
    found, wanted = [], []
    for seed, name in enumerate(("abdi_009", "abdi_021", "abdi_033")):
        image = np.asarray(Image.open(data / f"pxi/abdi/test/image/{name}.jpg").reduce(2))
        changed, truth = with_prostheses(image, drafted(image).mask, np.random.default_rng(seed))
        metal = (changed > 210) & (changed > image + 30.0)
        found.extend(drafted(changed).mask[metal] > 0)
        wanted.extend(truth[metal] > 0)
    found, wanted = np.array(found), np.array(wanted)
    assert found[wanted].mean() > 0.9 and found[~wanted].mean() < 0.2


def test_a_childs_extra_teeth_are_outlined_and_marked_not_guessed(data):
    result = drafted(Image.open(data / "pxi/hitl-children/image/hitl_08.jpg"))
    unnumbered = set(teeth_in(result.mask)) - FDI
    assert unnumbered and unnumbered <= set(doubtful_teeth(result.tooth_doubts))


def test_a_few_wrong_pieces_in_a_toothless_jaw_are_not_the_most_doubted():
    def doubt(width, chance):
        owners, tooth = np.zeros((375, 800), np.uint8), np.zeros((375, 800), np.float32)
        owners[100:200, :width], tooth[100:200, :width] = 11, chance
        return finished(
            owners, tooth, 0 * tooth, np.zeros(256), whole(owners.shape), owners.shape
        ).doubt

    assert 0 < doubt(20, 0.6) < doubt(500, 0.9)


def test_a_tooth_gets_no_sliver_of_the_neighbour_that_its_faint_rim_reaches():
    owners, chance = np.zeros((12, 20), np.uint8), torch.zeros(12, 20)
    owners[2:10, 2:6], owners[2:10, 6:18] = 11, 21
    chance[2:10, 2:6], chance[2:10, 6:14], chance[2:10, 14:18] = 1, 0.4, 1
    mask = to_source(owners, chance, (60, 100))
    assert ndimage.label(mask == 21)[1] == 1 and mask[30, 31] == 11


@pytest.mark.parametrize("size", [(50, 31), (20, 45, 33)])
def test_overlapping_windows_cover_every_pixel_and_keep_it_in_place(size):
    image = torch.rand(1, 1, *size, generator=torch.Generator().manual_seed(0))
    blended = windows._blended(lambda part: torch.cat([part, -part], 1), image, [20] * len(size))
    assert torch.allclose(blended, torch.cat([image, -image], 1), atol=1e-5)
