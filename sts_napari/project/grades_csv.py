"""Grades and feedback as a table for a spreadsheet."""

import csv
import io
import unicodedata

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Revision

GRADE_COLUMNS = ("case", "revision", "date", "author", "tooth", "grade", "feedback", "accepted")


def grades_csv(project: Project, *, names: bool) -> tuple[bytes, int]:
    """A row for each graded revision (tooth `all`), then one for each of its teeth.

    Also returns the number of revisions.
    """
    text, count = io.StringIO(), 0
    writer = csv.writer(text)
    writer.writerow([*GRADE_COLUMNS, *["name"] * names])
    graded = select(Revision, Case).join(Case).where(Revision.grade.is_not(None))
    with project.reading() as db:
        query = graded.order_by(Case.id, Revision.number).options(selectinload(Revision.teeth))
        for revision, case in db.execute(query):
            count += 1
            start = (
                case.id,
                revision.number,
                f"{revision.created:%Y-%m-%dT%H:%M:%SZ}",
                _as_text(revision.author),
            )
            end = [
                "yes" if case.accepted == revision.number else "no",
                *[_as_text(case.name)] * names,
            ]
            writer.writerow([*start, "all", revision.grade, _as_text(revision.feedback), *end])
            for tooth in revision.teeth:
                writer.writerow(
                    [*start, tooth.code or "missed", tooth.grade, _as_text(tooth.feedback), *end]
                )
    return text.getvalue().encode("utf-8-sig"), count  # Excel needs the mark to read UTF-8


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running what a user typed as a formula."""
    return (
        f"'{cell}"
        if unicodedata.normalize("NFKC", cell).lstrip().startswith(("=", "+", "-", "@"))
        else cell
    )
