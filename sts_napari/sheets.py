"""Tables for browsers and spreadsheets, in which a user's text stays text."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

STYLE = """
body { font-family: sans-serif; margin: 24px; }
th, td { padding: 2px 12px 2px 0; text-align: left; white-space: nowrap; }
img { max-width: 100%; }
figure { display: inline-block; width: 32%; margin: 0 1% 0 0; vertical-align: top; }
"""


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_no_formula(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _no_formula(cell: object) -> object:
    runs = isinstance(cell, str) and unicodedata.normalize("NFKC", cell).lstrip().startswith(
        ("=", "+", "-", "@")
    )
    return f"'{cell}" if runs else cell


def html_page(title: str, body: str) -> str:
    """It needs no other file, and its markup is such that Qt can show it too."""
    head = f'<meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>'
    body = f"<h1>{title}</h1>{body}"
    return f'<!DOCTYPE html><html lang="en"><head>{head}</head><body>{body}</body></html>'


def html_cell(value: object) -> str:
    return f"<td>{escape(str(value))}</td>"


def html_table(
    head: Sequence[str], rows: Iterable[Sequence[Any]], cell: Callable[[Any], str] = html_cell
) -> str:
    names = "".join(f'<th align="left">{escape(name)}</th>' for name in head)
    lines = "".join(f"<tr>{''.join(map(cell, row))}</tr>\n" for row in rows)
    return f"<table><tr>{names}</tr>\n{lines}</table>\n"
