"""Getting masks and grades out of a project."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from sts_napari.arrays import Mask
from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.project.masks import current_work, revision_work
from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import Case, Revision
from sts_napari.project.sources import geometry_of
from sts_napari.scans.formats import encode_mask, write_mask
from sts_napari.scans.names import MASK_SUFFIX, distinct

FORMATS = ("masks", "sts2023", "csv")
GRADE_COLUMNS = ("case", "revision", "date", "author", "tooth", "grade", "feedback", "accepted")


@dataclass(frozen=True)
class Export:
    format: str = "masks"
    everything: bool = False  # masks: cases that are not accepted too, as they stand
    binary: bool = False
    names: bool = False  # csv: add the files' names, which often hold a patient's
    overwrite: bool = False

    @property
    def takes_drafts(self) -> bool:
        """A submission must answer for every scan."""
        return self.format == "sts2023" or (self.format == "masks" and self.everything)


def export(project: Project, folder: Path, how: Export, report: Report = silent) -> Outcome:
    """Write into `folder`. A case's accepted label always goes before its later edits."""
    if how.format not in FORMATS:
        raise UserError(f"The format must be one of {', '.join(FORMATS)}.")
    if how.format == "csv":
        return _grades(project, _free([folder / "grades.csv"], how)[0], how)
    with project.reading() as db:
        cases = list(db.scalars(select(Case).order_by(Case.id)))
    # Named among all cases, so that a case's file keeps its name from one export to the next.
    names = dict(zip(cases, distinct(case.name for case in cases), strict=True))
    chosen = [case for case in cases if not case.set_aside and (case.accepted or how.takes_drafts)]
    if not chosen:
        raise UserError("There is nothing to export: no case is accepted yet.")
    files = {case: names[case] + MASK_SUFFIX[case.kind] for case in chosen}
    outcome = Outcome()
    outcome.notes = [
        f"case {case.id} shares its name with another, so it is written as {files[case]}"
        for case in chosen
        if names[case] != case.name
    ]
    masks, written = _masks(project, chosen, outcome, report), 0
    if how.format == "masks":
        scans = {(project.folder / case.scan_path).resolve() for case in cases}
        if any(
            path.resolve() in scans for path in _free([folder / f for f in files.values()], how)
        ):
            raise UserError(
                f"The masks would replace the scans in {folder}. Choose another folder."
            )
        for case, mask in masks:
            write_mask(folder / files[case], mask, geometry_of(case), binary=how.binary)
            written += 1
    else:
        folder = _free([folder / "submission.zip"], how)[0]
        with atomic_write(folder) as file, zipfile.ZipFile(file, "w") as archive:
            for case, mask in masks:
                buffer = io.BytesIO()
                encode_mask(buffer, mask, geometry_of(case), binary=True)
                archive.writestr(f"infers/{files[case]}", buffer.getvalue())
                written += 1
    outcome.summary = f"Wrote {counted(written, 'mask')} to {folder}."
    return outcome


def _free(paths: list[Path], how: Export) -> list[Path]:
    for path in paths:
        if path.exists() and not how.overwrite:
            raise UserError(f"{path} already exists. Choose another folder, or use --overwrite.")
    return paths


def _masks(
    project: Project, cases: list[Case], outcome: Outcome, report: Report
) -> Iterator[tuple[Case, Mask]]:
    for index, listed in enumerate(cases):
        report(Progress(f"Writing mask {index + 1} of {len(cases)}", index / len(cases)))
        try:
            with project.writing() as db:
                case = case_of(db, listed.id)
                label = case.revision(listed.accepted) if listed.accepted else None
                work = revision_work(project, label) if label else current_work(project, case)
            if work is None:
                raise UserError("it has no mask and no draft")
        except UserError as error:
            outcome.problems.append(f"case {listed.id}: {error}")
        else:
            yield listed, work.mask


def _grades(project: Project, path: Path, how: Export) -> Outcome:
    """A row for each graded revision (tooth `all`), then one for each of its teeth."""
    text, count = io.StringIO(), 0
    writer = csv.writer(text)
    writer.writerow([*GRADE_COLUMNS, *["name"] * how.names])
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
                *[_as_text(case.name)] * how.names,
            ]
            writer.writerow([*start, "all", revision.grade, _as_text(revision.feedback), *end])
            for tooth in revision.teeth:
                writer.writerow(
                    [*start, tooth.code or "missed", tooth.grade, _as_text(tooth.feedback), *end]
                )
    with atomic_write(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # Excel needs the mark to read UTF-8
    return Outcome(f"Wrote the grades of {counted(count, 'revision')} to {path}.")


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running what a user typed as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
