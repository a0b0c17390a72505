"""Scoring a folder of predictions against a folder of true masks."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import fmean

import numpy as np

from sts_napari.errors import UnreadableError, UserError
from sts_napari.scans import Scan, read_mask
from sts_napari.scans.names import case_key, kind_of, name_of
from sts_napari.scans.walking import image_files
from sts_napari.scoring.scores import Scores, score
from sts_napari.teeth.values import foreground


@dataclass
class Evaluation:
    cases: dict[str, Scores] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def mean(self) -> dict[str, float]:
        names = [figure.name for figure in fields(Scores)] if self.cases else []
        return {name: fmean(getattr(case, name) for case in self.cases.values()) for name in names}

    def as_json(self) -> dict[str, object]:
        cases = [{"name": name, **asdict(scores)} for name, scores in self.cases.items()]
        return {"mean": self.mean, "cases": cases, "problems": self.problems}


def evaluate_folders(predictions: Path, truths: Path) -> Evaluation:
    """Score every true mask. A prediction that is missing or unusable scores as an empty one."""
    offered: dict[object, list[Path]] = defaultdict(list)
    for path in image_files(predictions):
        offered[kind_of(path), case_key(name_of(path))].append(path)
    true_files = image_files(truths)
    if not true_files:
        raise UserError(f"{truths} holds no masks.")
    result = Evaluation()
    for path in true_files:
        try:
            truth = _read(path, None)
        except UnreadableError as error:
            result.problems.append(f"{path}: {error}")
            continue
        inner = path.relative_to(truths)
        matches = offered[kind_of(path), case_key(name_of(path))]
        if len(matches) > 1:
            matches = [m for m in matches if m.parent == predictions / inner.parent] or matches
        try:
            if len(matches) != 1:
                raise UnreadableError(f"{len(matches) or 'no'} predictions have its name")
            prediction = _read(matches[0], truth).array
        except UnreadableError as error:
            named = matches[0] if len(matches) == 1 else path
            result.problems.append(f"{named}: {error}; scored as an empty prediction")
            prediction = np.zeros_like(truth.array)
        name = (inner.parent / name_of(path)).as_posix()
        name = inner.as_posix() if name in result.cases else name
        result.cases[name] = score(prediction, truth.array, truth.geometry.spacing)
    return result


def _read(path: Path, like: Scan | None) -> Scan:
    stored = read_mask(path, like.geometry if like else None)
    return Scan(foreground(stored.array), stored.geometry)
