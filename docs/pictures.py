"""Takes the manual's pictures, on the demo:

xvfb-run --server-args="-screen 0 1366x768x24" python docs/pictures.py
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image, ImageGrab

from sts_napari.kinds import Kind
from sts_napari.project import home
from sts_napari.project.demo import fill_demo
from sts_napari.project.project import Project

DOCS = Path(__file__).parent


def take(dentist: Any, name: str, widget: Any = None) -> None:
    dentist.settle()
    dentist.pause(1.5)
    widget = widget or dentist.window
    corner = widget.mapToGlobal(widget.rect().topLeft())
    box = corner.x(), corner.y(), corner.x() + widget.width(), corner.y() + widget.height()
    picture = ImageGrab.grab(box, xdisplay=os.environ["DISPLAY"])
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, 2, dither=Image.Dither.NONE).save(
        DOCS / "pictures" / f"{name}.png", optimize=True
    )


def walk_through(dentist: Any) -> None:
    desk, rows = dentist.desk, lambda: dentist.office.overview.rows
    dentist.until(lambda: rows() and all(row.doubt is not None for row in rows() if row.open), 600)
    dentist.open_case(1)
    take(dentist, "app")

    tooth = desk.sheet.teeth[35]
    desk.select(35, zoom=True)
    dentist.press("Del")
    take(dentist, "missed", dentist.screen)
    dentist.press("C")
    dentist.stroke(tooth.centre)
    take(dentist, "clicked", dentist.screen)

    for keys in ("S", "Alt+2", "Shift+F"):
        dentist.press(keys)
    dentist.type("the root is a little short")
    take(dentist, "grading", dentist.panel.tabs)
    dentist.grade("1")
    for case in (2, 3):
        dentist.open_case(case)
        dentist.grade("1")

    dentist.open_case(1)
    dentist.tab(2)
    dentist.panel.retrain.budget.setCurrentText("2 minutes")
    dentist.push(dentist.panel.retrain.start)
    dentist.until(dentist.panel.retrain.result.text, 600)
    take(dentist, "retrained", dentist.panel.tabs)

    dentist.tab(0)
    dentist.open_case(next(row.id for row in rows() if row.kind is Kind.CBCT))
    dentist.until(lambda: dentist.panel.volume.overviews.made)
    take(dentist, "cbct")


if __name__ == "__main__":
    sys.path.insert(0, str(DOCS.parent / "tests"))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STS_NAPARI_HOME"] = folder
        fill_demo(Project(home.demo_folder(), create=True))
        walk_through(dentist := import_module("driving").Dentist(home.demo_folder()))
        dentist.quit()
