"""How quickly the window answers: python benchmarks/window.py (under xvfb-run without a display).

Each figure runs from the key or click until its result has been drawn. The longest stall is the
longest gap in a timer that should tick every 5 ms.
"""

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
from qtpy.QtCore import QTimer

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
    dentist.screen.repaint()
    ticks.append(time.perf_counter())
    timer.stop()
    return ticks[-1] - ticks[0], max(after - before for before, after in pairwise(ticks))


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
    if dentist.mask.ndim == 2:
        add(
            "click",
            lambda: tools.clicks.click(desk.sheet.teeth[a_tooth()].centre, 0),
            lambda: tools.clicks.idle,
        )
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
