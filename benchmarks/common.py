"""What the benchmarks share: the public data, timing, and printing a table."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.formats import write_scan
from sts_napari.scans.nifti import standard_geometry


def borrow(folder: str, module: str) -> Any:
    """A module of models/ or tests/, so that data is read and the window driven in one way."""
    sys.path.insert(0, str(Path(__file__).parents[1] / folder))
    return import_module(module)


def data() -> Path:
    if "STS_NAPARI_DATA" not in os.environ:
        sys.exit("Set STS_NAPARI_DATA to the folder of public data (see docs/models.md).")
    return Path(os.environ["STS_NAPARI_DATA"])


def panoramics(folder: str) -> Iterator[tuple[Array, Mask]]:
    pxi_data = borrow("models", "pxi_data")
    for path in pxi_data.images(data(), folder):
        yield read_scan(path).array, pxi_data.label_of(path).mask


def large_cbct(path: Path, seed: int) -> None:
    """The challenge's size, 640x640x400 at 0.25 mm: the real scan, amid noisy soft tissue."""
    real = read_scan(data() / "cbct/real/dentition.nii.gz").array
    rows = [np.linspace(0, side - 1, round(side * 0.8)).astype(int) for side in real.shape]
    teeth = real[np.ix_(*rows)].astype(np.int16) * 25
    volume = np.random.default_rng(seed).integers(900, 1150, (400, 640, 640), dtype=np.int16)
    volume[:, :130], volume[:, 560:] = volume[:, :130] - 750, volume[:, 560:] - 750  # air
    volume[90 : 90 + teeth.shape[0], 110 : 110 + teeth.shape[1], 170 : 170 + teeth.shape[2]] = teeth
    write_scan(path, Scan(volume, standard_geometry(volume.shape, (0.25,) * 3)))


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Markdown, as docs/benchmarks.md has it."""
    print()
    for row in (head, ["---"] * len(head), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|" * (1 + len(head) - len(row)), flush=True)
