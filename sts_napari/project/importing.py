"""Adding scans, and the masks that come with them, to a project."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select

from sts_napari.errors import UnreadableError
from sts_napari.exchange.reading import read_label
from sts_napari.progress import Outcome, Progress, Question, Report, counted, silent
from sts_napari.project.holding import holder_of
from sts_napari.project.masks import Work
from sts_napari.project.patients import Register, patient_of, salted
from sts_napari.project.project import Project, case_of
from sts_napari.project.saving import ConflictError
from sts_napari.project.schema import Case, Erased
from sts_napari.project.second_opinions import assign_second_opinions
from sts_napari.project.sources import (
    content_digest,
    geometry_of,
    link,
    looks_unchanged,
    shared_copy,
    source_of,
)
from sts_napari.project.store import file_digest
from sts_napari.project.terms import Action, State
from sts_napari.project.workflow import add_imported
from sts_napari.scans import read_scan
from sts_napari.scans.finding import scans_at
from sts_napari.scans.found import Found, Pair
from sts_napari.scans.likeness import Likeness
from sts_napari.scans.preview import thumbnail
from sts_napari.scans.source import NOTHING_GIVEN, Given, IncompleteError, MaskFile, Source


@dataclass(frozen=True)
class Import:
    accept: bool = False  # the masks are accepted labels; otherwise they wait to be graded
    given: Given = NOTHING_GIVEN  # for every scan whose files leave it out
    answers: Mapping[str, Given] = field(default_factory=dict)  # the same, by a question's scan
    erased: bool = False  # scans that were erased from the project may come back
    simulated: bool = False


USUAL = Import()


def import_scans(
    project: Project,
    *sources: Path,
    how: Import = USUAL,
    report: Report = silent,
) -> Outcome:
    """Add files and everything in folders. Running it again adds only what is new."""
    report(Progress("Looking for scans", 0))
    known = _known(project)
    found = scans_at(*(source.resolve() for source in sources), known=known.keys())
    return import_found(project, found, how, report, known)


def import_found(
    project: Project,
    found: Found,
    how: Import,
    report: Report = silent,
    known: dict[Source, Case] | None = None,
) -> Outcome:
    outcome = Outcome(problems=[*found.problems], notes=[*found.notes])
    importer = _Importer(project, how, outcome, _known(project) if known is None else known)
    for index, pair in enumerate(found.pairs):
        report(
            Progress(f"Reading scan {index + 1} of {len(found.pairs)}", index / len(found.pairs))
        )
        importer.add(pair)
    if project.is_team:
        assign_second_opinions(project)
    tally = importer.tally
    masks = [counted(tally[sort], sort) for sort in ("accepted label", "mask") if tally[sort]]
    outcome.summary = " and ".join([f"Added {counted(tally['new'], 'case')}", *masks])
    if tally["known"] and not (tally["new"] or masks):
        outcome.summary = "Nothing is new"
    outcome.summary += f"; {tally['known']} already in the project." if tally["known"] else "."
    return outcome


def _known(project: Project) -> dict[Source, Case]:
    with project.reading() as db:
        return {
            source_of(project, case): case for case in db.scalars(select(Case).where(~Case.second))
        }


class _Importer:
    def __init__(
        self, project: Project, how: Import, outcome: Outcome, known: dict[Source, Case]
    ) -> None:
        self.project, self.how, self.outcome = project, how, outcome
        self.tally, self._register = Counter[str](), Register()
        self._known = {(s.path, frozenset(s.members)): case for s, case in known.items()}
        self._digest = lru_cache(maxsize=1)(file_digest)  # one COCO file serves many scans

    def add(self, pair: Pair) -> None:
        reading: Source | MaskFile = pair.scan
        try:
            case = self._known.get((pair.scan.path.resolve(), frozenset(pair.scan.members)))
            if case is not None and looks_unchanged(self.project, case):
                self.tally["known"] += 1
            else:
                given = self.how.answers.get(str(pair.scan), self.how.given)
                if case is not None and given == NOTHING_GIVEN:
                    given = source_of(self.project, case).given
                case = self._add_scan(replace(pair.scan, given=given))
            if case is not None and pair.mask is not None:
                self._add_mask(case, reading := pair.mask)
        except (UnreadableError, ConflictError) as error:
            self.outcome.problems.append(f"{reading}: {error}")
            if isinstance(error, IncompleteError):
                asked = Question(str(reading), error.cause, error.spacing, error.orientation)
                self.outcome.questions.append(asked)

    def _add_scan(self, source: Source) -> Case | None:
        """A scan is known by its content, wherever it lies."""
        if re.search("[\ud800-\udfff]", str(source.path.resolve())):  # bytes that did not decode
            raise UnreadableError("its name or folder is in an unknown encoding; rename it")
        scan = read_scan(source)
        digest, likeness, picture = content_digest(scan), Likeness.of(scan), thumbnail(scan)
        if self.project.is_team and not self._is_settled(digest):
            source = shared_copy(self.project.folder, source, digest)
        with self.project.writing() as db:
            if erased := db.scalar(select(Erased).filter_by(key=salted(db, digest))):
                if not self.how.erased:
                    self.outcome.notes.append(
                        f"{source}: left out, as it was erased from this project"
                    )
                    return None
                db.delete(erased)
            self.project.thumbnail_file(digest).parent.mkdir(parents=True, exist_ok=True)
            picture.save(self.project.thumbnail_file(digest))
            same = db.scalars(select(Case).filter_by(scan_digest=digest).order_by(Case.id)).all()
            for case in same:
                if not looks_unchanged(self.project, case):
                    link(self.project.folder, case, source)
            if same:
                self.tally["known"] += 1
                return same[0]
            key = salted(db, scan.patient or digest)
            twins = self._register.twins(db, scan.kind, likeness)
            case = Case(
                patient=patient_of(db, key, twins),
                patient_key=key,
                kind=scan.kind,
                name=source.name,
                simulated=self.how.simulated,
                note=scan.note,
                scan_digest=digest,
                geometry=asdict(scan.geometry),
                fingerprint=likeness.fingerprint,
                look=likeness.look,
            )
            link(self.project.folder, case, source)
            db.add(case)
        self.tally["new"] += 1
        twin = (
            f"it looks like the image of case {twins[0]}, so they count as one patient"
            if twins
            else ""
        )
        self.outcome.notes += [f"{source}: {note}" for note in (scan.note, twin) if note]
        return case

    def _is_settled(self, digest: str) -> bool:
        """Whether the scan needs no copy: it is there already, or it is to stay out."""
        with self.project.writing() as db:
            case = db.scalar(select(Case).filter_by(scan_digest=digest, second=False))
            erased = db.scalar(select(Erased).filter_by(key=salted(db, digest)))
        return looks_unchanged(self.project, case) if case else bool(erased and not self.how.erased)

    def _add_mask(self, case: Case, file: MaskFile) -> None:
        """It never replaces a dentist's work or grade, and is not accepted with a fault."""
        try:
            digest, accept = self._digest(file.path), self.how.accept
        except OSError as error:
            raise UnreadableError(f"it cannot be read ({error.strerror})") from error
        with self.project.reading() as db:
            case = case_of(db, case.id)
            worked_on = (
                case.work_digest
                or holder_of(self.project, db, case)
                or any(revision.action is not Action.IMPORTED for revision in case.revisions)
            )
        accepted, seen = case.state is State.ACCEPTED, digest == case.imported_mask_digest
        if seen and (accepted or not accept):
            return
        if worked_on or (accepted and not accept):
            why = f"case {case.id} is open, or already corrected, graded or accepted"
            self.outcome.notes.append(f"{file}: not taken, because {why}")
        elif read := read_label(file, geometry_of(case)):
            faults, label = "; ".join(read.faults), read.label
            self.outcome.notes += [f"{file}: {label.note}"] if label.note else []
            if faults:
                fate = "it is not taken" if accepted else "it waits for a dentist's grade"
                (self.outcome.problems if accept else self.outcome.notes).append(
                    f"{file}: {faults}; {fate}"
                )
            if not (faults and (seen or accepted)):
                accept = accept and not faults
                add_imported(
                    self.project,
                    case.id,
                    Work(label.mask, label.separated),
                    digest,
                    accept=accept,
                    remark=faults,
                )
                self.tally["accepted label" if accept else "mask"] += 1
