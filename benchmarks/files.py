"""Reading and exporting large scans: python benchmarks/files.py"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK
from common import borrow, command, data, large_cbct, seconds, table

from sts_napari.scans import read_scan
from sts_napari.scans.orientation import to_stored

dicom_files = borrow("tests", "dicom_files")


def full_size_series(folder: Path) -> Path:
    """The twelve real Carestream slices, repeated to their scan's 1067x1067x841."""
    real = [pydicom.dcmread(path) for path in sorted((data() / "cbct/carestream-slices").iterdir())]
    for level in range(841):
        one = real[level % len(real)]
        one.ImagePositionPatient[2], one.InstanceNumber = round(level * 0.15, 3), level + 1
        dicom_files.save(one, folder / f"{level}.dcm")
    return folder


def by_simpleitk(folder: Path) -> None:
    SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        scan = large_cbct(root / "large.nii.gz", 0)
        stored, affine = to_stored(scan.array, scan.geometry), np.array(scan.geometry.affine)
        series = {
            "640x640x400, uncompressed": dicom_files.save_series(
                dicom_files.slices(stored, affine), root / "in/large"
            ),
            "1067x1067x841, JPEG Lossless": full_size_series(root / "full"),
        }
        rows = []
        for name, folder in series.items():
            ours, theirs = (seconds(partial(read, folder), 0) for read in (read_scan, by_simpleitk))
            rows.append([name, ours, theirs, theirs / ours])
        table(["DICOM folder to an array", "seconds", "SimpleITK", "times ours"], rows)

        project = root / "project"
        runs = {
            "`import`, 1067x1067x841": ["import", root / "other", root / "full"],
            "`segment`, 640x640x400 DICOM": ["segment", root / "in/large", "-o", root / "in/mask"],
            "`import` of that, with its mask": ["import", project, root / "in", "--accept"],
        }
        for name in ("masks", "slicer", "stl", "dicom-seg", "nnunet"):
            runs[f"`export --format {name}`"] = [
                "export",
                project,
                "-o",
                root / name,
                "--format",
                name,
            ]
        table(
            ["command", "seconds", "GB"], [[name, *command(*words)] for name, words in runs.items()]
        )
