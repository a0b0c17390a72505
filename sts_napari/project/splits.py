"""Which patients teach and which ones check. Each is assigned once and for good."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from sts_napari.kinds import Kind
from sts_napari.progress import counted
from sts_napari.project.schema import Case, ModelVersion, Patient, Revision
from sts_napari.project.terms import Split

LEAST_CHECK_CASES = 3
LEAST_TRAINING_CASES = 2
CHECK_EVERY = 5
LEAST_NEW = 5
LOOKED_BACK = 49  # counting every label at each acceptance would make a large import quadratic


@dataclass(frozen=True)
class Readiness:
    """The accepted cases of one kind."""

    kind: Kind
    training: int
    check: int
    new: int = 0  # accepted since the last round began

    @property
    def due(self) -> bool:
        """Whether enough is new to make another round worth its time."""
        return not self.missing and self.new >= max(LEAST_NEW, (self.training + self.check) / 5)

    @property
    def missing(self) -> int:
        lacking = LEAST_TRAINING_CASES - self.training, LEAST_CHECK_CASES - self.check
        return sum(max(count, 0) for count in lacking)

    @property
    def words(self) -> str:
        have = f"{self.training} to learn from and {self.check} to check on"
        if not self.missing:
            nudge = f" With {self.new} new, retraining should pay." if self.due else ""
            return f"Accepted {self.kind.words} cases: {have}.{nudge}"
        more = counted(self.missing, f"more {self.kind.words} case")
        need = f"{LEAST_TRAINING_CASES} and {LEAST_CHECK_CASES}"
        return f"Accept {more} before retraining: there are {have}, and it needs {need}."


def is_labelled() -> ColumnElement[bool]:
    return Case.accepted.is_not(None) & ~Case.set_aside


def is_label() -> ColumnElement[bool]:
    """Joins a case to its accepted revision."""
    return (Revision.case_id == Case.id) & (Revision.number == Case.accepted)


def readiness(db: Session, kind: Kind) -> Readiness:
    query = select(Patient.split, func.count()).join(Case).where(Case.kind == kind, is_labelled())
    counts = dict(db.execute(query.group_by(Patient.split)).all())
    rounds = ModelVersion.kind == kind, ModelVersion.parent_id.is_not(None)
    last = db.scalar(select(func.max(ModelVersion.created)).where(*rounds))
    labels = select(func.count()).select_from(Case).join(Revision, is_label())
    labels = labels.where(Case.kind == kind, is_labelled())
    new = db.scalar(labels.where(Revision.created > last) if last else labels) or 0
    return Readiness(kind, counts.get(Split.TRAINING, 0), counts.get(Split.CHECK, 0), new)


def assign_on_acceptance(db: Session, case: Case) -> None:
    """Alternate until there is enough to judge a model; from then on one in five checks."""
    if case.patient.split is None:
        labels = select(Patient.split).join(Case).join(Revision, is_label())
        latest = labels.where(Case.kind == case.kind, is_labelled()).order_by(Revision.id.desc())
        sides = db.scalars(latest.limit(LOOKED_BACK)).all()
        have = Readiness(case.kind, sides.count(Split.TRAINING), sides.count(Split.CHECK))
        if have.check < LEAST_CHECK_CASES:
            checks = have.training >= min(have.check + 1, LEAST_TRAINING_CASES)
        else:
            checks = (have.check + 1) * CHECK_EVERY <= have.training + have.check + 1
        case.patient.split = Split.CHECK if checks else Split.TRAINING


def assign_pool(db: Session, kind: Kind) -> None:
    """Before unlabelled scans teach, hold one patient in five back as future check cases."""
    query = select(Patient).join(Case).where(Case.kind == kind, Patient.split.is_(None))
    # Digests are hashes, so their order has nothing to do with names or dates.
    for index, patient in enumerate(db.scalars(query.order_by(Case.scan_digest)).unique(), 1):
        patient.split = Split.TRAINING if index % CHECK_EVERY else Split.CHECK
