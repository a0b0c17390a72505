"""What a reviewer says about a mask."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from sts_napari.arrays import Mask
from sts_napari.project.terms import Grade
from sts_napari.teeth.notation import Notation


@dataclass(frozen=True)
class Remark:
    """One tooth graded singly. With no code it is a tooth that the mask missed, which is poor."""

    code: int | None
    grade: Grade
    feedback: str = ""
    position: tuple[int, ...] | None = None

    @classmethod
    def missed(cls, position: tuple[int, ...] | None, feedback: str = "") -> "Remark":
        return cls(None, Grade.POOR, feedback, position)

    def words(self, notation: Notation) -> str:
        verdict = (
            f"{notation.tooth(self.code)} is {self.grade}" if self.code else "a tooth is missed"
        )
        return f"{verdict} ({self.feedback})" if self.feedback else verdict


@dataclass(frozen=True)
class Review:
    feedback: str = ""
    remarks: tuple[Remark, ...] = ()

    def remark_on(self, code: int) -> Remark | None:
        return next((remark for remark in self.remarks if remark.code == code), None)

    def adding(self, new: Remark) -> "Review":
        """With one more remark, which replaces an earlier one on the same tooth."""
        kept = (old for old in self.remarks if new.code is None or old.code != new.code)
        return replace(self, remarks=(*kept, new))

    def without(self, gone: Remark) -> "Review":
        return replace(self, remarks=tuple(remark for remark in self.remarks if remark != gone))

    def following(self, mask: Mask) -> "Review":
        """The same remarks after teeth were renumbered: each stays with the tooth at its place."""
        moved = Review(self.feedback)
        # Where two graded teeth were merged, the worse grade is added last and stays.
        for remark in sorted(self.remarks, key=lambda remark: remark.grade.rank):
            there = int(mask[remark.position]) if remark.code and remark.position else 0
            moved = moved.adding(replace(remark, code=there) if there else remark)
        return moved

    def to_json(self) -> dict[str, Any] | None:
        return asdict(self) if self != Review() else None

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> "Review":
        if stored is None:
            return cls()
        remarks = (
            Remark(
                r["code"], Grade(r["grade"]), r["feedback"], r["position"] and tuple(r["position"])
            )
            for r in stored["remarks"]
        )
        return cls(stored["feedback"], tuple(remarks))
