"""A small volume that is different everywhere, and all the ways of storing it."""

import nibabel as nib
import numpy as np
import SimpleITK
from dicom_files import LPS, enhanced, save, save_series, slices
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec, voxel_sizes
from scipy import ndimage
from scipy.spatial.transform import Rotation

# In RAS. Its brightest voxel is at the patient's upper right front.
RAS = np.rint(
    2000 + 3000 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(18, 20, 22)), 1.5)
).astype(np.int16)
MARK, BRIGHTEST = (15, 16, 19), 4000
RAS[MARK] = BRIGHTEST
STANDARD = RAS.T[::-1, ::-1, ::-1]
FORMS = ("nii.gz", "nrrd", "mha", "dicom", "frames")

grids = st.tuples(
    st.permutations(range(3)),
    st.tuples(*[st.sampled_from([1, -1])] * 3),
    st.tuples(*[st.sampled_from([0.075, 0.2, 0.3, 1.0])] * 3),
    st.tuples(*[st.integers(-15, 15)] * 3),
)
PLAIN = (0, 1, 2), (-1, -1, 1), (0.3, 0.4, 0.5), (0, 0, 0)


def stored_on(grid, array=RAS):
    """The voxels in the grid's order, their affine, and where the mark lies in RAS."""
    order, signs, spacing, degrees = grid
    turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    affine = from_matvec(turn * spacing, (-10, 20, 5))
    image = nib.Nifti1Image(array, affine).as_reoriented(np.transpose([order, signs]))
    return np.asarray(image.dataobj), image.affine, apply_affine(affine, MARK)


def itk_image(stored, affine):
    image, place = SimpleITK.GetImageFromArray(stored.T), LPS @ affine
    image.SetSpacing(voxel_sizes(place).tolist())
    image.SetDirection((place[:3, :3] / voxel_sizes(place)).ravel().tolist())
    image.SetOrigin(place[:3, 3].tolist())
    return image


def save_volume(folder, form, stored, affine, name="scan"):
    folder.mkdir(parents=True, exist_ok=True)
    if form == "dicom":
        return save_series(slices(stored, affine), folder / name)
    if form == "frames":
        return save(enhanced(slices(stored, affine)[::-1]), folder / f"{name}.dcm")
    if form == "nii.gz":
        nib.save(nib.Nifti1Image(stored, affine), folder / f"{name}.{form}")
    else:
        SimpleITK.WriteImage(itk_image(stored, affine), folder / f"{name}.{form}", True)
    return folder / f"{name}.{form}"
