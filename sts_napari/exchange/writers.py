"""Laying each format's files out in an export's folder."""

import io
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sts_napari.exchange import itksnap, labelme, nnunet_dataset
from sts_napari.exchange.choices import Export
from sts_napari.exchange.item import Item
from sts_napari.exchange.output import Output
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome, counted
from sts_napari.scans import write_mask
from sts_napari.scans.formats import encode_mask, write_scan
from sts_napari.scans.names import MASK_SUFFIX
from sts_napari.scans.preview import as_greys, grey_window
from sts_napari.teeth.codes import UNNUMBERED, teeth_in
from sts_napari.teeth.label_names import tooth_name
from sts_napari.teeth.survey import each_tooth


@dataclass(frozen=True)
class Survey:
    """What a data set must know of all its cases before it writes the first."""

    codes: Mapping[Kind, Collection[int]]
    check: Collection[str]  # the check cases' names


class Writer:
    """`add` raises `UnreadableError` for a case that the format cannot hold."""

    def __init__(self, out: Output, how: Export, outcome: Outcome) -> None:
        self.out, self.how, self.outcome = out, how, outcome

    def add(self, item: Item) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Write what describes the whole."""

    def with_image(self, item: Item) -> str:
        """Write the image if that was asked for. Returns the folder for the label."""
        if self.how.has_images:
            write_scan(self.out.path(f"images/{_file(item)}"), item.image())
        return "masks/" * self.how.has_images

    def picture(self, item: Item, name: str) -> None:
        """In 8 bits, which is all that most tools for photographs can show."""
        scan = item.image()
        if scan.array.dtype != np.uint8:
            scan = replace(scan, array=as_greys(scan.array, grey_window(scan.array)))
        write_scan(self.out.path(name), scan)


class Masks(Writer):
    codes: frozenset[int] | None = None

    def add(self, item: Item) -> None:
        path = self.out.path(self.with_image(item) + _file(item))
        write_mask(path, item.mask, item.geometry, binary=self.how.binary)
        if item.geometry.kind is Kind.CBCT and not self.how.binary:
            self.codes = (self.codes or frozenset()) | set(teeth_in(item.mask))

    def finish(self) -> None:
        if self.codes is not None:
            self.out.write("itksnap-labels.txt", itksnap.label_file(self.codes))


class Slicer(Writer):
    def add(self, item: Item) -> None:
        from sts_napari.exchange import slicer

        slicer.write(
            self.out.path(f"{self.with_image(item)}{item.name}.seg.nrrd"), item.mask, item.geometry
        )


class DicomSeg(Writer):
    def add(self, item: Item) -> None:
        from sts_napari.exchange import dicom_seg

        dicom_seg.write(self.out.path(f"{item.name}.dcm"), item)


class Stl(Writer):
    def add(self, item: Item) -> None:
        from sts_napari.exchange import stl

        for code, box, inside in each_tooth(item.mask):
            name = tooth_name(code) + (f" {code - UNNUMBERED[0] + 1}" if code in UNNUMBERED else "")
            self.out.write(
                f"{item.name}/{name.replace(' ', '-')}.stl", stl.encode(box, inside, item.geometry)
            )


class LabelMe(Writer):
    def add(self, item: Item) -> None:
        self.picture(item, _file(item))
        self.out.write(f"{item.name}.json", labelme.encode(item.mask, item.geometry, _file(item)))


class Coco(Writer):
    def __init__(self, out: Output, how: Export, outcome: Outcome) -> None:
        from sts_napari.exchange import coco

        super().__init__(out, how, outcome)
        self._collection = coco.Collection()

    def add(self, item: Item) -> None:
        self.picture(item, f"images/{_file(item)}")
        self._collection.add(item, _file(item))

    def finish(self) -> None:
        self.out.write("annotations.json", self._collection.encode())


class NnUNet(Writer):
    def __init__(self, out: Output, how: Export, outcome: Outcome, survey: Survey) -> None:
        super().__init__(out, how, outcome)
        self._classes = {
            kind: nnunet_dataset.Classes(codes) for kind, codes in survey.codes.items()
        }
        self._check = survey.check
        self._names: dict[Kind, list[str]] = {}

    def add(self, item: Item) -> None:
        kind = item.geometry.kind
        folder, values = nnunet_dataset.FOLDERS[kind], self._classes[kind].of(item.mask)
        write_scan(
            self.out.path(f"{folder}/imagesTr/{item.name}_0000{MASK_SUFFIX[kind]}"), item.image()
        )
        write_mask(self.out.path(f"{folder}/labelsTr/{_file(item)}"), values, item.geometry)
        self._names.setdefault(kind, []).append(item.name)

    def finish(self) -> None:
        for kind, names in self._names.items():
            folder = nnunet_dataset.FOLDERS[kind]
            training, check = (
                [n for n in names if (n in self._check) == side] for side in (False, True)
            )
            self.out.write(
                f"{folder}/dataset.json", self._classes[kind].description(kind, len(names))
            )
            self.out.write(f"{folder}/splits_final.json", nnunet_dataset.splits(training, check))
        self.outcome.notes.append(
            "After preprocessing, copy splits_final.json into nnUNet_preprocessed. "
            "Fold 0 is then this project's split."
        )


class Submission(Writer):
    """2023 takes binary masks. 2024 takes numbered teeth, as LabelMe for a panoramic."""

    unnumbered = 0

    def add(self, item: Item) -> None:
        mask, buffer, name = item.mask, io.BytesIO(), f"infers/{_file(item)}"
        if numbered := self.how.format == "sts2024":
            self.unnumbered += sum(code in UNNUMBERED for code in teeth_in(mask))
            mask, name = mask * (mask < UNNUMBERED[0]), f"{item.name}_Mask.nii.gz"
        if numbered and mask.ndim == 2:
            buffer.write(labelme.encode(mask, item.geometry, item.source.path.name))
            name = f"{item.name}_Mask.json"
        else:
            encode_mask(buffer, mask, item.geometry, binary=not numbered)
        with zipfile.ZipFile(self.out.path("submission.zip"), "a") as archive:
            archive.writestr(name, buffer.getvalue())

    def finish(self) -> None:
        if self.unnumbered:
            left_out = counted(self.unnumbered, "outline")
            self.outcome.notes.append(
                f"STS 2024 has no place for {left_out} without a tooth number."
            )


WRITERS: dict[str, type[Writer]] = {
    "masks": Masks, "slicer": Slicer, "dicom-seg": DicomSeg, "stl": Stl, "labelme": LabelMe,
    "coco": Coco, "sts2023": Submission, "sts2024": Submission,
}  # fmt: skip


def _file(item: Item) -> str:
    return item.name + MASK_SUFFIX[item.geometry.kind]
