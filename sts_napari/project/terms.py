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


class State(StrEnum):
    UNLABELLED = "unlabelled"
    TO_GRADE = "to_grade"
    TOUCH_UP = "touch_up"
    ACCEPTED = "accepted"


class Split(StrEnum):
    TRAINING = "training"
    CHECK = "check"


class Action(StrEnum):
    """What made a revision."""

    IMPORTED = "imported"
    SUBMITTED = "submitted"
    GRADED = "graded"
