"""Which cases take part in a round of retraining, and reading them for it."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import select

from sts_napari.arrays import Mask
from sts_napari.errors import UnreadableError, UserError
from sts_napari.kinds import Kind
from sts_napari.learning.recipe import Grid
from sts_napari.learning.samples import Sample, labelled_sample, partial_sample, unlabelled_sample
from sts_napari.progress import Outcome
from sts_napari.project.drafting import draft_case
from sts_napari.project.masks import Work, revision_work, stored_draft
from sts_napari.project.project import Project, case_of
from sts_napari.project.rejections import rejections_in
from sts_napari.project.schema import Case, ModelCase, Patient, Revision
from sts_napari.project.sources import load_scan
from sts_napari.project.splits import assign_pool, readiness
from sts_napari.project.terms import Grade, Split
from sts_napari.scans import Scan
from sts_napari.teeth.values import Label

DRAFT_WEIGHT = 0.5  # how often a draft is drawn, beside an accepted label
LEAST_LABELLED = 8  # so many are read, however short the time


@dataclass
class Cases:
    """Who takes part, as the project stood when the round began."""

    training: list[Case] = field(default_factory=list)
    unlabelled: list[Case] = field(default_factory=list)
    check: list[Case] = field(default_factory=list)
    # Returned cases with excellent teeth: the graded revision, and those teeth.
    partial: dict[Case, tuple[Revision, set[int]]] = field(default_factory=dict)

    def revision_of(self, case: Case) -> int | None:
        return self.partial[case][0].number if case in self.partial else case.accepted

    def allow(self, taught: list[tuple[int, int | None]]) -> bool:
        """Whether what these revisions have taught still stands."""
        now = {case.id: self.revision_of(case) for case in self.training + self.unlabelled}
        return all(case in now and revision in (None, now[case]) for case, revision in taught)


def choose_cases(project: Project, kind: Kind) -> Cases:
    """A check patient's scans never teach, with or without a label."""
    with project.writing() as db:
        ready = readiness(db, kind)
        if ready.missing:
            raise UserError(ready.words)
        assign_pool(db, kind)
        cases = Cases()
        query = (
            select(Case, Patient.split)
            .join(Patient)
            .where(Case.kind == kind, ~Case.set_aside, ~Case.second)
        )
        for case, split in db.execute(query.order_by(Case.id)):
            if split is not Split.TRAINING:
                cases.check += [case] if case.accepted else []
            elif case.accepted:
                cases.training.append(case)
            else:
                cases.unlabelled.append(case)
                if case.grade and (excellent := _excellent_teeth(case)):
                    cases.partial[case] = excellent
        # If time is too short to read them all, those that no model has met go first.
        met = set(db.execute(select(ModelCase.case_id, ModelCase.revision)).all())
        cases.training.sort(key=lambda case: ((case.id, case.accepted) in met, random.random()))
    return cases


def _excellent_teeth(case: Case) -> tuple[Revision, set[int]] | None:
    """Only the latest grades count. The pieces of a binary mask are not teeth."""
    if (graded := case.last_graded) is None:
        return None
    codes = {t.code for t in graded.teeth if t.code and t.grade is Grade.EXCELLENT}
    return (graded, codes) if codes and graded.separated else None


def trusted_teeth(project: Project, case_id: int, mask: Mask, excellent: set[int]) -> set[int]:
    """One key grades all the other teeth, among them perhaps one that was rejected before."""
    with project.reading() as db:
        rejections = rejections_in(project, case_of(db, case_id), mask)
        return excellent.difference(*(rejection.codes for rejection in rejections))


def with_labels(
    project: Project, cases: list[Case], outcome: Outcome
) -> Iterator[tuple[Case, Scan, Work]]:
    for case in cases:
        try:
            scan = load_scan(project, case)
        except UnreadableError as error:
            if (problem := f"case {case.id}: {error}") not in outcome.problems:
                outcome.problems.append(problem)
            continue
        with project.reading() as db:
            revision = case_of(db, case.id).revision(case.accepted or 0)
        yield case, scan, revision_work(project, revision)


@dataclass
class SampleReader:
    """Prepares as many scans as there is time for, and keeps them on disk."""

    project: Project
    grid: Grid
    scratch: Path
    outcome: Outcome
    tell: Callable[[str], None]

    def labelled(self, cases: list[Case], seconds: float) -> dict[Case, Sample]:
        samples: dict[Case, Sample] = {}
        deadline = time.monotonic() + seconds
        for case, scan, work in with_labels(self.project, cases, self.outcome):
            self.tell(f"Reading accepted case {len(samples) + 1} of {len(cases)}")
            label = Label(work.mask, work.separated)
            sample = labelled_sample(scan.array, scan.geometry.spacing, label, self.grid)
            samples[case] = sample.on_disk(self.scratch / str(case.id))
            if len(samples) >= LEAST_LABELLED and time.monotonic() > deadline:
                break
        if not samples:
            raise UserError("\n".join(["No accepted case can be read.", *self.outcome.problems]))
        return samples

    def partial(
        self, cases: dict[Case, tuple[Revision, set[int]]], seconds: float
    ) -> dict[Case, Sample]:
        def prepare(case: Case) -> Sample:
            scan, (revision, codes) = load_scan(self.project, case), cases[case]
            mask = revision_work(self.project, revision).mask
            if not (trusted := trusted_teeth(self.project, case.id, mask, codes)):
                raise UnreadableError("its excellent teeth were rejected earlier")
            return partial_sample(scan.array, scan.geometry.spacing, mask, trusted, self.grid)

        return self._some("returned", random.sample([*cases], len(cases)), seconds, prepare)

    def unlabelled(self, cases: list[Case], seconds: float) -> dict[Case, Sample]:
        def prepare(case: Case) -> Sample:
            scan = load_scan(self.project, case)
            return unlabelled_sample(scan.array, scan.geometry.spacing, self.grid)

        return self._some("unlabelled", random.sample(cases, len(cases)), seconds, prepare)

    def drafted(self, cases: list[Case], model_id: int, seconds: float) -> dict[Case, Sample]:
        """A slow model's drafts as labels, the finished ones first. Rejected ones never teach."""

        def prepare(case: Case) -> Sample:
            if case.draft_model_id != model_id:
                draft_case(self.project, case.id)
            with self.project.writing() as db:
                draft = stored_draft(self.project, case_of(db, case.id))
            if draft is None:
                raise UnreadableError("it has no draft")
            scan, label = load_scan(self.project, case), Label(draft.work.mask, separated=True)
            sample = labelled_sample(scan.array, scan.geometry.spacing, label, self.grid)
            return replace(sample, weight=DRAFT_WEIGHT)

        fit = [case for case in cases if not (case.grade and case.grade.rejects)]
        fit.sort(key=lambda case: (case.draft_model_id != model_id, random.random()))
        return self._some("drafted", fit, seconds, prepare)

    def _some(
        self, sort: str, cases: list[Case], seconds: float, prepare: Callable[[Case], Sample]
    ) -> dict[Case, Sample]:
        samples: dict[Case, Sample] = {}
        deadline = time.monotonic() + seconds
        for case in cases:
            if samples and time.monotonic() > deadline:
                break
            self.tell(f"Reading {sort} case {len(samples) + 1}")
            with suppress(UnreadableError):  # the worklist tells of it; the round can do without
                samples[case] = prepare(case).on_disk(self.scratch / f"{sort}-{case.id}")
        return samples
