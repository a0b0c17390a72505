"""What is needed of one DICOM file's header."""

import re
from dataclasses import dataclass, field
from typing import IO, Any

import pydicom
from pydicom import Dataset

# Anonymisers give everyone one of these, which says nothing about who is who.
NO_ID = re.compile(
    r"[0x*\W_]*|anon[a-z]*|unknown|none|n/?a|no.?id|removed|patient.?(id)?|id|default", re.I
)
RADIOGRAPHS = {"PX", "DX", "CR", "RG", "IO"}
CAPTURES = {"OT", "SC", "XC", ""}
NO_SCAN = re.compile(r"localizer|scout|topogram|screen.?(save|shot)|report", re.I)
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Frame:
    """One slice. Whatever its header leaves out is None."""

    member: str
    index: int
    instance: int | None
    position: Numbers | None
    directions: Numbers | None  # along a row, then down a column
    pixel: Numbers | None  # mm between rows, then between columns
    step: float | None  # mm to the next slice
    thickness: float | None
    slope: float
    intercept: float


@dataclass(frozen=True)
class Header:
    member: str
    modality: str
    size: tuple[int, int]  # rows and columns; zeros in a file without a picture
    frames: tuple[Frame, ...]
    auxiliary: bool  # a scout, a screenshot or a report
    series_number: str
    series: str = field(repr=False)
    patient: str = field(repr=False)

    @property
    def placed(self) -> bool:
        return all(frame.position and frame.directions for frame in self.frames)


def read_header(file: IO[bytes], member: str) -> Header:
    data = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    size = int(data.get("Rows") or 0), int(data.get("Columns") or 0)
    if not all(size) and "Image Storage" in getattr(_sop_class(data), "name", ""):
        raise EOFError("its header ends early")
    count = int(data.get("NumberOfFrames") or 1) if all(size) else 0
    if not 0 <= count <= 20_000:
        raise ValueError(f"it claims {count} frames")
    modality = str(data.get("Modality") or "").upper()
    # A CT's description is free text that may well mention its scout.
    words = f"{data.get('ImageType')} {data.get('SeriesDescription') if modality != 'CT' else ''}"
    frames = tuple(_frame(data, member, index) for index in range(count))
    series, number = (str(data.get(name) or "") for name in ("SeriesInstanceUID", "SeriesNumber"))
    return Header(
        member,
        modality,
        size,
        frames,
        bool(NO_SCAN.search(words)),
        number,
        series,
        patient_of(data),
    )


def patient_of(data: Dataset) -> str:
    """Without a real ID, only the scans of one visit are known to belong together."""
    given = str(data.get("PatientID") or "").strip()
    return str(data.get("StudyInstanceUID") or "") if NO_ID.fullmatch(given) else f"id {given}"


def _sop_class(data: Dataset) -> Any:
    return data.get("SOPClassUID") or data.file_meta.get("MediaStorageSOPClassUID")


def _frame(data: Dataset, member: str, index: int) -> Frame:
    own = (data.get("PerFrameFunctionalGroupsSequence") or [])[index : index + 1]
    groups = [*own, *(data.get("SharedFunctionalGroupsSequence") or [])]

    def numbers(group: str, name: str, count: int) -> Numbers | None:
        """From the frame's own group, else the shared one, else the top of the file."""
        for place in [*(g[group][0] for g in groups if g.get(group)), data]:
            if name in place and count == place[name].VM:
                value = place[name].value
                return tuple(map(float, value if count > 1 else [value]))
        return None

    def number(group: str, name: str) -> float | None:
        return (numbers(group, name, 1) or (None,))[0]

    directions = numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6)
    pixel = numbers("PixelMeasuresSequence", "PixelSpacing", 2)
    instance = number("FrameContentSequence", "InstanceNumber")
    return Frame(
        member,
        index,
        None if instance is None else int(instance),
        numbers("PlanePositionSequence", "ImagePositionPatient", 3),
        directions if directions and any(directions[:3]) and any(directions[3:]) else None,
        pixel if pixel and min(pixel) > 0 else None,
        number("PixelMeasuresSequence", "SpacingBetweenSlices") or None,
        number("PixelMeasuresSequence", "SliceThickness") or None,
        number("PixelValueTransformationSequence", "RescaleSlope") or 1.0,
        number("PixelValueTransformationSequence", "RescaleIntercept") or 0.0,
    )
