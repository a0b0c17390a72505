"""Memory over 200 cases in one sitting: python benchmarks/long_sitting.py (under xvfb-run)

In each case the dentist clicks, deletes a tooth, undoes that and grades.
"""

import os
import tempfile
from pathlib import Path

import psutil
from common import borrow, table
from inputs import drafted_project

MARKS = 10, 50, 200


def megabytes(size: str, scratch: Path) -> list[list[object]]:
    dentist, rows = borrow("tests", "driving").Dentist(drafted_project(size, scratch)), []
    desk, window = dentist.desk, psutil.Process()
    for count in range(1, MARKS[-1] + 1):
        dentist.settle()
        for code, tooth in [*desk.sheet.teeth.items()][:1]:
            dentist.panel.tools.clicks.click(tooth.centre, 0)
            dentist.settle()
            desk.select(code)
            dentist.press("Del")
            dentist.press("Ctrl+Z")
        if count in MARKS:
            dentist.pause(3)
            workers = sum(child.memory_info().rss for child in window.children())
            rows.append([size, count, window.memory_info().rss // 10**6, workers // 10**6])
        dentist.grade("3")
    dentist.quit()
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STS_NAPARI_HOME"] = folder
        sizes = "4000x2000", "200x266x266"
        results = [row for size in sizes for row in megabytes(size, Path(folder))]
    table(["scans", "cases", "the window, MB", "its workers, MB"], results)
