"""Which scans are one patient's, so that nobody is among both the training and the check cases."""

import hmac
import secrets

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sts_napari.kinds import Kind
from sts_napari.project.named_values import read_value, write_value
from sts_napari.project.schema import Case, Patient
from sts_napari.project.terms import Split
from sts_napari.scans.likeness import BITS, Likeness, same_images


def salted(db: Session, secret: str) -> str:
    """A key that tells nothing of an ID, and differs from every other project's."""
    salt = read_value(db, "salt")
    if salt is None:
        write_value(db, "salt", salt := secrets.token_hex(16))
    return hmac.new(salt.encode(), secret.encode(errors="replace"), "sha256").hexdigest()


class Register:
    """Remembers the fingerprints that it has read, for the length of one import."""

    def __init__(self) -> None:
        self._cases: dict[Kind, list[int]] = {kind: [] for kind in Kind}
        self._prints = {kind: bytearray() for kind in Kind}

    def twins(self, db: Session, kind: Kind, likeness: Likeness) -> list[int]:
        """The cases that are this image, saved in another way."""
        cases, prints = self._cases[kind], self._prints[kind]
        fresh = Case.kind == kind, ~Case.second, Case.id > (cases[-1] if cases else 0)
        for case, bits in db.execute(
            select(Case.id, Case.fingerprint).where(*fresh).order_by(Case.id)
        ):
            cases.append(case)
            prints += bits
        same = same_images(likeness, np.frombuffer(prints, np.uint64).reshape(-1, BITS // 64))
        return [cases[index] for index in np.flatnonzero(same)]


def patient_of(db: Session, key: str, twins: list[int]) -> Patient:
    """A scan may show that two patients are one. If either has taught, neither can check."""
    query = select(Patient).join(Case).where((Case.patient_key == key) | Case.id.in_(twins))
    patient, *others = db.scalars(query.order_by(Patient.id)).unique().all() or [Patient()]
    for other in others:
        if patient.split is None or other.split is Split.TRAINING:
            patient.split = other.split
        db.execute(update(Case).where(Case.patient_id == other.id).values(patient_id=patient.id))
        db.delete(other)
    return patient
