"""What the benchmarks share: the public data, timing, and printing a table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from real_volumes import in_a_head, real_scan

from sts_napari.arrays import Array, Mask
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.formats import write_scan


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


def large_cbct(
    path: Path, seed: int, voxel: float = 0.25, shape: tuple[int, int, int] = (400, 640, 640)
) -> Scan:
    """The real scan, set into a simulated head; by default at the challenge's size."""
    scan = in_a_head(real_scan(data()), voxel, shape, seed)
    write_scan(path, scan)
    return scan


def command(*words: object) -> list[float]:
    """Run sts-napari. Returns the seconds, and the most memory that was seen, in GB."""
    began, most = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "sts_napari", *map(str, words)], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            most = max(most, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{words} failed")
    return [time.perf_counter() - began, most / 1e9]


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one run to warm up. With no repeats, that run itself."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:] or times)


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Markdown, as docs/benchmarks.md has it."""
    print()
    for row in (head, ["---"] * len(head), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|" * (1 + len(head) - len(row)), flush=True)
