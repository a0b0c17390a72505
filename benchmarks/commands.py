"""The commands and the Python API: python benchmarks/commands.py [SIZE...]

A command's time includes its start-up and its files.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from common import command, data, seconds, table
from inputs import SIZES, scans

from sts_napari.scans import read_scan, write_mask
from sts_napari.segmenting import segment

PRECISIONS = {"": "1", ", without bf16": "0"}


def in_python(folder: Path, scratch: Path) -> dict[str, object]:
    scan = read_scan(file := min(folder.iterdir()))
    repeats, mask = 5 if scan.array.ndim == 2 else 0, segment(scan)
    figures: dict[str, object] = {"`read_scan`": seconds(partial(read_scan, file), repeats)}
    for words, bf16 in PRECISIONS.items():
        with patch.dict(os.environ, STS_NAPARI_BF16=bf16):
            figures[f"`segment()`{words}"] = seconds(partial(segment, scan), repeats)
    write = partial(write_mask, scratch / "mask", mask, scan.geometry)
    return figures | {"`write_mask`": seconds(write, repeats)}


def as_commands(folder: Path, scratch: Path) -> dict[str, object]:
    figures: dict[str, object] = {"scans in the folder": len([*folder.iterdir()])}
    masks, project = scratch / "1" / "masks", scratch / "project"

    def add(name: str, *words: object) -> None:
        figures[name] = "{:.1f} ({:.1f})".format(*command(*words))

    for words, bf16 in PRECISIONS.items():
        with patch.dict(os.environ, STS_NAPARI_BF16=bf16):
            add(f"`segment`{words}", "segment", folder, "-o", scratch / bf16 / "masks")
    add("`evaluate`", "evaluate", scratch / "0" / "masks", masks)
    add("`import`, with the masks", "import", project, folder, masks.parent, "--accept")
    add("`status`", "status", project)
    add("`export`", "export", project, "--all", "-o", scratch / "export")
    add("`check`", "check", project)
    add("`report`", "report", project, "-o", scratch / "report.html")
    add("`backup`", "backup", project, "-o", scratch / "backup.zip")
    add("`restore`", "restore", scratch / "backup.zip", scratch / "restored")
    return figures


def quick_commands(scratch: Path) -> None:
    test, project = data() / "pxi/abdi/test/image", scratch / "project"
    command("import", project, scans("640x320"))
    lines: dict[str, list[object]] = {
        "`--help`": ["--help"],
        "`status`, 200 cases": ["status", project],
        "`recipes`": ["recipes"],
        "`models`": ["models", project],
        "`segment`, the 19 files of abdi/test": ["segment", test, "-o", scratch, "--overwrite"],
    }
    rows = [[name, median(command(*line)[0] for _ in range(5))] for name, line in lines.items()]
    table(["command", "seconds"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        quick_commands(Path(folder))
    for measure in (in_python, as_commands):
        columns = {}
        for size in sys.argv[1:] or SIZES:
            with tempfile.TemporaryDirectory() as folder:
                columns[size] = measure(scans(size), Path(folder))
        names = next(iter(columns.values()))
        table(["seconds (GB)", *columns], [[n, *(c[n] for c in columns.values())] for n in names])
