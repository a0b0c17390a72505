"""How quickly the window answers: python benchmarks/window.py [SIZE...] (under xvfb-run).

A figure runs from the key or click until its result is on screen. A stall is a gap in a timer that
should tick every 2 ms, until the saving and redrawing that follow are over too. Going on to the
next case is the median of three; every other action is done once.
"""

import cmath
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from common import borrow, table
from inputs import SIZES, drafted_project
from qtpy.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from qtpy.QtWidgets import QApplication, QDialog

from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.project import Project

REPEATS, AFTERMATH = 3, 0.6
LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class Sitting:
    """A dentist at the window, and the seconds and the longest stall of all that they do."""

    def __init__(self, project: Path) -> None:
        self.dentist = borrow("tests", "driving").Dentist(project)
        self.desk, self.panel = self.dentist.desk, self.dentist.panel
        self.runs: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.look()

    def look(self) -> None:
        """A dentist looks at a case before acting, which is when the workers get ready."""
        self.dentist.settle()
        self.panel.tools.clicks.click(self.tooth().centre, 0)
        self.dentist.settle()
        self.dentist.press("Ctrl+Z")
        self.dentist.pause(1)
        self.dentist.until(lambda: self.desk.shelf.idle)
        self.dentist.settle()

    def tooth(self) -> Any:
        return max(self.desk.sheet.teeth.values(), key=lambda tooth: tooth.size)

    def time(
        self, name: str, act: Callable[[], object], done: Callable[[], object] = lambda: True
    ) -> None:
        self.dentist.settle()
        shown: list[float] = []
        loop, screen, ticks = QEventLoop(), self.dentist.screen, [time.perf_counter()]

        def tick() -> None:
            ticks.append(time.perf_counter())
            if shown and ticks[-1] > shown[0] + AFTERMATH:
                loop.quit()
            elif not shown and done():
                screen.update()  # not every action redraws the scan

        def drawn() -> None:
            if not shown and done():
                shown.append(time.perf_counter())

        timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
        screen.frameSwapped.connect(drawn)
        timer.start()
        act()
        loop.exec()
        timer.stop()
        screen.frameSwapped.disconnect(drawn)
        self.runs[name].append((shown[0] - ticks[0], max(b - a for a, b in pairwise(ticks))))

    def key(self, name: str, keys: str) -> None:
        self.time(name, partial(self.dentist.press, keys))

    def moving_on(self, name: str, keys: str) -> None:
        self.look()
        sheet = self.desk.sheet
        shown = lambda: self.desk.sheet is not sheet and self.desk.editable  # noqa: E731
        self.time(name, partial(self.dentist.press, keys), shown)

    def stroke(self, name: str, key: str, offsets: list[tuple[float, float]]) -> None:
        """Round or through a tooth; the figure is from letting go."""
        self.dentist.press(key)
        screen, at = self.dentist.screen, self.desk.canvas.view.frame.to_screen(self.tooth().centre)
        points = [at.toPoint() + QPoint(round(x), round(y)) for x, y in offsets]
        self.dentist.mouse(screen, QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
        for point in points[1:]:
            self.dentist.mouse(screen, QEvent.Type.MouseMove, point, NONE, LEFT)
        release = screen, QEvent.Type.MouseButtonRelease, points[-1], LEFT, NONE, 0
        self.time(name, partial(self.dentist.mouse, *release))
        self.dentist.press("Ctrl+Z")

    def paint(self) -> None:
        self.dentist.press("B")
        screen, times = self.dentist.screen, [time.perf_counter()]
        at = screen.rect().center()
        self.dentist.mouse(screen, QEvent.Type.MouseButtonPress, at, LEFT, LEFT, 0)
        while times[-1] < times[0] + 1.5:
            turn = 150 * cmath.exp(2j * (times[-1] - times[0]))
            point = at + QPoint(round(turn.real), round(turn.imag))
            self.dentist.mouse(screen, QEvent.Type.MouseMove, point, NONE, LEFT, 0.016)
            times.append(time.perf_counter())
        self.dentist.mouse(screen, QEvent.Type.MouseButtonRelease, at, LEFT, NONE)
        gaps = [after - before for before, after in pairwise(times[1:])]
        self.runs["each move of the brush"].append((median(gaps), max(gaps)))
        self.dentist.press("Ctrl+Z")

    def dialog(self, name: str, act: Callable[[], object]) -> None:
        def opened() -> list[QDialog]:
            return [one for one in self.panel.findChildren(QDialog) if one.isVisible()]

        self.time(name, act, opened)
        opened()[0].close()
        self.dentist.focus()

    def correct(self) -> None:
        dentist, clicks = self.dentist, self.panel.tools.clicks
        self.time("napari's own drawing", dentist.screen.update)
        code = int(dentist.mask[self.tooth().centre])
        self.time("go to a tooth", partial(self.desk.select, code, zoom=True))
        self.time("click", partial(clicks.click, self.tooth().centre, 0), lambda: clicks.idle)
        self.key("undo", "Ctrl+Z")
        turns = np.linspace(0, 6.2, 8)
        self.stroke("outline", "O", [*zip(60 * np.cos(turns), 90 * np.sin(turns), strict=True)])
        self.stroke("split", "X", [(0, -90), (0, 0), (0, 90)])
        self.paint()
        for name, keys in (("shift numbers", "."), ("remove islands", "U"), ("delete", "Del")):
            self.desk.select(code)
            self.key(name, keys)
            dentist.press("Ctrl+Z")
        self.key("fit", "Z")

    def view(self) -> None:
        dentist = self.dentist
        for name, keys in (("outlines", "V"), ("doubt", "D")):
            self.key(f"show {name}", keys)
            self.time(f"go to a tooth, with {name}", partial(dentist.press, "Q"))
            self.moving_on(f"next case, with {name}", "N")
            dentist.press(keys)
        slider = self.panel.tool_box.level
        self.time("level", lambda: slider.setValue(5 - slider.value()))
        if self.desk.canvas.volume:
            for plane in ("Axial", "Sagittal"):
                self.time(
                    f"scroll, {plane.lower()}", partial(dentist.wheel, dentist.pane(plane), 1)
                )
            for _ in range(3):
                self.key("next plane", "W")
        self.dialog("help", partial(dentist.press, "F1"))
        self.dialog("overview", partial(dentist.choose, "Overview…"))
        self.dialog("export form", partial(dentist.choose, "Export…"))

    def work(self) -> None:
        for _ in range(REPEATS):
            self.moving_on("next case", "N")
        self.look()
        self.correct()
        self.view()
        for _ in range(REPEATS):
            self.moving_on("grade, and the next case", "3")


def measure(size: str, scratch: Path) -> dict[str, str]:
    """`size` may end in "+training": then panoramics are learned from all the while."""
    project = drafted_project(size.removesuffix("+training"), scratch)
    sitting = Sitting(project)
    if size.endswith("+training"):
        labelled = borrow("tests", "making").clinic(scratch / "old", Kind.PXI, range(5), np.copy)
        import_scans(Project(project), labelled, how=Import(accept=True))
        sitting.panel.worklist.filter.setCurrentText("To do")
        sitting.dentist.office.start("train", recipe="pxi", full=False, minutes=60)
        sitting.dentist.until(lambda: sitting.panel.retrain.curve.points)
    sitting.work()
    sitting.dentist.quit()
    QApplication.processEvents()
    return {
        name: "{:.2f} ({:.2f})".format(*np.median(runs, axis=0))
        for name, runs in sitting.runs.items()
    }


if __name__ == "__main__":
    sizes, columns = sys.argv[1:] or [*SIZES, "4000x2000+training", "200x266x266+training"], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["STS_NAPARI_HOME"] = folder
            columns.append(measure(size, Path(folder)))
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "") for column in columns)] for name in names]
    table(["seconds (longest stall)", *sizes], rows)
