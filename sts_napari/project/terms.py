"""The words of the workflow."""

from enum import StrEnum


class Grade(StrEnum):
    EXCELLENT = "excellent"
    GOOD = "good"
    FAIR = "fair"
    POOR = "poor"

    @property
    def rank(self) -> int:
        """Higher is worse."""
        return list(Grade).index(self)

    @property
    def rejects(self) -> bool:
        return self in (Grade.FAIR, Grade.POOR)


GRADE_COLOURS = {
    Grade.EXCELLENT: "#2e9e5b",
    Grade.GOOD: "#3a86d4",
    Grade.FAIR: "#d9822b",
    Grade.POOR: "#d64545",
}


class State(StrEnum):
    UNLABELLED = "unlabelled"
    TO_GRADE = "to_grade"
    TOUCH_UP = "touch_up"
    ACCEPTED = "accepted"
    GIVEN = "opinion_given"  # a second opinion is compared, and never graded


class Split(StrEnum):
    TRAINING = "training"
    CHECK = "check"


class Action(StrEnum):
    """What made a revision."""

    IMPORTED = "imported"
    SUBMITTED = "submitted"
    GRADED = "graded"
    KEPT = "kept aside"  # it was saved after somebody else had changed the case


class Role(StrEnum):
    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"


class Tag(StrEnum):
    CHILD = "child"
    APPLIANCE = "appliance"
    MISSING_TEETH = "missing teeth"
