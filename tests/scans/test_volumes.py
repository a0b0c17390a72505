"""Every form of a volume gives the same scan, or says what it lacks."""

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from making import grain, save_png
from phantoms import (
    BRIGHTEST,
    FORMS,
    PLAIN,
    STANDARD,
    grids,
    itk_image,
    save_volume,
    stored_on,
)
from PIL import Image

from sts_napari.errors import UnreadableError, UserError
from sts_napari.scans import Given, read_mask, read_scan, write_mask
from sts_napari.scans.finding import find_scans
from sts_napari.scans.source import IncompleteError

SAID = Given((0.3, 0.4, 0.5), "LPS")


@given(grids, st.sampled_from(FORMS), grids, st.sampled_from(FORMS[:3]))
def test_a_voxel_comes_back_to_its_place_in_the_patient(
    tmp_path_factory, grid, form, other, mask_form
):
    folder, (stored, affine, place) = tmp_path_factory.mktemp("in"), stored_on(grid)
    scan = read_scan(save_volume(folder, form, stored, affine))
    assert np.array_equal(scan.array, STANDARD)
    assert scan.geometry.spacing == pytest.approx(grid[2][::-1], abs=1e-5)
    write_mask(folder / "out.nii.gz", (scan.array == BRIGHTEST) * np.uint8(11), scan.geometry)
    written = SimpleITK.ReadImage(folder / "out.nii.gz")
    (index,) = np.argwhere(SimpleITK.GetArrayFromImage(written).T == 11).tolist()
    assert written.TransformIndexToPhysicalPoint(index) == pytest.approx(
        place * [-1, -1, 1], abs=1e-3
    )

    reordered = stored_on((*other[:2], *grid[2:]))[:2]
    mask = read_mask(save_volume(folder, mask_form, *reordered, name="mask"), scan.geometry)
    assert np.array_equal(mask.array, STANDARD)


def test_nrrd_and_mha_as_tools_save_them(tmp_path):
    stored, affine, _ = stored_on(PLAIN)
    header = {
        "space": "right-anterior-superior",
        "space directions": affine[:3, :3].T,
        "space origin": affine[:3, 3],
    }
    nrrd.write(str(tmp_path / "牙 v1.2.NRRD"), stored, header)
    nrrd.write(str(tmp_path / "apart.nhdr"), stored, dict(header))
    SimpleITK.WriteImage(itk_image(stored, affine), tmp_path / "apart2.mhd")
    SimpleITK.WriteImage(
        SimpleITK.JoinSeries([itk_image(stored, affine)]), tmp_path / "trailing.mha"
    )
    found = find_scans(tmp_path)
    assert [pair.scan.name for pair in found.pairs] == ["apart2", "apart", "trailing", "牙 v1.2"]
    for pair in found.pairs:
        scan = read_scan(pair.scan)
        assert np.array_equal(scan.array, STANDARD) and np.allclose(scan.geometry.affine, affine)


def test_what_a_header_leaves_out_is_asked_for_and_what_it_says_stands(tmp_path):
    stored = stored_on(PLAIN)[0]
    unoriented = nib.Nifti1Image(stored, None)
    unoriented.header.set_zooms(SAID.spacing)
    nib.save(unoriented, tmp_path / "unoriented.nii")
    nib.save(nib.Nifti1Image(stored, None), tmp_path / "bare.nii")
    nib.save(nib.Nifti1Image(stored, np.diag([-300, -400, 500, 1])), tmp_path / "microns.nii")
    nrrd.write(str(tmp_path / "bare.nrrd"), stored)
    nrrd.write(str(tmp_path / "unoriented.nrrd"), stored, {"spacings": SAID.spacing})
    head = "ObjectType = Image\nNDims = 3\nDimSize = 18 20 22\n"
    head += "ElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    (tmp_path / "bare.mha").write_bytes(head.encode() + stored.tobytes("F"))
    for path in tmp_path.iterdir():
        with pytest.raises(IncompleteError) as asked:
            read_scan(path)
        assert asked.value.spacing == (path.stem != "unoriented"), path
        assert asked.value.orientation == (path.stem != "microns"), path
        scan = read_scan(path, SAID)
        assert np.array_equal(scan.array, STANDARD) and scan.geometry.spacing == pytest.approx(
            (0.5, 0.4, 0.3)
        )
    whole = save_volume(tmp_path, "nrrd", *stored_on(PLAIN)[:2])
    assert read_scan(whole, Given((1, 1, 1), "RAI")).geometry == read_scan(whole).geometry
    for wrong in ({"orientation": "LRS"}, {"spacing": (1, 0, 1)}, {"spacing": (1, 1)}):
        with pytest.raises(UserError):
            Given(**wrong)


def test_a_stack_of_pictures_is_one_volume(tmp_path):
    planes = stored_on(PLAIN)[0].astype(np.uint16).T.repeat(4, 1).repeat(4, 2)
    for number, plane in enumerate(planes, 1):
        save_png(tmp_path / f"in/Lee/slice {number}.png", plane)
    first, *rest = map(Image.fromarray, planes)
    first.save(tmp_path / "in/pages.tif", save_all=True, append_images=rest)
    pairs = find_scans(tmp_path / "in").pairs
    assert [(pair.scan.name, pair.scan.kind) for pair in pairs] == [
        ("Lee", "cbct"),
        ("pages", "cbct"),
    ]
    for pair in pairs:
        with pytest.raises(
            IncompleteError, match="stack of slices, which gives no voxel size and no orientation"
        ):
            read_scan(pair.scan)
        assert np.array_equal(read_scan(pair.scan, SAID).array[:, ::4, ::4], STANDARD)
    (tmp_path / "in/Lee/slice 9.png").unlink()
    with pytest.raises(
        UnreadableError, match=r"slice 8\.png and slice 10\.png have slices missing"
    ):
        read_scan(tmp_path / "in/Lee", SAID)


def test_numbered_radiographs_are_no_stack(tmp_path):
    for number in range(8):
        save_png(tmp_path / f"square/{number}.png", grain(number, (64, 64)))
        save_png(tmp_path / f"wide/{number}.png", grain(0) // (number + 1))
    assert [pair.scan.kind for pair in find_scans(tmp_path).pairs] == ["pxi"] * 16


def test_real_panoramics_made_square_are_no_stack(tmp_path, data):
    for number, path in enumerate(sorted((data / "pxi/abdi/train/image").iterdir())[:10]):
        Image.open(path).resize((256, 256)).save(tmp_path / f"{number}.png")
    assert len(find_scans(tmp_path).pairs) == 10


@pytest.mark.parametrize("form", FORMS[:3])
@pytest.mark.parametrize("packed", [True, False])
def test_a_file_that_is_cut_short_is_refused(tmp_path, form, packed):
    path = tmp_path / f"scan.{form if packed else form.removesuffix('.gz')}"
    SimpleITK.WriteImage(itk_image(*stored_on(PLAIN)[:2]), path, packed)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UnreadableError, match="damaged or cut short"):
        read_scan(path)


def test_headers_that_promise_too_much_or_point_elsewhere_are_refused(tmp_path):
    start = (
        "NRRD0004\ntype: short\ndimension: 3\nendian: little\nencoding: raw\nspacings: .1 .1 .1\n"
    )
    (tmp_path / "secret.raw").write_bytes(bytes(16))
    for rest, cause in {
        "sizes: 2000 2000 2000\n\n": "over the limit of 1300 million",
        "sizes: 1067 1067 841\n\n": "too small for its voxels",
        "sizes: 2 2 2\ndata file: ../secret.raw\n": "not in one file beside it",
    }.items():
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in/scan.nrrd").write_text(start + rest)
        with pytest.raises(UnreadableError, match=cause):
            read_scan(tmp_path / "in/scan.nrrd", SAID)
