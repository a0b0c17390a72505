"""DICOM Segmentation objects, which name their patient and refer to their series."""

from pathlib import Path

import highdicom
import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.sr.coding import Code

from sts_napari import __version__
from sts_napari.errors import UnreadableError
from sts_napari.exchange.item import Item
from sts_napari.kinds import Kind
from sts_napari.scans.archives import opened
from sts_napari.scans.dicom.reading import placed_frames
from sts_napari.scans.orientation import to_stored
from sts_napari.scans.source import Form
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.colours import tooth_colour
from sts_napari.teeth.label_names import tooth_name

STRUCTURE, TOOTH = Code("91723000", "SCT", "Anatomical Structure"), Code("38199008", "SCT", "Tooth")
# A header must have these, but may leave them empty; anonymisers remove them altogether.
MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID",
    "StudyDate", "StudyTime", "ReferringPhysicianName",
)  # fmt: skip


def write(path: Path, item: Item) -> None:
    if item.source.form is not Form.DICOM:
        raise UnreadableError("it did not come as DICOM, so there is no series to refer to")
    if not (codes := teeth_in(item.mask)):
        raise UnreadableError("it has no teeth, and a DICOM SEG cannot be empty")
    own = item.image().geometry  # the scan is still the same, but may be stored another way by now
    numbers = np.zeros(256, np.uint8)
    numbers[codes] = np.arange(1, len(codes) + 1)
    stored = to_stored(numbers[item.mask], own)
    members, frames = item.source.members or ("",), stored[None]
    if own.kind is Kind.CBCT:
        order = placed_frames(item.source)[1].frames
        members, frames = tuple(dict.fromkeys(frame.member for frame in order)), stored.T
        if len(members) == 1:  # one file's frames go in that file's order
            frames = frames[np.argsort([frame.index for frame in order])]
    try:
        highdicom.seg.Segmentation(
            _headers(item.source.path, members),
            np.ascontiguousarray(frames),
            "BINARY",
            [_described(number, code) for number, code in enumerate(codes, 1)],
            series_instance_uid=highdicom.UID(),
            series_number=300,
            sop_instance_uid=highdicom.UID(),
            instance_number=1,
            manufacturer="sts-napari",
            manufacturer_model_name="sts-napari",
            software_versions=__version__,
            device_serial_number="0",
            series_description="Teeth",
        ).save_as(path)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UnreadableError("its DICOM headers lack what a segmentation must refer to") from error


def _headers(path: Path, members: tuple[str, ...]) -> list[Dataset]:
    headers: list[Dataset] = []
    with opened(path) as open_member:
        for member in members:
            with open_member(member) as file:
                headers.append(pydicom.dcmread(file, stop_before_pixels=True, force=True))
            for name in MAY_BE_EMPTY:
                headers[-1].setdefault(name, "")
    return headers


def _described(number: int, code: int) -> highdicom.seg.SegmentDescription:
    colour = highdicom.color.CIELabColor.from_rgb(*(round(255 * c) for c in tooth_colour(code)))
    # Drafted by a model, but drawn or approved by a person.
    method = Code("123110", "DCM", "Artificial Intelligence")
    algorithm = highdicom.AlgorithmIdentificationSequence("sts-napari", method, __version__)
    return highdicom.seg.SegmentDescription(
        number, tooth_name(code), STRUCTURE, TOOTH, "SEMIAUTOMATIC", algorithm, display_color=colour
    )
