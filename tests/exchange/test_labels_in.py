import base64
import json

import nrrd
import numpy as np
import pytest
from making import blocks, grain, save_png, simulated
from phantoms import PLAIN, RAS, save_volume, stored_on
from pycocotools import mask as runs

from sts_napari.errors import UnreadableError
from sts_napari.exchange.reading import read_label
from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.opening import read_record
from sts_napari.project.project import Project
from sts_napari.project.worklist import worklist
from sts_napari.scans import read_mask, read_scan
from sts_napari.scans.finding import find_scans
from sts_napari.scans.source import MaskFile
from sts_napari.scoring.teeth import score_teeth
from sts_napari.teeth.codes import mirrored, teeth_in
from sts_napari.teeth.values import interpret

TEETH = np.zeros(RAS.shape, np.uint8)
TEETH[10:14, 12:16, 12:20], TEETH[4:8, 12:16, 12:20] = 11, 21
STANDARD = TEETH.T[::-1, ::-1, ::-1]


def labels_in(folder):
    found = find_scans(folder)
    assert not found.problems
    return [
        pair.mask and read_label(pair.mask, read_scan(pair.scan).geometry) for pair in found.pairs
    ]


def shape(label, left, right, **more):
    points = [[left, 6], [right, 6], [right, 25], [left, 25]]
    return {"label": label, "points": points, "shape_type": "polygon", **more}


def labelme(path, shapes, **more):
    path.parent.mkdir(exist_ok=True)
    content = {"shapes": shapes, "imageWidth": 64, "imageHeight": 32, **more}
    path.write_text(json.dumps(content, ensure_ascii=False), "utf-8-sig")


def test_labelme_keeps_teeth_and_says_what_it_left_out(tmp_path):
    picture = save_png(tmp_path / "Images/牙.png", grain(0))
    shapes = [
        shape("12 - Lateral Incisor", 4, 13),
        shape("11", 12, 19),
        shape("Crown", 14, 16),
        shape("Implant 36", 40, 44),
    ]
    labelme(tmp_path / "Masks/牙_Mask.json", [*shapes, shape("21", 20, 27, shape_type="rectangle")])
    data = base64.b64encode(picture.read_bytes()).decode()
    labelme(
        tmp_path / "inside.json",
        [shape("tooth", 4, 11), shape("tooth", 12, 19)],
        imageData=data,
        imagePath="..\\gone.png",
    )
    numbered, plain = (read.label for read in labels_in(tmp_path))
    assert np.array_equal(numbered.mask, blocks(12, 11))
    for words in ("Crown, Implant 36", "went to the smaller", "1 boxes"):
        assert words in numbered.note
    assert np.array_equal(plain.mask, blocks(100, 101)) and plain.separated


def test_numbers_that_only_count_are_not_taken_for_fdi_codes(tmp_path):
    for stored in (blocks(11, 12, 9), blocks(85, 170)):
        assert min(teeth_in(interpret(stored).mask)) == 100
    everything = interpret(blocks(38, 38, 0, 38, 38, 38))  # LabelMe's red, made grey
    assert not everything.separated and teeth_in(everything.mask) == [100, 101]
    save_png(tmp_path / "a.png", grain(0))
    save_png(tmp_path / "b.png", grain(1))
    coded = runs.encode(np.asfortranarray(blocks(0, 1)))
    annotations = [
        {"image_id": 7, "category_id": 1, "segmentation": [[4, 6, 12, 6, 12, 26, 4, 26]]},
        {
            "image_id": 7,
            "category_id": 2,
            "segmentation": coded | {"counts": coded["counts"].decode()},
        },
    ]
    images = [
        {"id": 7, "file_name": "x/a.png", "width": 64, "height": 32},
        {"id": 8, "file_name": "b.png"},
    ]
    for names, codes in ((["12", "11", "48"], (12, 11)), (["12", "11", "1"], (100, 101))):
        categories = [{"id": number, "name": name} for number, name in enumerate(names, 1)]
        (tmp_path / "coco.json").write_text(
            json.dumps({"images": images, "annotations": annotations, "categories": categories})
        )
        annotated, not_yet = labels_in(tmp_path)
        assert np.array_equal(annotated.label.mask, blocks(*codes)) and not_yet is None


@pytest.mark.parametrize("layered", [False, True])
def test_a_slicer_segmentation_goes_by_its_names_on_a_cropped_and_reordered_grid(tmp_path, layered):
    save_volume(tmp_path, "nrrd", *stored_on(PLAIN)[:2])
    stored, affine, _ = stored_on(((2, 0, 1), (1, -1, 1), *PLAIN[2:]), TEETH)
    stored, origin = stored[1:, 2:, :-1], (affine @ [1, 2, 0, 1])[:3]
    header = {
        "space": "right-anterior-superior",
        "space directions": affine[:3, :3].T,
        "space origin": origin,
    }
    values = np.select([stored == 11, stored == 21], [2, 1]).astype(np.uint8)
    segments = [("Tooth 21", 1, 0), ("upper right central incisor", 2, 0)]
    if layered:
        values, segments = np.stack([values, np.ones_like(values)]), [*segments, ("Mandible", 1, 1)]
        header |= {
            "space directions": np.vstack([[np.nan] * 3, affine[:3, :3].T]),
            "kinds": ["list", *["domain"] * 3],
        }
    for number, fields in enumerate(segments):
        header |= {
            f"Segment{number}_{key}": str(value)
            for key, value in zip(("Name", "LabelValue", "Layer"), fields, strict=True)
        }
    nrrd.write(str(tmp_path / "Segmentation.seg.nrrd"), values, header)
    (read,) = labels_in(tmp_path)
    assert np.array_equal(read.label.mask, STANDARD) and ("Mandible" in read.label.note) == layered


def test_an_nnunet_data_set_goes_by_its_description(tmp_path):
    values = np.select([TEETH == 11, TEETH == 21, RAS > 2200], [21, 2, 11]).astype(np.uint8)
    save_volume(tmp_path / "imagesTr", "mha", *stored_on(PLAIN)[:2], name="p_01_0000")
    save_volume(tmp_path / "labelsTr", "mha", *stored_on(PLAIN, values)[:2], name="p_01")
    labels = {
        "background": 0,
        "Jawbone": 11,
        "Upper Right Central Incisor": 21,
        "Upper Left Central Incisor": 2,
    }
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}))
    assert np.array_equal(labels_in(tmp_path)[0].label.mask, STANDARD)


def test_a_mask_with_a_fault_is_reported_and_not_accepted(tmp_path):
    filled, (scan, teeth) = TEETH.copy(), simulated(Kind.PXI)
    filled[:, :, -1] = 1
    save_volume(tmp_path / "in/image", "nii.gz", *stored_on(PLAIN)[:2], name="a")
    save_volume(tmp_path / "in/label", "nii.gz", *stored_on(PLAIN, filled)[:2], name="a")
    swap = np.zeros(256, np.uint8)
    swap[teeth_in(teeth)] = [mirrored(code) if code > 30 else code for code in teeth_in(teeth)]
    for name, image, mask in (
        ("b", scan.array, swap[teeth]),
        ("c", grain(0), blocks(11) * 0 + 255),
    ):
        save_png(tmp_path / f"in/image/{name}.png", image)
        save_png(tmp_path / f"in/label/{name}.png", mask)
    project = Project(tmp_path / "project", create=True)
    for _ in range(2):
        problems = import_scans(project, tmp_path / "in", how=Import(accept=True)).problems
        for problem, words in zip(
            problems,
            ("1 slice filled", "lower quadrants are mirrored", "filled with one value"),
            strict=True,
        ):
            assert words in problem
    assert [row.stage for row in worklist(project)] == ["To grade", "To grade", "To do"]
    record = read_record(project, 1)
    assert np.array_equal(record.work.mask, STANDARD) and len(record.history) == 1


def test_an_annotation_for_another_size_is_refused(tmp_path):
    geometry = read_scan(save_png(tmp_path / "a.png", grain(0, (64, 128)))).geometry
    labelme(tmp_path / "a.json", [shape("11", 4, 11)])
    with pytest.raises(UnreadableError, match="for 64x32 where 128x64 is needed"):
        read_label(MaskFile(tmp_path / "a.json"), geometry)


def test_the_published_labelme_file_opens_and_its_swap_is_found(data):
    (read,) = labels_in(data / "pxi/labelme-as-published")
    assert read.faults == ["its lower quadrants are mirrored: left and right are swapped"]
    truth = read_mask(data / "pxi/akudental/mask/aku_001.png").array
    assert score_teeth(read.label.mask * (read.label.mask < 30), truth * (truth < 30)).dice > 0.98


def test_the_mirrored_sts_2024_masks_are_found(data):
    for path in (data / "cbct/sts2024-demo/gts").iterdir():
        (fault,) = read_label(MaskFile(path), read_mask(path).geometry).faults
        assert "upper and lower quadrants are mirrored" in fault
