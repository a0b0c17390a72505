import shutil
import zipfile

import nibabel as nib
import numpy as np
import pytest
import SimpleITK
from dicom_files import as_lossless_jpeg, enhanced, image, panoramic, save, save_series, slices
from making import grain, save_png
from nibabel.affines import apply_affine
from phantoms import BRIGHTEST, PLAIN, STANDARD, stored_on
from PIL import Image
from pydicom import uid
from pydicom.fileset import FileSet

from sts_napari.errors import UnreadableError
from sts_napari.scans import Given, archives, read_mask, read_scan, write_mask
from sts_napari.scans.finding import find_scans
from sts_napari.scans.source import IncompleteError

STORED, AFFINE, PLACE = stored_on(PLAIN)
DEEP = grain(0, (40, 90)).astype(np.uint16) * 16


def series(**tags):
    return slices(STORED, AFFINE, **tags)


def is_the_phantom(scan):
    return np.array_equal(scan.array, STANDARD) and np.allclose(
        scan.geometry.affine, AFFINE, atol=1e-4
    )


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize(
    "syntax",
    [
        "JPEGLosslessSV1",
        "JPEGLSLossless",
        "JPEG2000Lossless",
        "RLELossless",
        "ImplicitVRLittleEndian",
        "DeflatedExplicitVRLittleEndian",
    ],
)
def test_every_compression_and_rescale_gives_the_same_values(tmp_path, syntax, signed):
    stored = (
        (STORED - 2000 if signed else (STORED + 1000).astype(np.uint16)).repeat(2, 0).repeat(2, 1)
    )
    for level, data in enumerate(
        slices(stored, RescaleSlope=1, RescaleIntercept=2000 if signed else -1000)
    ):
        if "Endian" in syntax:
            data.file_meta.TransferSyntaxUID = getattr(uid, syntax)
        elif syntax != "JPEGLosslessSV1":
            data.compress(getattr(uid, syntax))
        path = save(data, tmp_path / str(level))
        if syntax == "JPEGLosslessSV1":
            as_lossless_jpeg(path)
    scan = read_scan(tmp_path)
    assert scan.array.dtype == np.int16 and np.array_equal(scan.array[:, ::2, ::2], STANDARD)


def test_each_slice_may_have_a_rescale_of_its_own(tmp_path):
    singles = series(RescaleSlope=1, RescaleIntercept=0)
    singles[3] = slices(STORED * 2 - 10, AFFINE, RescaleSlope=0.5, RescaleIntercept=5)[3]
    assert is_the_phantom(read_scan(save_series(singles, tmp_path)))


def export_with_clutter(folder):
    """A device's export: the volume, and everything that comes with one."""
    save_series(series(), folder / "DICOM/SE2")
    scout = image(DEEP, seed="0", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    save(scout, folder / "DICOM/SE2/scout.dcm")
    save(
        image(grain(1, (60, 70)), "OT", uid.SecondaryCaptureImageStorage, seed=1),
        folder / "DICOM/SE9/IM1",
    )
    report = image(DEEP, "SR", uid.BasicTextSRStorage, seed=2)
    del report.PixelData, report.Rows, report.Columns
    save(report, folder / "DICOM/report.dcm")
    save_png(folder / "Viewer/skin/logo.png", grain(2))
    save_png(folder / "Viewer/skin/icon_mask.png", grain(3))
    for name in ("settings.json", "wait.gif", "runtime.zip"):
        (folder / "Viewer" / name).write_bytes(b"// not ours")
    (folder / "Viewer/Viewer.exe").write_bytes(b"MZ" + bytes(300))
    (folder / "DICOM/SE2/._IM3").write_bytes(b"\0\5\26\7" + bytes(300))
    (folder / "DICOM/SE2/Thumbs.db").write_bytes(bytes(300))
    return folder


def test_a_folder_a_zip_or_any_one_slice_gives_the_volume_and_nothing_else(tmp_path):
    folder = export_with_clutter(tmp_path / "王 Wei")
    shutil.make_archive(tmp_path / "Wei.v2", "zip", tmp_path, folder.name)
    for path, name in (
        (folder, "王 Wei"),
        (tmp_path / "Wei.v2.zip", "Wei.v2"),
        (folder / "DICOM/SE2/IM4", "SE2"),
    ):
        found = find_scans(path)
        assert [pair.scan.name for pair in found.pairs] == [name] and not found.problems
        assert is_the_phantom(read_scan(found.pairs[0].scan))
    assert "scouts, reports" in " ".join(find_scans(folder).notes)
    assert len(find_scans(*(folder / "DICOM/SE2").glob("IM*")).pairs) == 1


def test_a_dicomdir_and_a_series_spread_over_folders(tmp_path):
    files = FileSet()
    for data in series(StudyDate="20200101", StudyTime="1200", StudyID="1", SeriesNumber=1):
        files.add(data)
    files.write(tmp_path / "disc")
    assert is_the_phantom(read_scan(tmp_path / "disc/DICOMDIR"))
    for part, singles in (("a", series()[:9]), ("b", series()[9:])):
        save_series(singles, tmp_path / "spread" / part)
    assert is_the_phantom(read_scan(tmp_path / "spread"))


def test_old_and_anonymised_files(tmp_path):
    for level, data in enumerate(series()):
        data.SeriesInstanceUID = uid.generate_uid()
        del data.file_meta
        data.save_as(tmp_path / f"1.2.3.{level}", implicit_vr=True, little_endian=True)
    assert is_the_phantom(read_scan(tmp_path))


def test_several_series_are_several_scans(tmp_path):
    save_series(series(SeriesNumber=2), tmp_path / "visit", "a{}")
    save_series(slices(STORED[::-1], seed=1, SeriesNumber=5), tmp_path / "visit", "b{}")
    save(panoramic(DEEP, seed=2), tmp_path / "visit/opg.DCM")
    save(panoramic(DEEP, "OT", seed=3, PatientID="another"), tmp_path / "capture")
    pairs = find_scans(tmp_path).pairs
    assert sorted(pair.scan.name for pair in pairs) == [
        "capture",
        "opg",
        "visit series 2",
        "visit series 5",
    ]
    assert (
        sum(is_the_phantom(read_scan(pair.scan)) for pair in pairs if pair.scan.kind == "cbct") == 1
    )
    with pytest.raises(UnreadableError, match="4 scans, not one"):
        read_scan(tmp_path)


def test_a_missing_repeated_or_damaged_slice_is_never_squeezed_out(tmp_path):
    def folder(name, singles):
        for level, data in enumerate(singles):
            save(data, tmp_path / name / f"{level}.dcm")
        return tmp_path / name

    copied = read_scan(folder("copied", [*series(), series()[4]]))
    assert is_the_phantom(copied) and "1 repeated slice" in copied.note
    uneven = series()
    uneven[5].ImagePositionPatient[2] += 0.2
    cut = folder("cut", series())
    (cut / "21.dcm").write_bytes((cut / "21.dcm").read_bytes()[:-100])
    for path, cause in {
        folder(
            "gap", series()[:5] + series()[7:]
        ): "missing 2 slices, first between 4.dcm and 5.dcm",
        save(
            enhanced(series()[:5] + series()[6:]), tmp_path / "gap.dcm"
        ): "missing 1 slice, first between frame 5 and frame 6",
        folder(
            "twice", [*series(), slices(STORED + 1, AFFINE)[4]]
        ): "repeated: (4|22).dcm and (4|22).dcm differ",
        folder("uneven", uneven): "unevenly spaced, most at 5.dcm",
        cut: "21.dcm: it is damaged or cut short",
        folder("alone", series()[:1]): "one slice of a CT",
    }.items():
        with pytest.raises(UnreadableError, match=cause):
            read_scan(path)


def test_a_tilted_gantry_keeps_every_voxel_in_its_place(tmp_path):
    leaning = AFFINE.copy()
    leaning[1, 2] = 0.1
    scan = read_scan(save_series(slices(STORED, leaning), tmp_path / "in"))
    assert "tilted by 11 degrees" in scan.note
    write_mask(tmp_path / "mask.nii.gz", (scan.array == BRIGHTEST) * np.uint8(1), scan.geometry)
    written = nib.load(tmp_path / "mask.nii.gz")
    place = apply_affine(written.affine, np.argwhere(written.get_fdata()))
    assert np.allclose(place, apply_affine(leaning, np.argwhere(STORED == BRIGHTEST)), atol=1e-4)


def test_slices_without_a_place_are_asked_about(tmp_path):
    for level, data in enumerate(series()):
        del data.ImagePositionPatient, data.ImageOrientationPatient, data.SliceThickness
        save(data, tmp_path / f"{99 - level}.dcm")
    with pytest.raises(IncompleteError, match="no voxel size and no orientation"):
        read_scan(tmp_path)
    assert np.array_equal(read_scan(tmp_path, Given((0.3, 0.4, 0.5), "LPS")).array, STANDARD)


@pytest.mark.parametrize("modality", ["PX", "DX", "CR", "OT"])
@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (DEEP, {"BitsStored": 12, "WindowCenter": 100, "WindowWidth": 50}),
        (4095 - DEEP, {"BitsStored": 12, "PhotometricInterpretation": "MONOCHROME1"}),
        (
            65535 - DEEP,
            {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        ),
        (np.dstack([DEEP] * 3), {"PhotometricInterpretation": "RGB"}),
    ],
)
def test_a_radiograph_is_inverted_exactly_once(tmp_path, modality, stored, tags):
    assert np.array_equal(
        read_scan(save(panoramic(stored, modality, **tags), tmp_path / "I1")).array, DEEP
    )


def test_a_mirrored_radiograph_is_turned_back_and_its_mask_lies_on_the_file(tmp_path):
    scan = read_scan(
        save(panoramic(DEEP[:, ::-1], PatientOrientation=["R", "F"]), tmp_path / "a.jpg")
    )
    assert np.array_equal(scan.array, DEEP) and "mirrored" in scan.note
    write_mask(tmp_path / "mask.png", mask := (DEEP > 2000) * np.uint8(11), scan.geometry)
    assert np.array_equal(Image.open(tmp_path / "mask.png"), mask[:, ::-1])
    assert np.array_equal(read_mask(tmp_path / "mask.png", scan.geometry).array, mask)


def test_what_is_too_large_or_broken_is_refused_from_its_header(tmp_path, monkeypatch):
    huge = series()
    for data in huge:
        data.Rows = data.Columns = 20_000
    with pytest.raises(UnreadableError, match="over the limit of 1300 million"):
        read_scan(save_series(huge, tmp_path / "huge"))
    archive = tmp_path / "a.zip"
    with zipfile.ZipFile(archive, "w") as file:
        file.write(save_png(tmp_path / "a.png", grain(0)), "a.png")
    with pytest.raises(UnreadableError, match="unzip it first"):
        read_scan(archive)
    monkeypatch.setattr(archives, "MOST_BYTES", 100)
    with pytest.raises(UnreadableError, match="over the limit for a zip"):
        read_scan(archive)
    archive.write_bytes(archive.read_bytes()[:-50])
    with pytest.raises(UnreadableError, match="unfinished zip"):
        read_scan(archive)


@pytest.mark.parametrize("name", ["carestream-slices", "visible-human-jaws.zip"])
def test_real_dicom_is_read_as_simpleitk_reads_it(data, tmp_path, name):
    source = folder = data / "cbct" / name
    if name.endswith(".zip"):
        shutil.unpack_archive(source, folder := tmp_path / "unzipped")
    theirs = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    scan = read_scan(source)
    assert np.array_equal(scan.array[::-1], SimpleITK.GetArrayViewFromImage(theirs))
    write_mask(tmp_path / "mask.nii.gz", np.zeros(scan.array.shape, np.uint8), scan.geometry)
    ours = SimpleITK.ReadImage(tmp_path / "mask.nii.gz")
    for part in ("GetSize", "GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(ours, part)() == pytest.approx(getattr(theirs, part)(), abs=1e-4)
