"""The overview as one HTML page that needs nothing else, in markup that Qt can show too."""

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

STYLE = """
body { font-family: sans-serif; margin: 24px; }
th, td { padding: 2px 12px 2px 0; text-align: left; white-space: nowrap; }
"""
BAR = 16  # blocks


def page(found: list[Table]) -> str:
    head = f'<meta charset="utf-8"><title>Overview</title><style>{STYLE}</style>'
    intro = f"<p>As of {now():%Y-%m-%d %H:%M} UTC. Every grade counts, not only a case's last.</p>"
    body = f"<h1>Overview</h1>{intro}{''.join(map(_table, found))}"
    return f'<!DOCTYPE html><html lang="en"><head>{head}</head><body>{body}</body></html>'


def write_report(project: Project, path: Path, *, overwrite: bool = False) -> Outcome:
    if path.exists() and not overwrite:
        raise UserError(f"{path} already exists. Choose another name, or use --overwrite.")
    with atomic_write(path) as file:
        file.write(page(tables(project)).encode())
    return Outcome(f"Wrote the overview to {path}.")


def _table(table: Table) -> str:
    head = "".join(f'<th align="left">{escape(name)}</th>' for name in table.head)
    rows = "".join(f"<tr>{''.join(map(_cells, row))}</tr>\n" for row in table.rows)
    return f"<h2>{escape(table.title)}</h2>\n<table><tr>{head}</tr>\n{rows}</table>\n"


def _cells(value: object) -> str:
    if not isinstance(value, Counter):
        return f"<td>{escape(str(value))}</td>"
    bar, so_far = "", 0
    for grade in Grade:
        start, so_far = so_far, so_far + value[grade]
        blocks = round(BAR * so_far / (value.total() or 1)) - round(
            BAR * start / (value.total() or 1)
        )
        bar += f'<span style="color: {GRADE_COLOURS[grade]}">{"█" * blocks}</span>'
    return "".join(f"<td>{value[grade]}</td>" for grade in Grade) + f"<td>{bar}</td>"
