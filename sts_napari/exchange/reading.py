"""Reading somebody else's label, in any format, and saying what is wrong with it."""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.progress import counted
from sts_napari.scans import read_mask
from sts_napari.scans.causes import causes
from sts_napari.scans.names import has_ending
from sts_napari.scans.scan import Geometry
from sts_napari.scans.source import MaskFile
from sts_napari.teeth.checks import swapped_jaws
from sts_napari.teeth.values import Label, interpret


@dataclass(frozen=True)
class Read:
    label: Label
    faults: list[str]  # why a dentist must look at it before it can be a label


def read_label(file: MaskFile, on: Geometry) -> Read | None:
    """None if the file has nothing for this scan."""
    faults: list[str] = []
    with causes(file.path):
        label = _label(file, on, faults)
    if label is None:
        return None
    if jaws := swapped_jaws(label.mask, on.spacing):
        faults.append(
            f"its {' and '.join(jaws)} quadrants are mirrored: left and right are swapped"
        )
    return Read(label, faults)


def _label(file: MaskFile, on: Geometry, faults: list[str]) -> Label | None:
    """Each format's library is loaded only when it is needed."""
    if file.image_id is not None:
        from sts_napari.exchange import coco

        return coco.read(file.path, file.image_id, on)
    if has_ending(file.path, ".json"):
        from sts_napari.exchange import labelme

        return labelme.read(file.path, on)
    if has_ending(file.path, ".seg.nrrd"):
        from sts_napari.exchange import slicer

        return slicer.read(file.path, on)
    stored = _without_filled_slices(read_mask(file.path, on).array, faults)
    if file.names is not None:
        from sts_napari.exchange import nnunet_dataset

        return nnunet_dataset.read(stored, file.names, on.spacing)
    return interpret(stored, on.spacing)


def _without_filled_slices(stored: Array, faults: list[str]) -> Array:
    if stored.flat[0] and (stored == stored.flat[0]).all():
        raise UnreadableError("it is filled with one value")
    filled = [
        (axis, index)
        for axis in range(3 if stored.ndim == 3 else 0)
        for index in np.flatnonzero(stored.swapaxes(0, axis)[:, 0, 0])
        if np.ptp(stored.swapaxes(0, axis)[index]) == 0
    ]
    if filled:
        stored = stored.copy()
        for axis, index in filled:
            stored.swapaxes(0, axis)[index] = 0
        faults.append(f"it had {counted(len(filled), 'slice')} filled with one value, now emptied")
    return stored
