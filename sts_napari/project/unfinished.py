"""What a cancelled or killed round of retraining leaves behind, so that the next can go on."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from sts_napari.files import atomic_write
from sts_napari.kinds import Kind
from sts_napari.project.project import Project


class Asked(NamedTuple):
    recipe: str  # a name or a file
    full: bool


USUAL = Asked("", False)


@dataclass
class Unfinished:
    setting: str  # the starting model and the recipe; a round with others starts afresh
    seed: int
    # Each case that has taught so far, with its revision; None if it taught without a label.
    taught: list[tuple[int, int | None]]
    progress: float = 0.0
    asked: Asked = USUAL

    def save(self, project: Project, kind: Kind) -> None:
        with atomic_write(_folder(project, kind) / "round.json") as file:
            file.write(json.dumps(asdict(self)).encode())


def unfinished(project: Project, kind: Kind) -> Unfinished | None:
    try:
        stored = Unfinished(**json.loads((_folder(project, kind) / "round.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    stored.taught = [(case, revision) for case, revision in stored.taught]
    stored.asked = Asked(*stored.asked)
    return stored


def checkpoint_file(project: Project, kind: Kind) -> Path:
    return _folder(project, kind) / "checkpoint"


def discard_round(project: Project, kind: Kind) -> None:
    shutil.rmtree(_folder(project, kind), ignore_errors=True)


def _folder(project: Project, kind: Kind) -> Path:
    return project.internal / f"unfinished-{kind}"
