"""A method that takes part: its scores case by case, and pictures of its worst cases."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image

from sts_napari.scans import Scan
from sts_napari.scoring.folders import Evaluation
from sts_napari.scoring.overlays import comparison
from sts_napari.teeth.values import Label

WORST = 3


@dataclass
class Entry:
    scores: Evaluation = field(default_factory=Evaluation)
    worst: dict[str, Image.Image] = field(default_factory=dict)  # by case, the worst first

    def add(
        self,
        case: str,
        prediction: Label,
        truth: Label,
        spacing: tuple[float, ...],
        scan: Callable[[], Scan],
    ) -> None:
        """The scan is read only if it is to be shown."""
        self.scores.add(case, prediction, truth, spacing)
        worst = sorted([*self.worst, case], key=lambda c: self.scores.cases[c].sts_score)[:WORST]
        if case in worst:
            self.worst[case] = comparison(scan(), truth.mask, [prediction.mask])
        self.worst = {name: self.worst[name] for name in worst}
