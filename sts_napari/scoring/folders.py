"""Scoring a folder of predictions against a folder of true masks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from sts_napari.errors import UnreadableError, UserError
from sts_napari.scans import Scan, read_mask
from sts_napari.scans.names import case_key, kind_of, name_of
from sts_napari.scans.walking import image_files
from sts_napari.scoring.scores import Scores, score
from sts_napari.scoring.teeth import ToothScores, score_teeth
from sts_napari.teeth.values import Label, interpret

TOOTH_FIGURES = {
    "tooth_dice": "dice",
    "tooth_iou": "iou",
    "tooth_surface_dice": "surface_dice",
    "identification": "identification",
}


@dataclass
class Evaluation:
    cases: dict[str, Scores] = field(default_factory=dict)
    numbered: dict[str, ToothScores] = field(default_factory=dict)  # where the truth has FDI codes
    problems: list[str] = field(default_factory=list)

    def add(self, name: str, prediction: Label, truth: Label, spacing: tuple[float, ...]) -> None:
        self.cases[name] = score(prediction.mask, truth.mask, spacing)
        if truth.separated and (teeth := score_teeth(prediction.mask, truth.mask)).teeth:
            self.numbered[name] = teeth

    def figures(self, name: str) -> dict[str, float]:
        teeth = self.numbered.get(name)
        by_tooth = {key: getattr(teeth, own) for key, own in TOOTH_FIGURES.items()} if teeth else {}
        return asdict(self.cases[name]) | by_tooth

    @property
    def mean(self) -> dict[str, float]:
        """Each figure over the cases that have it."""
        values = defaultdict(list)
        for name in self.cases:
            for key, value in self.figures(name).items():
                values[key].append(value)
        return {key: fmean(found) for key, found in values.items()}

    def as_json(self) -> dict[str, object]:
        teeth = {name: {"teeth": asdict(of)["teeth"]} for name, of in self.numbered.items()}
        cases = [{"name": name, **self.figures(name), **teeth.get(name, {})} for name in self.cases]
        return {"mean": self.mean, "cases": cases, "problems": self.problems}


@dataclass(frozen=True)
class Truth:
    name: str
    path: Path
    inner: Path  # its folder within the folder of truths
    stored: Scan
    label: Label


def truths_in(folder: Path, problems: list[str]) -> Iterator[Truth]:
    if not (files := image_files(folder)):
        raise UserError(f"{folder} holds no masks.")
    taken = set()
    for path in files:
        try:
            stored = read_mask(path)
            label = interpret(stored.array, stored.geometry.spacing)
        except UnreadableError as error:
            problems.append(f"{path}: {error}")
            continue
        inner = path.relative_to(folder)
        name = (inner.parent / name_of(path)).as_posix()
        taken.add(name := inner.as_posix() if name in taken else name)
        yield Truth(name, path, inner.parent, stored, label)


class Namesakes:
    """A folder's files, to be found by the true mask that each belongs to."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, defaultdict(list)
        for path in image_files(folder):
            self._files[kind_of(path), case_key(name_of(path))].append(path)

    def of(self, truth: Truth) -> list[Path]:
        matches = self._files[kind_of(truth.path), case_key(name_of(truth.path))]
        return [path for path in matches if path.parent == self._folder / truth.inner] or matches

    def prediction(self, truth: Truth, problems: list[str]) -> Label:
        """One that is missing or unusable counts as empty."""
        matches, geometry = self.of(truth), truth.stored.geometry
        try:
            if len(matches) != 1:
                raise UnreadableError(f"{len(matches) or 'no'} predictions have its name")
            return interpret(read_mask(matches[0], geometry).array, geometry.spacing)
        except UnreadableError as error:
            named = matches[0] if len(matches) == 1 else truth.path
            problems.append(f"{named}: {error}; scored as an empty prediction")
            return Label(np.zeros_like(truth.label.mask), separated=False)


def evaluate_folders(predictions: Path, truths: Path) -> Evaluation:
    """Score every true mask."""
    result, offered = Evaluation(), Namesakes(predictions)
    for truth in truths_in(truths, result.problems):
        prediction = offered.prediction(truth, result.problems)
        result.add(truth.name, prediction, truth.label, truth.stored.geometry.spacing)
    return result
