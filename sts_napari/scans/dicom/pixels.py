"""A DICOM file's pictures as grey values in which denser is brighter."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.scans.dicom import lossless_jpeg


def read_dataset(file: IO[bytes]) -> Dataset:
    data = pydicom.dcmread(file, force=True)
    if "TransferSyntaxUID" not in data.file_meta:  # only old, uncompressed files lack it
        implicit = data.original_encoding[0]
        data.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    if "PixelData" not in data and "FloatPixelData" not in data:
        raise EOFError("it has no pixels")
    return data


def frames_of(data: Dataset) -> Iterator[Array]:
    """The stored values, with colours made grey."""
    syntax = data.file_meta.TransferSyntaxUID
    try:
        get_decoder(syntax)
    except NotImplementedError:
        raise UnreadableError(f"its compression ({syntax.name}) cannot be read") from None
    plugin = lossless_jpeg.NAME if lossless_jpeg.is_available(syntax) else ""
    for frame in iter_pixels(data, decoding_plugin=plugin):
        coloured = (
            apply_color_lut(frame, data)
            if data.PhotometricInterpretation == "PALETTE COLOR"
            else frame
        )
        if coloured.ndim == 3:
            coloured = np.rint(coloured[..., :3].mean(axis=-1)).astype(coloured.dtype)
        yield coloured.astype(coloured.dtype.newbyteorder("="), copy=False)


def is_inverted(data: Dataset) -> bool:
    """The standard pairs MONOCHROME1 with INVERSE. They name one inversion, not two."""
    shape = data.get("PresentationLUTShape")
    return bool(data.PhotometricInterpretation == "MONOCHROME1" or shape == "INVERSE")


def inverted(frame: Array, bits: int) -> Array:
    """Within the stored range, so that the type stays."""
    top = min(2**bits - 1, np.iinfo(frame.dtype).max) if frame.dtype.kind == "u" else -1
    return np.asarray(top - frame)
