"""The formats that can be exported, and the options. The command's help loads only this."""

from dataclasses import dataclass

from sts_napari.errors import UserError
from sts_napari.kinds import Kind


@dataclass(frozen=True)
class Format:
    words: str
    only: Kind | None = None
    images: bool = False  # it always holds the images
    submission: bool = False  # it answers for every scan, under the scan's own name


FORMATS = {
    "masks": Format("PNG and NIfTI masks, with a label file for ITK-SNAP"),
    "slicer": Format("3D Slicer segmentations (.seg.nrrd)"),
    "dicom-seg": Format("DICOM SEG, which names the patient"),
    "stl": Format("STL surfaces, one for each tooth of a CBCT", Kind.CBCT),
    "labelme": Format("LabelMe, with the panoramics", Kind.PXI, images=True),
    "coco": Format("COCO, with the panoramics", Kind.PXI, images=True),
    "nnunet": Format("An nnU-Net data set, with the images and the split", images=True),
    "sts2023": Format("An STS 2023 submission", submission=True),
    "sts2024": Format("An STS 2024 submission", submission=True),
    "csv": Format("Grades and feedback (CSV)"),
    "model": Format("The models in use, each as one file"),
}


@dataclass(frozen=True)
class Export:
    format: str = "masks"
    everything: bool = False  # cases that are not accepted too, as they stand
    binary: bool = False
    names: bool = False  # the scans' file names, which often hold a patient's, not case numbers
    images: bool = False
    blank: tuple[float, ...] = (0, 0, 0, 0)  # per cent of an image: top, right, bottom, left
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise UserError(f"The format must be one of {', '.join(FORMATS)}.")
        if len(self.blank) != 4 or not all(0 <= share < 50 for share in self.blank):
            raise UserError("The margins to blank are one or four percentages, each under 50.")

    @property
    def takes_drafts(self) -> bool:
        return FORMATS[self.format].submission or (
            self.everything and self.format not in ("csv", "model")
        )

    @property
    def has_images(self) -> bool:
        return FORMATS[self.format].images or (self.images and self.format in ("masks", "slicer"))
