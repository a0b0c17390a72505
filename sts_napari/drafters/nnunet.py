"""Drafting CBCT scans with a trained nnU-Net."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from sts_napari.arrays import Array, Box, Mask, whole
from sts_napari.drafters import NNUNET
from sts_napari.drafters.nnunet_folder import read_folder
from sts_napari.drafters.nnunet_network import Predictor
from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.finder import dentition_box, with_margin
from sts_napari.learning.grid import resize, to_working
from sts_napari.learning.inference import Draft, finished
from sts_napari.learning.model import shipped_model
from sts_napari.learning.network import CORE
from sts_napari.learning.numbering import numbered
from sts_napari.learning.weights import load_weights, save_tensors
from sts_napari.learning.windows import predict
from sts_napari.scans import Scan
from sts_napari.scans.orientation import stored_axes
from sts_napari.teeth.codes import FDI, is_left, mirrored
from sts_napari.teeth.label_names import required_meaning
from sts_napari.teeth.split import as_unnumbered, grow_teeth

SMALLEST_CORE = 16.0  # cubic mm
THICK_MM = 0.9


class NnUNet:
    kind = Kind.CBCT

    def __init__(self, described: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        self._described = described
        try:
            self._predictor = Predictor(described)
            self._meaning = required_meaning(described["dataset"]["labels"])
            self.name = str(described["plans"]["dataset_name"])
            self._reader = str(described["plans"]["image_reader_writer"])
            with torch.no_grad():
                for name, tensor in self._tensors().items():
                    tensor.copy_(tensors[name].view_as(tensor))
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise UserError(
                "This nnU-Net's plans are incomplete, or its weights do not fit them "
                f"({type(error).__name__}: {error})."
            ) from error
        if self._reader.startswith("NaturalImage"):
            raise UserError("This nnU-Net is for pictures. Only one for CBCT can be used.")

    @classmethod
    def from_folder(cls, folder: Path) -> "NnUNet":
        return cls(*read_folder(folder))

    @classmethod
    def from_file(cls, path: Path) -> "NnUNet":
        return load_weights(path, lambda recipe, tensors: cls(recipe[NNUNET], tensors))

    def save(self, path: Path) -> None:
        save_tensors(self._tensors(), {NNUNET: self._described}, path)

    def draft(self, scan: Scan, on_window: Callable[[], None] = lambda: None) -> Draft:
        spacing, shape = scan.geometry.spacing, scan.array.shape
        seen = whole(shape)
        if self._predictor.fixed_greys:
            seen = with_margin(dentition_box(scan.array, spacing, on_window), spacing, shape)
        logits, seen = self._logits(scan, seen, on_window)
        best, tooth = np.zeros(logits.shape[1:], np.uint8), np.zeros(logits.shape[1:], np.float32)
        teeth, core = torch.tensor(self._meaning.teeth), np.zeros_like(tooth)
        for index, plane in enumerate(logits.unbind(1)):  # all classes at once would be gigabytes
            chances = plane.float().softmax(0)
            tooth[index], best[index] = chances[teeth].sum(0), chances[teeth].max(0).indices
            core[index] = chances[self._meaning.cores].sum(0)
        labels = np.where(tooth > 0.3, teeth.numpy().astype(np.int16)[best], 0)
        step = (np.multiply(spacing, scan.array[seen].shape) / tooth.shape).tolist()
        if self._meaning.numbered:
            owners, doubts = self._as_named(labels), np.zeros(256, np.float32)
        else:
            if self._meaning.several and not self._meaning.cores:
                core = _our_cores(scan, seen, tooth.shape, on_window)
            owners, doubts = numbered(self._separated(labels, core, step), tooth > 0.5, step)
        return finished(owners, tooth, core, doubts, seen, shape)

    def _tensors(self) -> dict[str, Tensor]:
        """Each once; the checkpoint has most under three names."""
        network = self._predictor.network
        return dict(network.named_parameters()) | dict(network.named_buffers())

    def _logits(self, scan: Scan, box: Box, on_window: Callable[[], None]) -> tuple[Tensor, Box]:
        """nnU-Net gets the voxels as its own reader would give them: the file's axes reversed."""
        affine = np.eye(4) if self._reader.endswith("Reorient") else np.array(scan.geometry.affine)
        stored, flipped = stored_axes(affine)
        order, back = stored[::-1], np.argsort(stored[::-1]).tolist()
        array = np.flip(scan.array[box], tuple(flipped)).transpose(order)
        spacing = [scan.geometry.spacing[axis] for axis in order]
        logits, inner = self._predictor.logits(array, spacing, on_window)
        sides = []
        for axis, side in enumerate(box):
            covered = range(side.start, side.stop)[:: -1 if axis in flipped else 1][
                inner[back[axis]]
            ]
            sides.append(slice(min(covered), max(covered) + 1))
        logits = logits.permute(0, *(axis + 1 for axis in back))
        return logits.flip([axis + 1 for axis in flipped]), tuple(sides)

    def _as_named(self, labels: Array) -> Mask:
        """The model's numbers. It never sees a header, so the sides are ours to get right."""
        codes = np.zeros(max(self._meaning.teeth) + 1, np.uint8)
        for code, values in self._meaning.numbered.items():
            codes[values] = code
        owners = codes[labels]
        places = {
            c: box[2].start + box[2].stop
            for c, box in enumerate(ndimage.find_objects(owners), 1)
            if box
        }
        left, right = (
            [at for c, at in places.items() if is_left(c) == side] for side in (True, False)
        )
        if left and right and np.mean(left) < np.mean(right):
            owners = np.array([mirrored(c) if c in FDI else 0 for c in range(256)], np.uint8)[
                owners
            ]
        rest = as_unnumbered(ndimage.label((labels > 0) & (owners == 0))[0])
        return np.where(owners > 0, owners, rest)

    def _separated(self, labels: Array, core: Array, step: list[float]) -> Mask:
        pieces, smallest = np.zeros(labels.shape, np.int32), round(SMALLEST_CORE / np.prod(step))
        for index, values in enumerate(self._meaning.single, 1):
            pieces[np.isin(labels, values)] = index
        for values in self._meaning.several:
            region = np.isin(labels, values)
            # A tooth in which no core is known has its thick part for one.
            thick = ndimage.minimum_filter(
                region, [2 * round(THICK_MM / side) + 1 for side in step]
            )
            grown = grow_teeth(region, np.maximum(core, 0.51 * thick), smallest)
            pieces[grown > 0] = grown[grown > 0].astype(np.int32) + pieces.max()
        return as_unnumbered(pieces)


def _our_cores(
    scan: Scan, seen: Box, shape: tuple[int, ...], on_window: Callable[[], None]
) -> Array:
    """Where our own model sees single teeth, to separate those of a model that does not."""
    model = shipped_model(Kind.CBCT)
    image = to_working(scan.array[seen], scan.geometry.spacing, model.recipe.grid)
    return resize(predict(model, image, on_window)[CORE].numpy(), shape).numpy()
