"""The overview as one HTML page."""

from collections import Counter
from html import escape
from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.progress import Outcome
from sts_napari.project.project import Project
from sts_napari.project.report import Table, tables
from sts_napari.project.schema import now
from sts_napari.project.terms import GRADE_COLOURS, Grade
from sts_napari.sheets import html_cell, html_page, html_table

BAR = 16  # blocks


def page(found: list[Table]) -> str:
    intro = f"<p>As of {now():%Y-%m-%d %H:%M} UTC. Every grade counts, not only a case's last.</p>"
    parts = (f"<h2>{escape(t.title)}</h2>\n{html_table(t.head, t.rows, _cells)}" for t in found)
    return html_page("Overview", intro + "".join(parts))


def write_report(project: Project, path: Path, *, overwrite: bool = False) -> Outcome:
    if path.exists() and not overwrite:
        raise UserError(f"{path} already exists. Choose another name, or use --overwrite.")
    with atomic_write(path) as file:
        file.write(page(tables(project)).encode())
    return Outcome(f"Wrote the overview to {path}.")


def _cells(value: object) -> str:
    if not isinstance(value, Counter):
        return html_cell(value)
    bar, so_far = "", 0
    for grade in Grade:
        start, so_far = so_far, so_far + value[grade]
        blocks = round(BAR * so_far / (value.total() or 1)) - round(
            BAR * start / (value.total() or 1)
        )
        bar += f'<span style="color: {GRADE_COLOURS[grade]}">{"█" * blocks}</span>'
    return "".join(f"<td>{value[grade]}</td>" for grade in Grade) + f"<td>{bar}</td>"
