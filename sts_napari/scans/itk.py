"""Volumes as NRRD and MetaImage, through SimpleITK."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK
from nibabel.affines import from_matvec, voxel_sizes

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.scans.nifti import MOST_DEFLATED
from sts_napari.scans.orientation import LPS
from sts_napari.scans.scan import Geometry
from sts_napari.scans.volumes import Volume, one_volume

HEADER_BYTES = 1 << 20
# ITK fills in what a header leaves out without a word, so the header's own fields are looked at.
SIZED = r"^(space directions|spacings|ElementSpacing|ElementSize) *[:=]"
ORIENTED = r"^(space *: *(left|right|[LR][AP][SI])|(TransformMatrix|Rotation|Orientation) *=)"
DATA_FILE = r"^(?:data ?file *:|ElementDataFile *=) *(.*?)\s*$"


def header_of(path: Path) -> SimpleITK.ImageFileReader:
    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if path.suffix.lower() in (".nrrd", ".nhdr") else "MetaImageIO")
    reader.SetFileName(str(path))
    data_file(path)
    reader.ReadImageInformation()
    return reader


def open_volume(path: Path, layer: int | None = None) -> Volume:
    """`layer` picks one of a segmentation's."""
    reader, text = header_of(path), _text(path)
    shape, dims = one_volume(reader.GetSize()), reader.GetDimension()
    if layer is None and reader.GetNumberOfComponents() > 1:
        raise UnreadableError("it holds colours or several volumes, not grey values")
    axes = np.reshape(reader.GetDirection(), (dims, dims)) * reader.GetSpacing()
    affine = LPS @ from_matvec(axes[:3, :3], reader.GetOrigin()[:3])
    sized, oriented = (bool(re.search(field, text, re.M | re.I)) for field in (SIZED, ORIENTED))
    tags = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    volume = Volume(shape, affine, sized, oriented, lambda _: voxels_of(reader, layer), tags=tags)
    packed = re.search(r"^(encoding *: *(gz|bz)|CompressedData *= *True)", text, re.M | re.I)
    if math.prod(shape) > data_file(path).stat().st_size * (MOST_DEFLATED if packed else 1):
        raise UnreadableError("it is damaged or cut short (it is too small for its voxels)")
    return volume


def voxels_of(reader: SimpleITK.ImageFileReader, layer: int | None) -> Array:
    """In the stored order, whose first axis is the fastest."""
    array, layered = (
        SimpleITK.GetArrayFromImage(reader.Execute()),
        reader.GetNumberOfComponents() > 1,
    )
    values = (array[..., layer] if layered else array).T
    return np.asarray(values.reshape((*values.shape, 1)[:3]))


def write(path: Path, stored: Array, on: Geometry, tags: Mapping[str, str]) -> None:
    """`stored` has three axes, in the stored order. A picture lies as ITK would load its PNG."""
    affine: Any = np.eye(4) if on.affine is None else LPS @ on.affine
    image, sizes = SimpleITK.GetImageFromArray(np.ascontiguousarray(stored.T)), voxel_sizes(affine)
    image.SetSpacing(sizes.tolist())
    image.SetDirection((affine[:3, :3] / sizes).ravel().tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    for key, value in tags.items():
        image.SetMetaData(key, value)
    SimpleITK.WriteImage(image, str(path), useCompression=True, compressionLevel=1)


def _text(path: Path) -> str:
    with path.open("rb") as file:
        text = file.read(HEADER_BYTES).decode("latin-1")
    end = re.search(r"\n\r?\n" if text.startswith("NRRD") else r"ElementDataFile.*\n", text)
    return text[: end.end()] if end else text


def data_file(path: Path) -> Path:
    """A header may name a file beside it, but none elsewhere on the computer."""
    named = re.search(DATA_FILE, _text(path), re.M | re.I)
    if named is None or named[1].upper() == "LOCAL":
        return path
    name = named[1].encode("latin-1").decode(errors="replace").removeprefix("./")
    if re.search(r"[/\\:%]|^LIST", name) or not (path.parent / name).is_file():
        raise UnreadableError("its voxels are not in one file beside it")
    return path.parent / name
