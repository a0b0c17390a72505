"""How quickly the window answers: python benchmarks/window.py (under xvfb-run without a display).

Each figure runs from the key or click until its result has been drawn. The longest stall is the
longest gap in a timer that should tick every 5 ms.
"""

import cmath
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from common import borrow, data, large_cbct, table
from qtpy.QtCore import QEvent, QPoint, Qt, QTimer
from qtpy.QtWidgets import QApplication

from sts_napari.project.importing import import_scans
from sts_napari.project.project import Project

REPEATS = 5


def timed(
    dentist: Any, act: Callable[[], object], done: Callable[[], object]
) -> tuple[float, float]:
    dentist.settle()
    dentist.pause(1.0)  # a dentist looks before acting, which is when scans are read ahead
    ticks, timer = [time.perf_counter()], QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    act()
    dentist.until(done)
    QApplication.processEvents()  # the other planes
    dentist.screen.repaint()
    ticks.append(time.perf_counter())
    timer.stop()
    return ticks[-1] - ticks[0], max(after - before for before, after in pairwise(ticks))


def painting(dentist: Any) -> tuple[float, float]:
    """The median and the longest time for a move to be drawn."""
    dentist.settle()
    dentist.press("B")
    screen, left, times = dentist.screen, Qt.MouseButton.LeftButton, [time.perf_counter()]
    at = screen.rect().center()
    dentist.mouse(screen, QEvent.Type.MouseButtonPress, at, left, left, 0)
    while times[-1] < times[0] + 3:
        turn = 150 * cmath.exp(1j * (times[-1] - times[0]))
        point = at + QPoint(round(turn.real), round(turn.imag))
        dentist.mouse(screen, QEvent.Type.MouseMove, point, Qt.MouseButton.NoButton, left, 0.016)
        times.append(time.perf_counter())
    dentist.mouse(screen, QEvent.Type.MouseButtonRelease, at, left, Qt.MouseButton.NoButton)
    gaps = [after - before for before, after in pairwise(times[1:])]
    return median(gaps), max(gaps)


def measure(name: str, source: Path, scratch: Path) -> list[list[object]]:
    project = Project(scratch / name, create=True)
    import_scans(project, source)
    began = time.perf_counter()
    dentist = borrow("tests", "driving").Dentist(project.folder)
    dentist.until(lambda: dentist.desk.editable)
    rows: list[list[object]] = [
        [name, "new window to the first draft", time.perf_counter() - began]
    ]
    dentist.until(lambda: all(row.doubt is not None for row in dentist.office.overview.rows), 900)
    desk, tools = dentist.desk, dentist.panel.tools

    def add(
        action: str, act: Callable[[], object], done: Callable[[], object] = lambda: True
    ) -> None:
        runs = [timed(dentist, act, done) for _ in range(REPEATS)]
        rows.append([name, action, *map(median, zip(*runs, strict=True))])

    def a_tooth() -> int:
        return int(max(desk.sheet.teeth, key=lambda code: desk.sheet.teeth[code].size))

    add("draw the same again (napari alone)", lambda: None)
    add("next case", partial(dentist.press, "N"), lambda: desk.editable)
    add("delete a tooth", lambda: (desk.select(a_tooth()), dentist.press("Del")))
    add("undo", partial(dentist.press, "Ctrl+Z"))

    def click() -> None:
        tools.clicks.click(desk.sheet.teeth[a_tooth()].centre, 0)

    click()  # the first one waits for the worker to start
    add("click", click, lambda: tools.clicks.idle)
    if dentist.mask.ndim == 3:
        for plane in ("Axial", "Sagittal"):
            add(f"scroll one {plane.lower()} slice", partial(dentist.wheel, dentist.pane(plane), 1))
    rows.append([name, "each move of a 3 s brush stroke, autosave included", *painting(dentist)])
    add("grade, and show the next case", partial(dentist.press, "3"), lambda: desk.editable)
    dentist.quit()
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STS_NAPARI_HOME"] = folder
        for seed in range(2):
            large_cbct(Path(folder, "volumes", f"{seed}.nii.gz"), seed)
        sources = {
            "panoramic, 3000x1250": data() / "pxi/abdi/test/image",
            "CBCT, 640x640x400": Path(folder, "volumes"),
        }
        results = [
            row for name, source in sources.items() for row in measure(name, source, Path(folder))
        ]
    table(["scan", "action", "seconds", "longest stall"], results)
