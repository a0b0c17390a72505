"""Comparing two models on the check cases."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image

from sts_napari.arrays import Mask
from sts_napari.drafters import Drafter
from sts_napari.errors import UserError
from sts_napari.progress import Outcome
from sts_napari.project.masks import Work
from sts_napari.project.project import Project
from sts_napari.project.promotion import Verdict
from sts_napari.project.schema import Case
from sts_napari.project.splits import LEAST_CHECK_CASES
from sts_napari.project.store import Packed
from sts_napari.project.teaching import with_labels
from sts_napari.scans import Scan
from sts_napari.scoring.fair import fair_dice
from sts_napari.scoring.overlays import comparison

PICTURES = 6


@dataclass
class Examiner:
    project: Project
    outcome: Outcome
    tell: Callable[[str], None]
    before: dict[Case, float] = field(default_factory=dict)
    after: dict[Case, float] = field(default_factory=dict)
    pictures: dict[int, Image.Image] = field(default_factory=dict)
    _drafts: dict[Case, Packed] = field(default_factory=dict)

    def examine_old(self, model: Drafter, cases: list[Case], seconds: float) -> None:
        """On a random draw of as many cases as there is time for."""
        deadline, shuffled = time.monotonic() + seconds, random.sample(cases, len(cases))
        for case, scan, label in with_labels(self.project, shuffled, self.outcome):
            self.tell(f"Checking the model in use on case {len(self.before) + 1}")
            mask = model.draft(scan).mask
            self.before[case] = _score(mask, scan, label)
            if len(self._drafts) < PICTURES:
                self._drafts[case] = Packed.of(mask)
            if len(self.before) >= LEAST_CHECK_CASES and time.monotonic() > deadline:
                break
        self._require(self.before)

    def examine_new(self, model: Drafter) -> Verdict:
        for case, scan, label in with_labels(self.project, [*self.before], self.outcome):
            self.tell(f"Checking on case {len(self.after) + 1} of {len(self.before)}")
            mask = model.draft(scan).mask
            self.after[case] = _score(mask, scan, label)
            if old := self._drafts.get(case):
                self.pictures[case.id] = comparison(scan, label.mask, (old.unpack(), mask))
        self._require(self.after)
        return Verdict(
            model.kind, tuple(self.before[case] for case in self.after), tuple(self.after.values())
        )

    def _require(self, scores: dict[Case, float]) -> None:
        if len(scores) < LEAST_CHECK_CASES:
            raise UserError("\n".join(["Too few check cases can be read.", *self.outcome.problems]))


def _score(mask: Mask, scan: Scan, label: Work) -> float:
    draft = label.origin.unpack() if label.origin else None
    return fair_dice(mask, label.mask, draft, scan.geometry.spacing)
