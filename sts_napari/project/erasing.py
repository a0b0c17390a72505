"""Erasing a patient from a project. The original scans are not ours, and stay where they are."""

import shutil
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sts_napari.kinds import Kind
from sts_napari.progress import Outcome
from sts_napari.project.patients import salted
from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import (
    Case,
    Erased,
    ModelCase,
    ModelVersion,
    Patient,
    Revision,
    ToothGrade,
)
from sts_napari.project.sources import COPIES
from sts_napari.project.terms import Split
from sts_napari.project.unfinished import discard_round


@dataclass(frozen=True)
class Erasure:
    cases: list[int]
    models: list[tuple[int, str]]  # the id and the name of each that learned from them

    @property
    def cases_in_words(self) -> str:
        return f"case{'s' * (len(self.cases) > 1)} {', '.join(map(str, self.cases))}"

    @property
    def models_in_words(self) -> str:
        if not self.models:
            return "No model has learned from this patient."
        names = ", ".join(name for _, name in self.models)
        return f"These models have learned from this patient: {names}."


def foresee(project: Project, case_id: int) -> Erasure:
    with project.reading() as db:
        return _erasure(db, case_id)


def erase_patient(project: Project, case_id: int) -> Outcome:
    """Remove every case of this case's patient, with its masks, grades and pictures."""
    lock = project.lock(
        "retraining", "Let retraining finish, or cancel it, before erasing a patient."
    )
    try:
        with project.writing() as db:
            erasure, patient = _erasure(db, case_id), case_of(db, case_id).patient_id
            cases = [case_of(db, one) for one in erasure.cases]
            db.add_all(
                [Erased(key=salted(db, case.scan_digest)) for case in cases if not case.second]
            )
            for model_id, _ in erasure.models:
                db.get_one(ModelVersion, model_id).met_erased = True
            revisions = select(Revision.id).where(Revision.case_id.in_(erasure.cases))
            db.execute(delete(ToothGrade).where(ToothGrade.revision_id.in_(revisions)))
            for table in (Revision, ModelCase):
                db.execute(delete(table).where(table.case_id.in_(erasure.cases)))
            db.execute(delete(Case).where(Case.patient_id == patient))
            db.execute(delete(Patient).where(Patient.id == patient))
        for case in cases:
            project.thumbnail_file(case.scan_digest).unlink(missing_ok=True)
            shutil.rmtree(project.folder / COPIES / case.scan_digest[:16], ignore_errors=True)
            for file in project.files_of(case.id):
                file.unlink()
        shutil.rmtree(project.internal / "retraining", ignore_errors=True)
        for kind in Kind:
            discard_round(project, kind)
    finally:
        lock.release()
    return Outcome(f"Erased {erasure.cases_in_words}. {erasure.models_in_words}")


def _erasure(db: Session, case_id: int) -> Erasure:
    same_patient = Case.patient_id == case_of(db, case_id).patient_id
    cases = list(db.scalars(select(Case.id).where(same_patient).order_by(Case.id)))
    taught = ModelCase.case_id.in_(cases), ModelCase.split == Split.TRAINING
    learned, models = set(db.scalars(select(ModelCase.model_id).where(*taught))), []
    for version in db.scalars(select(ModelVersion).order_by(ModelVersion.id)):
        if version.id in learned or version.started_from_id in learned:
            learned.add(version.id)
            models.append((version.id, f"{version.kind.words} model {version.number}"))
    return Erasure(cases, models)
