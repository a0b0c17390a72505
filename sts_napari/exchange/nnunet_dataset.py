"""nnU-Net v2's raw data sets, whose values count upward and get their meaning from dataset.json."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.errors import UnreadableError
from sts_napari.exchange.regions import Region, label_from
from sts_napari.kinds import Kind
from sts_napari.scans.annotations import read_json
from sts_napari.scans.names import MASK_SUFFIX
from sts_napari.teeth.codes import FDI, UNNUMBERED
from sts_napari.teeth.label_names import meaning_of, tooth_name
from sts_napari.teeth.values import Label, as_binary, interpret

FOLDERS = {Kind.PXI: "Dataset001_TeethPXI", Kind.CBCT: "Dataset002_TeethCBCT"}


def read(stored: Array, described: Path, spacing: tuple[float, ...]) -> Label:
    labels = read_json(described).get("labels", {})
    if all(str(key).isdecimal() and isinstance(name, str) for key, name in labels.items()):
        labels = {name: key for key, name in labels.items()}  # the first nnU-Net's way round
    values = {name: np.array(value, int) for name, value in labels.items() if name != "ignore"}
    values = {name: value for name, value in values.items() if value.any()}
    if not meaning_of(dict.fromkeys(values, 1)).teeth:
        if len(values) > 1:
            raise UnreadableError(f"none of the labels in {described} is named like a tooth")
        return interpret(stored, spacing)
    box = bounding_box(stored)
    regions = [
        Region.of(name, np.isin(stored[box], value), at=box) for name, value in values.items()
    ]
    label = label_from(regions, stored.shape, spacing)
    meaning = meaning_of({name: index for index, name in enumerate(values, 1)})
    return label if meaning.numbered or meaning.single else as_binary(label.mask > 0, label.note)


class Classes:
    """With no FDI codes there is one class, teeth."""

    def __init__(self, codes: Collection[int]) -> None:
        numbered = sorted(FDI & set(codes))
        names = [*map(tooth_name, numbered)] + [tooth_name(UNNUMBERED[0])] * (
            len(codes) > len(numbered)
        )
        self._names = ["background", *(names if numbered else ["teeth"])]
        self._values = np.full(256, len(self._names) - 1, np.uint8)
        self._values[[0, *numbered]] = np.arange(len(numbered) + 1)

    def of(self, mask: Mask) -> Mask:
        return self._values[mask]

    def description(self, kind: Kind, count: int) -> bytes:
        return json.dumps(
            {
                # Not "CT", for which nnU-Net would take the values for Hounsfield units.
                "channel_names": {"0": "panoramic" if kind is Kind.PXI else "CBCT"},
                "labels": {name: value for value, name in enumerate(self._names)},
                "numTraining": count,
                "file_ending": MASK_SUFFIX[kind],
            },
            indent=2,
        ).encode()


def splits(training: list[str], check: list[str]) -> bytes:
    return json.dumps([{"train": training, "val": check}], indent=2).encode()
