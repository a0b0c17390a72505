"""Getting labels, grades and models out of a project."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from sts_napari.arrays import Mask
from sts_napari.errors import UnreadableError, UserError
from sts_napari.exchange.choices import FORMATS, Export
from sts_napari.exchange.item import Item
from sts_napari.exchange.output import Output, output_to
from sts_napari.exchange.writers import WRITERS, NnUNet, Survey, Writer
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.project.grades_csv import grades_csv
from sts_napari.project.masks import Work, current_work, revision_work
from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import Case
from sts_napari.project.sources import geometry_of, load_scan, source_of
from sts_napari.project.terms import Split
from sts_napari.project.versions import model_in_use, save_version
from sts_napari.scans import Scan
from sts_napari.scans.names import distinct
from sts_napari.teeth.codes import FDI, UNNUMBERED, teeth_in

NAMES_THE_PATIENT = (
    "DICOM SEG holds each patient's name, birth date and ID, as its standard demands."
)
BURNED_IN = "The images are as they were taken. If they show names, blank their margins (--blank)."


def export(project: Project, folder: Path, how: Export, report: Report = silent) -> Outcome:
    """Write into `folder`. A case's accepted label always goes before its later edits."""
    with project.reading() as db:
        cases = list(
            db.scalars(
                select(Case).where(~Case.second).options(joinedload(Case.patient)).order_by(Case.id)
            )
        )
    scans = {source_of(project, case).path.resolve() for case in cases}
    chosen = [] if how.format in ("csv", "model") else _chosen(cases, how)
    with output_to(folder, overwrite=how.overwrite, scans=scans) as out:
        if how.format == "csv":
            content, count = grades_csv(project, names=how.names)
            out.write("grades.csv", content)
            return Outcome(
                f"Wrote the grades of {counted(count, 'revision')} to {folder / 'grades.csv'}."
            )
        if how.format == "model":
            for kind in (kinds := {case.kind for case in cases}):
                save_version(
                    project, model_in_use(project, kind), out.path(f"{kind}-model.safetensors")
                )
            return Outcome(f"Wrote {counted(len(kinds), 'model')} to {folder}.")
        outcome = Outcome()
        written = _write(project, _names(cases, chosen, how, outcome), out, how, outcome, report)
    outcome.summary = f"Wrote {counted(written, 'case')} to {folder}."
    if how.format == "dicom-seg" and written:
        outcome.summary += f" {NAMES_THE_PATIENT}"
    if how.has_images and not any(how.blank):
        outcome.notes.append(BURNED_IN)
    return outcome


def _chosen(cases: list[Case], how: Export) -> list[Case]:
    only = FORMATS[how.format].only
    ready = [case for case in cases if not case.set_aside and (case.accepted or how.takes_drafts)]
    if chosen := [case for case in ready if only in (None, case.kind)]:
        return chosen
    if only and ready:
        raise UserError(f"There is nothing to export: {how.format} is only for {only.words} cases.")
    raise UserError("There is nothing to export: no case is accepted yet.")


def _names(cases: list[Case], chosen: list[Case], how: Export, outcome: Outcome) -> dict[Case, str]:
    if not (how.names or FORMATS[how.format].submission):
        return {case: f"case-{case.id:04d}" for case in chosen}
    # Named among all cases, so that a case's file keeps its name from one export to the next.
    names = dict(zip(cases, distinct(case.name for case in cases), strict=True))
    outcome.notes += [
        f"case {case.id} shares its name with another, so it is written as {names[case]}"
        for case in chosen
        if names[case] != case.name
    ]
    return {case: names[case] for case in chosen}


def _write(
    project: Project,
    names: dict[Case, str],
    out: Output,
    how: Export,
    outcome: Outcome,
    report: Report,
) -> int:
    writer: Writer
    if how.format == "nnunet":
        writer = NnUNet(out, how, outcome, _survey(project, names, how, outcome))
    else:
        writer = WRITERS[how.format](out, how, outcome)
    written = 0
    for index, (case, name) in enumerate(names.items()):
        report(Progress(f"Writing case {index + 1} of {len(names)}", index / len(names)))
        try:
            mask = _label(project, case).mask
            mask = (mask > 0) * np.uint8(UNNUMBERED[0]) if how.binary else mask
            image = partial(_image, project, case, mask, how, outcome)
            writer.add(Item(name, mask, geometry_of(case), source_of(project, case), image))
            written += 1
        except UnreadableError as error:
            outcome.problems.append(f"case {case.id}: {error}")
    writer.finish()
    return written


def _label(project: Project, listed: Case) -> Work:
    try:
        with project.writing() as db:
            case = case_of(db, listed.id)
            label = case.revision(listed.accepted) if listed.accepted else None
            work = revision_work(project, label) if label else current_work(project, case)
    except UserError as error:
        raise UnreadableError(str(error)) from error
    if work is None:
        raise UnreadableError("it has no mask and no draft")
    return work


def _survey(project: Project, names: dict[Case, str], how: Export, outcome: Outcome) -> Survey:
    """A class for unnumbered teeth would swallow the whole of every binary label."""
    codes: dict[Kind, set[int]] = {case.kind: set() for case in names}
    unnumbered: set[Kind] = set()
    for case in [] if how.binary else names:
        with suppress(UnreadableError):  # it is told when its turn comes
            teeth = set(teeth_in(_label(project, case).mask))
            codes[case.kind] |= teeth
            unnumbered |= {case.kind} if teeth and not teeth & FDI else set()
    for kind in sorted(unnumbered):
        if codes[kind] & FDI:
            outcome.notes.append(
                f"Some {kind.words} labels have no tooth numbers, so all are written without."
            )
        codes[kind] = set()
    return Survey(
        codes, {name for case, name in names.items() if case.patient.split is Split.CHECK}
    )


def _image(project: Project, case: Case, mask: Mask, how: Export, outcome: Outcome) -> Scan:
    scan = load_scan(project, case)
    if not any(how.blank):
        return scan
    sides = np.tile(scan.array.shape[-2:], 2)
    top, right, bottom, left = np.ceil(sides * how.blank / 100).astype(int)
    kept = (..., slice(top, sides[0] - bottom), slice(left, sides[1] - right))
    blanked = np.full_like(scan.array, scan.array.min())
    blanked[kept] = scan.array[kept]
    if np.count_nonzero(mask[kept]) < np.count_nonzero(mask):
        outcome.notes.append(f"case {case.id}: the blanked margins reach into its teeth")
    return replace(scan, array=blanked)
