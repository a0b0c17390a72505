"""DICOM files as devices write them. Every header names a patient, who must never get out."""

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

NAME, ID, BORN = "Plantedname^Given", "PLANTED-7731", "19610417"
SECRETS = (b"Plantedname", ID.encode(), BORN.encode())
AXIAL = np.diag([-0.3, -0.4, 0.5, 1.0])  # columns, rows and slices, in RAS
LPS = np.diag([-1, -1, 1, 1])


def image(pixels, modality="CT", sop=uid.CTImageStorage, seed="0", **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.SOPClassUID, data.Modality = sop, modality
    data.PatientName, data.PatientID, data.PatientBirthDate = NAME, ID, BORN
    for name in ("StudyInstanceUID", "SeriesInstanceUID"):
        setattr(data, name, uid.generate_uid(entropy_srcs=[name, str(seed)]))
    photometric = tags.pop("PhotometricInterpretation", "MONOCHROME2")
    data.set_pixel_data(
        np.ascontiguousarray(pixels), photometric, tags.pop("BitsStored", 8 * pixels.itemsize)
    )
    data.update(tags)
    return data


def panoramic(pixels, modality="PX", **tags):
    return image(pixels, modality, uid.DigitalXRayImageStorageForPresentation, **tags)


def slices(stored, affine=AXIAL, seed="0", **tags):
    """`stored` is (column, row, slice), and `affine` leads from there to RAS."""
    place = LPS @ affine
    sizes = np.linalg.norm(place[:3, :2], axis=0)
    shared = {
        "ImageOrientationPatient": (place[:3, :2] / sizes).T.ravel().round(7).tolist(),
        "PixelSpacing": sizes[::-1].round(7).tolist(),
        "SliceThickness": 9,  # not their distance, and no reader should take it for that
        "FrameOfReferenceUID": uid.generate_uid(entropy_srcs=[str(seed)]),
    }
    return [
        image(
            plane.T,
            seed=seed,
            ImagePositionPatient=(place @ [0, 0, level, 1])[:3].round(5).tolist(),
            InstanceNumber=level + 1,
            **shared | tags,
        )
        for level, plane in enumerate(np.moveaxis(stored, 2, 0))
    ]


def enhanced(singles):
    """The same slices as the frames of one file."""

    def item(**tags):
        (made := Dataset()).update(tags)
        return [made]

    first, frames = singles[0], np.stack([one.pixel_array for one in singles])
    data = image(
        frames, sop=uid.EnhancedCTImageStorage, FrameOfReferenceUID=first.FrameOfReferenceUID
    )
    data.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=first.ImageOrientationPatient),
        PixelMeasuresSequence=item(PixelSpacing=first.PixelSpacing, SliceThickness=0.5),
    )
    data.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=item(ImagePositionPatient=one.ImagePositionPatient))[0]
        for one in singles
    ]
    return data


def save(data, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def save_series(singles, folder, name="IM{}"):
    """Under names whose order is not the slices'."""
    for data, number in zip(
        singles, np.random.default_rng(0).permutation(len(singles)), strict=True
    ):
        save(data, folder / name.format(number))
    return folder


def as_lossless_jpeg(path):
    """pydicom cannot write this, so GDCM does."""
    import gdcm

    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    original = pydicom.dcmread(path)
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    original["PixelData"] = pydicom.dcmread(path)["PixelData"]
    original.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1
    save(original, path)
