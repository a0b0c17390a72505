"""Grades and feedback as a table for a spreadsheet."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from sts_napari.project.project import Project
from sts_napari.project.schema import Case, Revision
from sts_napari.sheets import csv_bytes

GRADE_COLUMNS = ("case", "revision", "date", "author", "tooth", "grade", "feedback", "accepted")


def grades_csv(project: Project, *, names: bool) -> tuple[bytes, int]:
    """A row for each graded revision (tooth `all`), then one for each of its teeth.

    Also returns the number of revisions.
    """
    rows: list[Sequence[object]] = [[*GRADE_COLUMNS, *["name"] * names]]
    graded = select(Revision, Case).join(Case).where(Revision.grade.is_not(None))
    query = graded.order_by(Case.id, Revision.number).options(selectinload(Revision.teeth))
    with project.reading() as db:
        for revision, case in (found := db.execute(query).all()):
            start = (
                case.id,
                revision.number,
                f"{revision.created:%Y-%m-%dT%H:%M:%SZ}",
                revision.author,
            )
            end = ["yes" if case.accepted == revision.number else "no", *[case.name] * names]
            rows.append([*start, "all", revision.grade, revision.feedback, *end])
            rows += [
                [*start, t.code or "missed", t.grade, t.feedback, *end] for t in revision.teeth
            ]
    return csv_bytes(rows), len(found)
