"""A DICOM radiograph as a scan, and a series as a volume."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import numpy as np
from pydicom.pixels import apply_modality_lut, apply_voi

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans.archives import Opener, opened
from sts_napari.scans.causes import causes
from sts_napari.scans.dicom.headers import Frame, Header, read_header
from sts_napari.scans.dicom.pixels import frames_of, inverted, is_inverted, read_dataset
from sts_napari.scans.dicom.placing import Placed, place
from sts_napari.scans.orientation import to_stored
from sts_napari.scans.scan import Geometry, Scan, check_size
from sts_napari.scans.source import Source
from sts_napari.scans.volumes import Volume


def read_radiograph(source: Source) -> Scan:
    with opened(source.path) as open_member:
        (header,) = _headers(source, open_member)
        if len(header.frames) != 1:
            raise UnreadableError(f"it has {len(header.frames)} frames; save the panoramic alone")
        check_size(header.size[::-1], Kind.PXI)
        with open_member(header.member) as file:
            data = read_dataset(file)
    array, bits = next(frames_of(data)), int(data.get("BitsStored") or 16)
    # A window is only a first view, and a rising line changes nothing; a table is the picture.
    if data.get("ModalityLUTSequence") or data.get("VOILUTSequence") or header.frames[0].slope < 0:
        array = apply_voi(apply_modality_lut(array, data).astype(np.int32), data).astype(np.float32)
    array = inverted(array, bits) if is_inverted(data) else array
    along, down = (f"{way} " for way in [*(data.get("PatientOrientation") or ()), "", ""][:2])
    flipped = (0,) * (down[0] == "H") + (1,) * (along[0] == "R")
    note = "its header says that it is stored mirrored, so it is shown turned back" * bool(flipped)
    geometry = Geometry(array.shape, (1.0, 1.0), flipped=flipped)
    return Scan(np.ascontiguousarray(np.flip(array, flipped)), geometry, note, header.patient)


def open_volume(source: Source) -> Volume:
    header, placed = placed_frames(source)
    shape = (*header.size[::-1], len(placed.frames))
    return Volume(
        shape,
        placed.affine,
        placed.sized,
        placed.oriented,
        lambda geometry: _voxels(source, placed.frames, geometry),
        notes=placed.notes,
        patient=header.patient,
    )


def placed_frames(source: Source) -> tuple[Header, Placed]:
    """The first file's header, and the slices in the volume's stored order."""
    with opened(source.path) as open_member:

        def picture(frame: Frame) -> Array:
            with _naming(source, frame.member), open_member(frame.member) as file:
                return next(islice(frames_of(read_dataset(file)), frame.index, None))

        headers = _headers(source, open_member)
        frames = [frame for header in headers for frame in header.frames]
        check_size((*headers[0].size[::-1], len(frames)), Kind.CBCT)
        return headers[0], place(frames, lambda a, b: np.array_equal(picture(a), picture(b)))


def _headers(source: Source, open_member: Opener) -> list[Header]:
    headers = []
    for member in source.members or ("",):
        with _naming(source, member), open_member(member) as file:
            headers.append(read_header(file, member))
    return headers


def _voxels(source: Source, frames: list[Frame], geometry: Geometry) -> Array:
    """Slices are decoded straight into the standard array, so that it is never held twice."""
    places: dict[str, dict[int, int]] = defaultdict(dict)
    for level, frame in enumerate(frames):
        places[frame.member][frame.index] = level
    volume: list[Array] = []
    with (
        opened(source.path) as open_member,
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
    ):

        def fill(member: str) -> None:
            with _naming(source, member), open_member(member) as file:
                data, done = read_dataset(file), 0
                for index, plane in enumerate(frames_of(data)):
                    if not volume:
                        volume.append(to_stored(np.empty(geometry.shape, plane.dtype), geometry))
                    if not np.can_cast(plane.dtype, volume[0].dtype):
                        raise UnreadableError("it has another depth than the first slice")
                    if (level := places[member].get(index)) is not None:
                        bits, done = int(data.get("BitsStored") or 16), done + 1
                        volume[0][..., level] = (
                            inverted(plane, bits) if is_inverted(data) else plane
                        ).T
                if done < len(places[member]):
                    raise EOFError("it has too few frames")

        first, *rest = places
        fill(first)
        list(pool.map(fill, rest))
    return _rescaled(volume[0], frames)


def _rescaled(stored: Array, frames: list[Frame]) -> Array:
    """In 16 bits where the real values fit, which on the largest scans saves gigabytes."""
    lines = np.array([(frame.slope, frame.intercept) for frame in frames])
    if (lines == (1, 0)).all():
        return stored
    ends = np.outer(lines[:, 0], [stored.min(), stored.max()]) + lines[:, 1:]
    small = stored.dtype.kind != "f" and not (lines % 1).any() and abs(ends).max() < 2**15
    in_place = small and stored.itemsize == 2
    real = (
        stored.view(np.int16)
        if in_place
        else np.empty_like(stored, np.int16 if small else np.float32)
    )
    for level, (slope, intercept) in enumerate(lines.astype(np.float32)):
        real[..., level] = stored[..., level] * slope + intercept
    return real


@contextmanager
def _naming(source: Source, member: str) -> Iterator[None]:
    try:
        with causes(source.path):
            yield
    except UnreadableError as error:
        raise UnreadableError(
            f"{member}: {error}" if len(source.members) > 1 else str(error)
        ) from error
