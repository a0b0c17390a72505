import gzip

import imagecodecs
import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blocks, grain, save_png
from PIL import Image
from scipy.spatial.transform import Rotation

from sts_napari.errors import UnreadableError
from sts_napari.scans import read_mask, read_scan, write_mask
from sts_napari.teeth.values import interpret

# In RAS. The mark is at the patient's upper right front.
RAS = np.arange(5 * 6 * 7, dtype=np.int16).reshape(5, 6, 7)
RAS[4, 5, 6] = 999
orientations = st.tuples(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3))


def stored_as(array, orientation, tilt=0):
    affine = np.diag([0.2, 0.3, 0.4, 1.0])
    affine[:3, :3] = Rotation.from_euler("x", tilt, degrees=True).as_matrix() @ affine[:3, :3]
    affine[:3, 3] = -10, 20, 5
    return nib.Nifti1Image(array, affine).as_reoriented(np.transpose(orientation))


@given(orientations, st.integers(-20, 20))
def test_any_axis_order_reads_alike_and_masks_return_to_their_place(tmp_path, orientation, tilt):
    source = stored_as(RAS, orientation, tilt)
    nib.save(source, tmp_path / "scan.nii.gz")
    scan = read_scan(tmp_path / "scan.nii.gz")
    assert np.array_equal(scan.array, RAS.T[::-1, ::-1, ::-1])
    assert scan.array[0, 0, 0] == 999
    assert scan.geometry.spacing == pytest.approx((0.4, 0.3, 0.2))
    write_mask(tmp_path / "mask.nii.gz", (scan.array == 999) * np.uint8(11), scan.geometry)
    written = nib.load(tmp_path / "mask.nii.gz")
    assert np.array_equal(written.get_fdata() == 11, source.get_fdata() == 999)
    assert np.allclose(written.affine, source.affine, atol=1e-5)


def test_a_mask_with_a_blank_header_is_in_voxel_order_and_one_elsewhere_is_refused(tmp_path):
    source = stored_as(RAS, ((1, 0, 2), (-1, 1, -1)))
    nib.save(source, tmp_path / "scan.nii")
    scan, voxels = read_scan(tmp_path / "scan.nii"), np.asarray(source.dataobj)
    nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / "blank.nii")
    assert np.array_equal(read_mask(tmp_path / "blank.nii", scan.geometry).array, scan.array)
    nib.save(nib.Nifti1Image(voxels, source.affine + np.eye(4, k=3) * 3), tmp_path / "moved.nii")
    with pytest.raises(UnreadableError, match="elsewhere"):
        read_mask(tmp_path / "moved.nii", scan.geometry)


def test_nifti_as_tools_save_it(tmp_path):
    plain = np.diag([0.2, 0.3, 0.4, 1])
    in_metres = nib.Nifti1Image(RAS, np.diag([2e-4, 3e-4, 4e-4, 1]))
    in_metres.header.set_xyzt_units("meter")
    forms = {
        "trailing.nii.gz": nib.Nifti1Image(RAS[..., None], plain),
        "二 v1.2.NII.GZ": nib.Nifti2Image(RAS, plain),
        "big-endian.nii": nib.Nifti1Image(RAS, plain, nib.Nifti1Header(endianness=">")),
        "scaled.nii": nib.Nifti1Image(RAS.astype(float), plain, dtype=np.int16),
        "metres.nii": in_metres,
    }
    for name, image in forms.items():
        nib.save(image, tmp_path / name)
        scan = read_scan(tmp_path / name)
        assert np.allclose(scan.array, RAS.T[::-1, ::-1, ::-1], atol=0.02), name
        assert scan.geometry.spacing == pytest.approx((0.4, 0.3, 0.2)), name


def test_the_header_of_a_written_mask_has_nothing_of_the_patient(tmp_path):
    source = stored_as(RAS, ((0, 1, 2), (1, 1, 1)))
    source.header["descrip"] = b"Planted Name"
    nib.save(source, tmp_path / "scan.nii")
    scan = read_scan(tmp_path / "scan.nii")
    write_mask(tmp_path / "mask.nii.gz", np.ones(scan.array.shape, np.uint8), scan.geometry)
    assert b"Planted" not in gzip.decompress((tmp_path / "mask.nii.gz").read_bytes())


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.tif"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_grey_is_the_same_however_it_is_stored(tmp_path, name, mode):
    Image.fromarray(grain(0)).convert(mode).save(tmp_path / name)
    assert np.array_equal(read_scan(tmp_path / name).array, grain(0))


def test_sixteen_bits_are_kept_and_exif_rotation_is_applied(tmp_path):
    deep = grain(0).astype(np.uint16) * 16
    for name in ("deep.png", "deep.tiff"):
        assert np.array_equal(read_scan(save_png(tmp_path / name, deep)).array, deep)
    for name, encode in (("rgb.png", imagecodecs.png_encode), ("rgb.tif", imagecodecs.tiff_encode)):
        (tmp_path / name).write_bytes(encode(np.dstack([deep] * 3)))
        assert np.array_equal(read_scan(tmp_path / name).array, deep)
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = save_png(tmp_path / "turned.png", np.rot90(grain(0)), exif=exif)
    assert np.array_equal(read_scan(turned).array, grain(0))


def test_masks_as_people_save_them(tmp_path):
    teeth = np.kron(blocks(11, 0, 21), np.ones((8, 8), np.uint8))
    on = (teeth > 0).astype(np.uint8)
    red, clear = np.dstack([on * 200, on * 0, on * 0]), np.dstack([on * 0] * 3 + [on * 255])
    binary = {
        "one.png": on,
        "full.png": on * 255,
        "bit.png": on > 0,
        "red.png": red,
        "alpha.png": clear,
        "lossy.jpg": on * 255,
    }
    for name, array in binary.items():
        label = interpret(read_mask(save_png(tmp_path / name, array)).array)
        assert np.array_equal(label.mask > 0, on) and not label.separated, name
        assert set(np.unique(label.mask)) == {0, 100, 101}
    coloured = Image.fromarray(teeth)
    coloured.putpalette(grain(1, (768,)).tolist())
    for image in (coloured, Image.fromarray(teeth).convert("RGB")):
        image.save(tmp_path / "fdi.png")
        assert np.array_equal(interpret(read_mask(tmp_path / "fdi.png").array).mask, teeth)


def test_bad_files_are_refused_with_their_cause(tmp_path):
    whole = save_png(tmp_path / "whole.png", grain(0)).read_bytes()
    volume = nib.Nifti1Image(grain(0, (40, 40, 40)), np.eye(4)).to_bytes()
    flipped = bytearray(gzip.compress(volume, 0))
    flipped[30_000] ^= 1
    huge = nib.Nifti1Header()
    huge.set_data_shape((2000, 2000, 2000))
    cases = {
        "empty.png": (b"", "it is empty"),
        "text.jpg": (b"hello", "not what its name says"),
        "short.png": (whole[:900], "damaged or cut short"),
        "short.nii.gz": (gzip.compress(volume)[:9000], "damaged or cut short"),
        "short.nii": (volume[:9000], "damaged or cut short"),
        "flipped.nii.gz": (flipped, "damaged or cut short"),
        "huge.nii": (huge.binaryblock + bytes(4), "over the limit"),
        "series.nii": (
            nib.Nifti1Image(np.zeros((3, 3, 3, 2)), np.eye(4)).to_bytes(),
            "not one volume",
        ),
        "vast.nii": (
            nib.Nifti1Image(RAS, np.diag([300, 300, 300, 1])).to_bytes(),
            "too large for a dental",
        ),
        "scan.gif": (b"GIF89a", "only PNG"),
        "scan.dcm": (b"hello", "not what its name says"),
    }
    for name, (content, cause) in cases.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(UnreadableError, match=cause):
            read_scan(tmp_path / name)
