"""Each export, read back by a library other than its writer."""

import gzip
import io
import json
import shlex
import zipfile

import nrrd
import numpy as np
import pydicom
import pytest
import SimpleITK
import trimesh
from dicom_files import SECRETS, panoramic, save
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from making import blocks, grain, tiny_project
from nibabel.affines import apply_affine, from_matvec
from phantoms import BRIGHTEST, PLAIN, grids, save_volume, stored_on
from PIL import Image, ImageDraw
from pycocotools import mask as runs
from pycocotools.coco import COCO
from scipy import ndimage

from sts_napari.cli.main import main
from sts_napari.errors import UserError
from sts_napari.exchange.choices import FORMATS, Export
from sts_napari.exchange.polygons import polygons_of
from sts_napari.project.exporting import export
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.masks import Work
from sts_napari.project.opening import read_case_scan, read_record
from sts_napari.project.project import Project
from sts_napari.project.terms import Grade
from sts_napari.project.workflow import grade
from sts_napari.teeth.survey import each_tooth

PANORAMIC = blocks(12, 11, 100, 0, 21)
PANORAMIC[10:14, 14:17] = PANORAMIC[20:22, 36:44] = 0  # a hole, and a tooth in two pieces


def accepted(folder, *sources):
    """A CBCT gets tooth 11 round its mark, and tooth 36 in a corner."""
    project = Project(folder / "project", create=True)
    import_scans(project, *sources)
    for case in range(1, len(sources) + 1):
        array, mask = read_case_scan(project, case).array, PANORAMIC
        if array.ndim == 3:
            mask = ndimage.maximum_filter(array == BRIGHTEST, 3) * np.uint8(11)
            mask[-3:, -4:, -5:] = 36
        grade(project, case, Work(mask), Grade.EXCELLENT)
    return project


def exported(project, name, **options):
    folder = project.folder.parent / f"out-{name}"
    assert not export(project, folder, Export(name, **options)).problems
    return folder


def in_ras(lps):
    return np.multiply(lps, [-1, -1, 1])


@settings(max_examples=12, phases=[Phase.generate])
@given(grids, st.sampled_from(["dicom", "frames"]))
def test_a_tooth_lies_at_its_place_in_the_patient_in_every_format(tmp_path_factory, grid, form):
    folder, (stored, affine, place) = tmp_path_factory.mktemp("export"), stored_on(grid)
    source = save_volume(folder, form, stored, affine)
    project = accepted(folder, source)

    values, header = nrrd.read(str(exported(project, "slicer") / "case-0001.seg.nrrd"))
    to_lps = from_matvec(header["space directions"].T, header["space origin"])
    assert (header["Segment0_Name"], header["space"]) == ("tooth 11", "left-posterior-superior")
    voxels = np.argwhere(values == int(header["Segment0_LabelValue"]))
    assert np.allclose(in_ras(apply_affine(to_lps, voxels.mean(0))), place, atol=1e-3)

    mesh = trimesh.load(exported(project, "stl") / "case-0001/tooth-11.stl")
    assert mesh.is_watertight and np.allclose(in_ras(mesh.center_mass), place, atol=0.02)
    assert mesh.volume == pytest.approx(27 * np.prod(grid[2]), rel=0.4)

    seg = pydicom.dcmread(exported(project, "dicom-seg") / "case-0001.dcm")
    shared, points = seg.SharedFunctionalGroupsSequence[0], []
    along, down = np.reshape(shared.PlaneOrientationSequence[0].ImageOrientationPatient, (2, 3))
    rows, columns = map(float, shared.PixelMeasuresSequence[0].PixelSpacing)
    for frame, pixels in zip(seg.PerFrameFunctionalGroupsSequence, seg.pixel_array, strict=True):
        if frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber == 1:
            corner = np.array(frame.PlanePositionSequence[0].ImagePositionPatient, float)
            points += [
                corner + y * rows * down + x * columns * along for y, x in np.argwhere(pixels)
            ]
    assert len(points) == 27 and np.allclose(in_ras(np.mean(points, 0)), place, atol=1e-3)
    original = pydicom.dcmread(next(source.iterdir()) if source.is_dir() else source)
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == original.SeriesInstanceUID
    assert [one.SegmentLabel for one in seg.SegmentSequence] == ["tooth 11", "tooth 36"]


@given(arrays(bool, (7, 9)))
def test_polygons_give_back_exactly_their_pixels(inside):
    for _, box, tooth in each_tooth(inside.astype(np.uint8)):
        sheet = Image.new("1", (9, 7))
        for polygon in polygons_of(box, tooth, through_pixels=True):
            ImageDraw.Draw(sheet).polygon([*map(tuple, polygon)], fill=1, outline=1)
        assert np.array_equal(sheet, inside)
        between = [
            (p + 0.5).ravel().tolist() for p in polygons_of(box, tooth, through_pixels=False)
        ]
        assert np.array_equal(runs.decode(runs.merge(runs.frPyObjects(between, 7, 9))), inside)


@pytest.fixture
def both(tmp_path):
    """A DICOM panoramic and a DICOM CBCT, in files that are named after their patient."""
    picture = save(
        panoramic(grain(0).astype(np.uint16) * 16, seed=5), tmp_path / "in/Filename opg.dcm"
    )
    return accepted(
        tmp_path,
        picture,
        save_volume(tmp_path / "in", "dicom", *stored_on(PLAIN)[:2], "Filename volume"),
    )


def test_the_formats_for_pictures(both):
    assert np.array_equal(
        SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(exported(both, "masks") / "case-0001.png")),
        PANORAMIC,
    )
    lines = (both.folder.parent / "out-masks/itksnap-labels.txt").read_text().splitlines()
    table = [shlex.split(line) for line in lines if not line.startswith("#")]
    assert [(row[0], row[7]) for row in table] == [
        ("0", "Clear Label"),
        ("11", "tooth 11"),
        ("36", "tooth 36"),
    ]

    coco, mask = COCO(exported(both, "coco") / "annotations.json"), np.zeros_like(PANORAMIC)
    for annotation in coco.anns.values():
        mask[coco.annToMask(annotation) > 0] = annotation["category_id"]
    assert np.array_equal(mask, PANORAMIC) and coco.cats[21]["name"] == "tooth 21"

    with zipfile.ZipFile(exported(both, "sts2024") / "submission.zip") as archive:
        assert archive.namelist() == ["Filename opg_Mask.json", "Filename volume_Mask.nii.gz"]
        shapes, sheet = (
            json.loads(archive.read(archive.namelist()[0]))["shapes"],
            Image.new("L", (64, 32)),
        )
    for shape in shapes:
        ImageDraw.Draw(sheet).polygon(
            [*map(tuple, shape["points"])], int(shape["label"]), int(shape["label"])
        )
    assert np.array_equal(sheet, PANORAMIC * (PANORAMIC < 100))

    seg = pydicom.dcmread(exported(both, "dicom-seg") / "case-0001.dcm")
    assert np.array_equal(seg.pixel_array, [code == PANORAMIC for code in (11, 12, 21, 100)])


@pytest.mark.parametrize("name", ["masks", "slicer", "labelme", "coco", "nnunet"])
def test_a_data_set_comes_back_in_whole(both, tmp_path, name):
    again = Project(tmp_path / "again", create=True)
    assert not import_scans(
        again, exported(both, name, images=True), how=Import(accept=True)
    ).problems
    for case in (1, 2)[: 1 + (FORMATS[name].only is None)]:
        assert np.array_equal(read_record(again, case).work.mask, read_record(both, case).work.mask)


def test_nnunet_accepts_the_data_set_and_its_split_is_ours(tmp_path, both):
    from nnunetv2.experiment_planning.verify_dataset_integrity import verify_dataset_integrity

    verify_dataset_integrity(str(exported(both, "nnunet") / "Dataset002_TeethCBCT"), 1)
    project = tiny_project(tmp_path / "tiny", 5)
    for case in range(1, 6):
        grade(
            project, case, Work(blocks(11) if case > 1 else blocks(100), case > 1), Grade.EXCELLENT
        )
    folder = exported(project, "nnunet") / "Dataset001_TeethPXI"
    assert json.loads((folder / "dataset.json").read_text())["labels"] == {
        "background": 0,
        "teeth": 1,
    }
    assert json.loads((folder / "splits_final.json").read_text()) == [
        {"train": ["case-0001", "case-0003"], "val": ["case-0002", "case-0004", "case-0005"]}
    ]


def everything_in(folder):
    def unpacked(content):
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return content + b"".join(unpacked(archive.read(n)) for n in archive.namelist())
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content

    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return b"".join(bytes(path.relative_to(folder)) + unpacked(path.read_bytes()) for path in files)


def test_no_planted_name_reaches_a_project_a_log_or_a_data_set(both, tmp_path, capfd, caplog):
    caplog.set_level("INFO")
    commands = [
        ["import", both.folder, tmp_path / "in"],
        ["status", both.folder],
        ["models", both.folder],
    ]
    commands += [
        ["export", both.folder, "-o", tmp_path / name, "--format", name, "--images"]
        for name in FORMATS
    ]
    for words in commands:
        assert main([*map(str, words)]) == 0
    printed = "".join(capfd.readouterr()) + caplog.text
    assert "DICOM SEG holds each patient's name" in printed
    assert all(secret in everything_in(tmp_path / "dicom-seg") for secret in SECRETS)
    for secret in SECRETS:
        assert secret not in printed.encode() + everything_in(both.folder)
    for name in set(FORMATS) - {"dicom-seg"}:
        content = everything_in(tmp_path / name)
        assert not any(secret in content for secret in SECRETS), name
        assert (b"Filename" in content) == FORMATS[name].submission, name


def test_margins_are_blanked_and_a_refused_export_writes_nothing(both):
    folder = exported(both, "masks", images=True, blank=(10, 0, 0, 5))
    image = np.asarray(Image.open(folder / "images/case-0001.png"))
    assert not image[:4].any() and not image[:, :4].any()
    assert np.array_equal(image[4:, 4:], grain(0)[4:, 4:].astype(int) * 16)
    (folder / "images/case-0001.png").unlink()
    (folder / "masks/case-0001.png").unlink()
    before = everything_in(folder)
    with pytest.raises(UserError, match="already exists"):
        export(both, folder, Export(images=True))
    assert everything_in(folder) == before
