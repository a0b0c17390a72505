"""Adding scans, and the masks that come with them, to a project."""

import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from sqlalchemy import select

from sts_napari.errors import UnreadableError, UserError
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.project.masks import Work
from sts_napari.project.patients import Register, patient_of
from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import Case
from sts_napari.project.sources import geometry_of, link, looks_unchanged, scan_path
from sts_napari.project.store import file_digest
from sts_napari.project.terms import Action, State
from sts_napari.project.workflow import add_imported
from sts_napari.scans import read_mask, read_scan
from sts_napari.scans.finding import Found, find_scans
from sts_napari.scans.likeness import Likeness
from sts_napari.scans.names import name_of
from sts_napari.scans.preview import thumbnail
from sts_napari.teeth.values import interpret


def scans_at(source: Path) -> Found:
    """Like `find_scans`, but a source with nothing to import is an error."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    found = find_scans(source)
    if not found.pairs:
        lines = [
            f"{source} holds no panoramic (PNG, JPEG, TIFF, BMP) or CBCT (NIfTI).",
            *found.problems[:5],
        ]
        raise UserError("\n".join(lines))
    return found


def import_scans(
    project: Project, source: Path, *, accept: bool = False, report: Report = silent
) -> Outcome:
    """Add a file or everything in a folder. Running it again adds only what is new.

    Masks wait to be graded; with `accept` they are taken as accepted labels.
    """
    return import_found(project, scans_at(source), accept=accept, report=report)


def import_found(
    project: Project,
    found: Found,
    *,
    accept: bool,
    simulated: bool = False,
    report: Report = silent,
) -> Outcome:
    outcome, tally = Outcome(problems=[*found.problems], notes=[*found.notes]), Counter[str]()
    register = Register()
    with project.reading() as db:
        known = {scan_path(project, case): case for case in db.scalars(select(Case))}
    for index, pair in enumerate(found.pairs):
        report(
            Progress(f"Reading scan {index + 1} of {len(found.pairs)}", index / len(found.pairs))
        )
        path, note = pair.scan, ""
        try:
            case, new = known.get(path.resolve()), False
            if case is None or not looks_unchanged(project, case):
                case, new = _add_scan(project, path, simulated, register)
            tally["new" if new else "known"] += 1
            if new and case.note:
                outcome.notes.append(f"{path}: {case.note}")
            if pair.mask is not None:
                path = pair.mask
                taken, note = _add_mask(project, case, path, accept)
                tally["masks"] += taken
        except UnreadableError as error:
            outcome.problems.append(f"{path}: {error}")
        if note:
            outcome.notes.append(f"{path}: {note}")
    outcome.summary = f"Added {counted(tally['new'], 'case')}"
    if tally["masks"]:
        outcome.summary += f" and {counted(tally['masks'], 'accepted label' if accept else 'mask')}"
    outcome.summary += f"; {tally['known']} already in the project." if tally["known"] else "."
    return outcome


def _add_scan(
    project: Project, path: Path, simulated: bool, register: Register
) -> tuple[Case, bool]:
    """The scan's case, and whether it is new. A scan is known by its content, wherever it lies."""
    if re.search("[\ud800-\udfff]", str(path.resolve())):  # bytes that Python could not decode
        raise UnreadableError("its name or folder is in an unknown encoding; rename it")
    scan = read_scan(path)
    digest, likeness = file_digest(path), Likeness.of(scan)
    picture = project.thumbnail_file(digest)
    picture.parent.mkdir(parents=True, exist_ok=True)
    thumbnail(scan).save(picture)
    with project.writing() as db:
        case = db.scalar(select(Case).where(Case.scan_digest == digest))
        if case is not None:
            if not looks_unchanged(project, case):
                link(project, case, path)
            return case, False
        twins = register.twins(db, scan.kind, likeness.fingerprint)
        case = Case(
            patient=patient_of(db, digest, twins),
            patient_key=digest,
            fingerprint=likeness.fingerprint,
            look=likeness.look,
            kind=scan.kind,
            name=name_of(path),
            simulated=simulated,
            note=scan.note,
            scan_digest=digest,
            geometry=asdict(scan.geometry),
        )
        link(project, case, path)
        db.add(case)
    return case, True


def _add_mask(project: Project, case: Case, path: Path, accept: bool) -> tuple[bool, str]:
    """Whether the mask was taken, and a note. It never replaces a dentist's work or grade."""
    try:
        digest = file_digest(path)
    except OSError as error:
        raise UnreadableError(f"it cannot be read ({error.strerror})") from error
    with project.reading() as db:
        case = case_of(db, case.id)
        worked_on = case.work_digest is not None or any(
            revision.action is not Action.IMPORTED for revision in case.revisions
        )
    accepted = case.state is State.ACCEPTED
    if digest == case.imported_mask_digest and (accepted or not accept):
        return False, ""
    if worked_on or (accepted and not accept):
        return False, f"not taken, because case {case.id} is already corrected, graded or accepted"
    label = interpret(read_mask(path, geometry_of(case)).array)
    add_imported(project, case.id, Work(label.mask, label.separated), digest, accept=accept)
    return True, label.note
