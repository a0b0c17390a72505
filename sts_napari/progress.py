"""How long work tells the window or the terminal where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Progress:
    text: str
    fraction: float
    # Training's loss at this moment, for the curve.
    loss: float | None = None


class Question(NamedTuple):
    """What has to be said of a scan before it can be read."""

    scan: str
    cause: str
    spacing: bool
    orientation: bool


@dataclass
class Outcome:
    """The end of a job. Each problem names a file or a case and its cause; a note is no failure."""

    summary: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


Report = Callable[[Progress], None]


def silent(_: Progress) -> None:
    """Report nowhere."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
