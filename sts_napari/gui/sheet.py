"""The open case as the dentist has it now."""

import math
from dataclasses import dataclass, field

from sts_napari.project.masks import Past, Work
from sts_napari.project.opening import Record
from sts_napari.project.review import Remark, Review
from sts_napari.project.store import Packed
from sts_napari.project.terms import Action, Grade, State
from sts_napari.scans import Scan
from sts_napari.teeth.doubts import doubtful_teeth
from sts_napari.teeth.survey import Survey


@dataclass
class Sheet:
    record: Record
    scan: Scan
    work: Work | None  # None until the draft is there; its mask is the array that napari edits
    review: Review
    teeth: Survey = field(default_factory=dict)
    looked_at: set[object] = field(default_factory=set)  # the flags that Next flagged has shown
    undraftable: str = ""
    redrafted_at: float = -math.inf  # when a new draft took the place of the one on screen
    previewed: int | None = None  # the revision on screen in place of the work

    @property
    def id(self) -> int:
        return self.record.case.id

    @property
    def untouched(self) -> bool:
        """Whether the screen shows just the model's draft, with nothing drawn or said."""
        case, draft = self.record.case, self.record.draft
        if self.work is None:
            return True
        if case.shown or case.work_digest or self.previewed or self.review != Review():
            return False
        return (
            Packed.of(self.work.mask).digest == draft.packed.digest
            if draft
            else not self.work.mask.any()
        )

    @property
    def verdict(self) -> Past | None:
        """The grading that sent the case back, as long as it has not been answered."""
        case = self.record.case
        last = [past for past in self.record.history if past.action is not Action.KEPT][-1:]
        return last[0] if last and last[0].grade and case.state is not State.ACCEPTED else None

    @property
    def to_correct(self) -> list[Remark]:
        """The reviewer's remarks, worst first."""
        review = self.verdict.review if self.verdict else Review()
        if self.work is not None:
            review = review.following(self.work.mask)
        remarks = (r for r in review.remarks if r.grade is not Grade.EXCELLENT or r.feedback)
        return sorted(remarks, key=lambda remark: -remark.grade.rank)

    @property
    def changed_teeth(self) -> list[int]:
        """For a reviewer."""
        changes = self.record.changes
        return [code for code in changes.teeth if code in self.teeth] if changes else []

    @property
    def doubtful(self) -> dict[int, str]:
        """What the model doubts, most first, of the teeth that nobody has changed or graded."""
        if self.record.draft is None or self.record.case.state is State.ACCEPTED:
            return {}
        return {
            code: why
            for code, why in doubtful_teeth(self.record.draft.extras).items()
            if code in self.teeth and self.teeth[code] == self.record.drafted_teeth.get(code)
            if self.review.remark_on(code) is None
        }
