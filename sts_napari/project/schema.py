"""The database's tables. Any change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Enum, ForeignKey, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from sts_napari.kinds import Kind
from sts_napari.project.terms import Action, Grade, Role, Split, State


def now() -> datetime:
    """In UTC, as all times are stored."""
    return datetime.now(UTC).replace(tzinfo=None)


class Base(DeclarativeBase):
    # Named constraints can be altered by later migrations on SQLite too.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        StrEnum: Enum(
            StrEnum, native_enum=False, length=16, values_callable=lambda e: [*map(str, e)]
        ),
        dict[str, Any]: JSON(none_as_null=True),
        list[int]: JSON(none_as_null=True),
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Setting(Base):
    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(unique=True)
    value: Mapped[str]


class Member(Base):
    __tablename__ = "members"

    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]


class Erased(Base):
    """A scan that was erased, so that opening its folder does not bring it back."""

    __tablename__ = "erased"

    key: Mapped[str] = mapped_column(unique=True)  # the salted hash of its digest


class Patient(Base):
    __tablename__ = "patients"

    # Set when the patient is first accepted or first offered to training, and never again.
    split: Mapped[Split | None]


class Case(Base):
    """One scan. It shows its working copy, else its own revision, else the model's draft."""

    __tablename__ = "cases"
    # An erased case's number is not given again.
    __table_args__ = (UniqueConstraint("scan_digest", "second"), {"sqlite_autoincrement": True})

    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), index=True)
    # Scans with one key, or of one image, are one patient's.
    patient_key: Mapped[str] = mapped_column(index=True)
    kind: Mapped[Kind]
    name: Mapped[str]
    simulated: Mapped[bool] = mapped_column(default=False)
    note: Mapped[str] = mapped_column(default="")

    scan_path: Mapped[str]
    scan_way: Mapped[str | None]  # from the project's folder
    scan_details: Mapped[dict[str, Any]]
    scan_digest: Mapped[str]
    scan_size: Mapped[int] = mapped_column(BigInteger)
    scan_modified: Mapped[int] = mapped_column(BigInteger)
    geometry: Mapped[dict[str, Any]]
    imported_mask_digest: Mapped[str | None]
    fingerprint: Mapped[bytes] = mapped_column(deferred=True)  # see `scans.likeness`
    look: Mapped[bytes] = mapped_column(deferred=True)

    # A second opinion is a case of its own with the same scan, so that neither sees the other.
    second: Mapped[bool] = mapped_column(default=False)
    agreement: Mapped[dict[str, Any] | None]  # a second opinion's Dice with the first, by FDI code
    opened_by: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    found_tags: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # from its mask
    set_tags: Mapped[dict[str, Any] | None]  # by a dentist, on or off

    # Counts the changes to its mask; `writer` is the token of whoever made the last.
    version: Mapped[int] = mapped_column(default=0)
    writer: Mapped[str] = mapped_column(default="")
    owner: Mapped[str] = mapped_column(default="")  # who last drew on it or handed it in
    held_by: Mapped[str | None] = mapped_column(index=True)  # a token
    held_name: Mapped[str | None]
    held_until: Mapped[datetime | None]

    state: Mapped[State] = mapped_column(default=State.UNLABELLED)
    set_aside: Mapped[bool] = mapped_column(default=False)
    grade: Mapped[Grade | None]
    # Revision numbers: the one that the case shows, and the one that is its training label.
    shown: Mapped[int | None]
    accepted: Mapped[int | None]

    work_digest: Mapped[str | None]
    work_separated: Mapped[bool] = mapped_column(default=True)
    work_model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    work_origin: Mapped[str | None]
    # The dentist's effort since the last revision.
    seconds: Mapped[float] = mapped_column(default=0.0)
    edits: Mapped[int] = mapped_column(default=0)
    # Feedback and single teeth's grades that still wait for the case's grade.
    review: Mapped[dict[str, Any] | None]

    draft_digest: Mapped[str | None]
    draft_model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    doubt: Mapped[float | None]

    patient: Mapped[Patient] = relationship()
    revisions: Mapped[list["Revision"]] = relationship(order_by="Revision.number")

    def revision(self, number: int) -> "Revision":
        return self.revisions[number - 1]

    @property
    def last_graded(self) -> "Revision | None":
        return next((revision for revision in reversed(self.revisions) if revision.grade), None)


class Revision(Base):
    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("case_id", "number"),)

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    number: Mapped[int]
    action: Mapped[Action]
    author: Mapped[str]
    drawn_by: Mapped[str]  # empty for an untouched draft and for an imported mask
    created: Mapped[datetime] = mapped_column(default=now)
    digest: Mapped[str]
    separated: Mapped[bool]
    # The draft that this mask began as: its model, and its digest.
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    origin: Mapped[str | None]
    seconds: Mapped[float]
    edits: Mapped[int]
    grade: Mapped[Grade | None]
    feedback: Mapped[str] = mapped_column(default="")
    # A later reviewer was told of this rejection and accepted the outline all the same.
    overruled: Mapped[bool] = mapped_column(default=False)

    teeth: Mapped[list["ToothGrade"]] = relationship(order_by="ToothGrade.id")

    @property
    def hand(self) -> str:
        """Whose work it is. Whoever hands a draft in untouched answers for it too."""
        return {Action.SUBMITTED: self.author, Action.KEPT: ""}.get(self.action, self.drawn_by)


class ToothGrade(Base):
    __tablename__ = "tooth_grades"

    revision_id: Mapped[int] = mapped_column(ForeignKey("revisions.id"), index=True)
    code: Mapped[int | None]  # None for a tooth that the mask missed
    grade: Mapped[Grade]
    singly: Mapped[bool]
    feedback: Mapped[str] = mapped_column(default="")
    position: Mapped[list[int] | None]


class ModelVersion(Base):
    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("kind", "number"),)

    kind: Mapped[Kind]
    number: Mapped[int]
    created: Mapped[datetime] = mapped_column(default=now)
    digest: Mapped[str]
    # The model that it was measured against; None for one that was not trained here.
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    started_from_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    brought_from: Mapped[str] = mapped_column(default="")  # empty if it is shipped or retrained
    in_use: Mapped[bool] = mapped_column(default=False)
    simulated: Mapped[bool]  # it has never learned from a real scan
    met_erased: Mapped[bool] = mapped_column(default=False)  # it learned from an erased patient
    parent_dice: Mapped[float | None]
    dice: Mapped[float | None]
    verdict: Mapped[str] = mapped_column(default="")

    cases: Mapped[list["ModelCase"]] = relationship()


class ModelCase(Base):
    """A case that a model learned from or was checked on; unlabelled if it has no revision."""

    __tablename__ = "model_cases"

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), index=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    revision: Mapped[int | None]
    split: Mapped[Split]
