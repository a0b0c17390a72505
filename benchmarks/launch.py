"""From the command to a usable window: python benchmarks/launch.py (under xvfb-run)"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from common import table
from inputs import drafted_project, scans

# Each prints a line when `ready()` holds and the canvas has been drawn. It finds the canvas by
# itself, since importing our `canvas_widget` would slow bare napari.
WAIT = """
import os, napari
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication, QWidget
def canvas_widget(window):
    return next((w for w in window.findChildren(QWidget) if w.inherits("QOpenGLWidget")), None)
def drawn():
    if ready():
        print("ready", flush=True)
        os._exit(0)
screen = next(filter(None, map(canvas_widget, QApplication.topLevelWidgets())))
screen.frameSwapped.connect(drawn)
timer = QTimer(interval=5, timeout=lambda: ready() and screen.update())
timer.start()
napari.run()
"""
BARE = "import napari; viewer = napari.Viewer(); ready = lambda: True"
WITH_LAYERS = """
import napari, numpy, PIL.Image, sys
viewer, image = napari.Viewer(), numpy.asarray(PIL.Image.open(sys.argv[1]))
viewer.add_image(image), viewer.add_labels(numpy.zeros_like(image))
ready = lambda: True
"""
OURS = """
import pathlib, sys
from sts_napari.gui.app import start_app
panel = start_app(pathlib.Path(sys.argv[1]))
"""
TO_WORKLIST = OURS + "ready = lambda: panel.worklist.cases.rows"
TO_CASE = OURS + "ready = lambda: panel.desk.editable"


def launch(script: str, home: Path, *words: Path) -> float:
    began, environment = time.perf_counter(), os.environ | {"STS_NAPARI_HOME": str(home)}
    line = [sys.executable, "-c", script + WAIT, *map(str, words)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout and b"ready\n" in process.stdout
        taken = time.perf_counter() - began
    time.sleep(4)  # until its workers have gone
    return taken


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        large, volumes = (drafted_project(size, scratch) for size in ("4000x2000", "640x640x400"))
        plans: dict[str, tuple[Any, ...]] = {
            "bare napari": (BARE,),
            "ours, to the worklist": (TO_WORKLIST, large),
            "napari with one panoramic and an empty mask": (
                WITH_LAYERS,
                scans("4000x2000") / "0.png",
            ),
            "ours, to a drafted panoramic": (TO_CASE, large),
            "ours, to a drafted 640x640x400": (TO_CASE, volumes),
            "ours, from a new folder to its first draft": (TO_CASE, scans("4000x2000")),
        }
        rounds = [
            [launch(script, scratch / str(turn), *words) for script, *words in plans.values()]
            for turn in range(5)
        ]
    times = [*map(median, zip(*rounds, strict=True))]
    rows = [[name, taken, taken / times[0]] for name, taken in zip(plans, times, strict=True)]
    table(["launch", "seconds", "times bare napari"], rows)
