"""Large projects and crashes: python benchmarks/teams.py [PART...] (under xvfb-run)

The parts are trials and size. Both need PostgreSQL's programs.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import borrow, seconds, table
from qtpy.QtWidgets import QApplication
from sqlalchemy import insert, select

from sts_napari.kinds import Kind
from sts_napari.project.importing import import_scans
from sts_napari.project.opening import overview
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Patient
from sts_napari.project.teaming import make_team
from sts_napari.project.versions import model_in_use

making, ordeals, postgres = (borrow("tests", name) for name in ("making", "ordeals", "postgres"))
ADDED = 200


def trials(root: Path, server: Any) -> None:
    """Both raise if anything is lost."""
    cut = ", ".join(
        f"{count} in {deed}" for deed, count in ordeals.kills(root / "kills", 200).items()
    )
    done = ordeals.team_with_a_restart(root / "team", server, dentists=15, cases=150, deeds=300)
    rows = [["200 kills", cut], ["15 processes, and a crash of the server", f"{done} revisions"]]
    table(["trial passed", ""], rows)


def project_of(folder: Path, count: int) -> Project:
    """One real case, and rows like it that have a doubt and a look of their own."""
    project, rng = making.tiny_project(folder, 1), np.random.default_rng(0)
    model = model_in_use(project, Kind.PXI).id
    with project.writing() as db:
        first = dict(db.execute(select(Case.__table__)).mappings().one())
        rows = [
            first
            | {"id": number, "patient_id": number, "name": f"scan {number}", "doubt": rng.random()}
            | dict.fromkeys(("scan_digest", "patient_key"), rng.bytes(32).hex())
            | {"draft_model_id": model, "look": rng.bytes(74), "fingerprint": rng.bytes(128)}
            for number in range(2, count + 1)
        ]
        db.execute(insert(Patient), [{"id": row["id"]} for row in rows])
        db.execute(insert(Case), rows)
    return Project(project.folder)


def size(root: Path, server: Any) -> None:
    for number in range(ADDED):
        making.save_png(root / f"new/{number}.png", making.grain(1000 + number))
    rows = []
    for count in (4000, 40_000):
        project = project_of(root / str(count), count)
        began = time.perf_counter()
        overview(project)
        reading = time.perf_counter() - began
        dentist = borrow("tests", "driving").Dentist(project.folder)
        dentist.until(lambda: dentist.desk.sheet, 40)  # noqa: B023
        filtering = seconds(partial(_filter, dentist.panel.worklist), 3) / 4
        dentist.quit()
        adding = _ms_a_scan(project, root / "new")
        make_team(project, server.new_database())
        rows.append(
            [
                count,
                reading,
                seconds(partial(overview, Project(project.folder)), 1),
                filtering,
                round(adding),
            ]
        )
    table(
        [
            "cases",
            "worklist, s",
            "on PostgreSQL, s",
            "filter or search, s",
            "import, ms a small scan",
        ],
        rows,
    )


def _ms_a_scan(project: Project, folder: Path) -> float:
    """From the second scan on, when the project's list of cases has been read."""
    times: list[float] = []
    import_scans(project, folder, report=lambda _: times.append(time.perf_counter()))
    return float(1000 * np.diff(times[2:]).mean())


def _filter(worklist: Any) -> None:
    search, choose = worklist.search.setText, worklist.filter.setCurrentText
    for change, text in ((choose, "To do"), (search, "1"), (search, ""), (choose, "All cases")):
        change(text)
        QApplication.processEvents()


if __name__ == "__main__":
    parts, running = {part.__name__: part for part in (trials, size)}, postgres.Server()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"STS_NAPARI_HOME": scratch, "PGPASSWORD": postgres.PASSWORD}
            for chosen in sys.argv[1:] or parts:
                parts[chosen](Path(scratch), running)
    finally:
        running.close()
