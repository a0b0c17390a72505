"""Teaching a model's two helpers, the numbering and the clicks, from a project's labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import fmean
from typing import TypeVar

import numpy as np
from torch import nn

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.kinds import Kind
from sts_napari.learning.click_lesson import ClickLesson, deepest_error, examples_of
from sts_napari.learning.clicks import Click, Clicker
from sts_napari.learning.device import best_device
from sts_napari.learning.model import Model
from sts_napari.learning.numbering import NUMBERS, NumberingNetwork, number_teeth, shipped_numbering
from sts_napari.learning.numbering_lesson import numbering_lesson
from sts_napari.learning.trainer import Trainer
from sts_napari.phantom import arches, dentitions
from sts_napari.progress import Outcome
from sts_napari.project.masks import revision_work
from sts_napari.project.project import Project, case_of
from sts_napari.project.promotion import Verdict
from sts_napari.project.schema import Case
from sts_napari.project.sources import geometry_of
from sts_napari.project.splits import LEAST_CHECK_CASES
from sts_napari.project.teaching import with_labels
from sts_napari.scans import Scan
from sts_napari.scoring.overlap import Overlap
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.outlines import Outline, Piece, outlines_of, surfaces_of

Net = TypeVar("Net", bound=nn.Module)
Dentition = tuple[dict[int, Outline], Array]

LEAST_GAIN = 0.005
NUMBERING_RATE, NUMBERING_BATCH = 2e-4, 12
NUMBERED = 0.8  # a mask teaches numbers if this share of its teeth has permanent teeth's codes
# How many cases are read for each second of learning, and how many teeth of each check case count.
CASES_A_SECOND = {Kind.PXI: 1.0, Kind.CBCT: 0.1}
CLICKED_TEETH = {Kind.PXI: 16, Kind.CBCT: 4}


@dataclass
class Tutor:
    """Each method returns the model with a new helper and its verdict, or None if the labels
    cannot both teach and check it."""

    project: Project
    training: list[Case]
    check: list[Case]
    outcome: Outcome
    tell: Callable[[str], None]

    def numbering(self, model: Model, seconds: float) -> tuple[Model, Verdict] | None:
        kind = model.recipe.kind
        most = LEAST_CHECK_CASES + round(5 * seconds * CASES_A_SECOND[kind])
        taught, asked = (
            [*islice(self._dentitions(cases), most)] for cases in (self.training, self.check)
        )
        if not taught or len(asked) < LEAST_CHECK_CASES:
            return None

        def draw(rng: np.random.Generator) -> tuple[list[Piece], Array]:
            teeth, shape = taught[rng.integers(len(taught))]
            if kind is Kind.PXI:
                return dentitions.vary(teeth, shape, rng)
            return arches.vary(teeth, [donor for donor, _ in taught], rng), shape

        old = model.numbering or shipped_numbering(kind)
        lesson = partial(numbering_lesson, draw, NUMBERING_BATCH)
        trainer = Trainer(old, lesson, NUMBERING_RATE, best_device(2))
        new = self._learned(trainer, seconds, "Learning your numbering").cpu()
        before, after = (tuple(_numbered_right(net, *one) for one in asked) for net in (old, new))
        return replace(model, numbering=new), Verdict(kind, before, after, LEAST_GAIN)

    def clicks(self, model: Model, seconds: float) -> tuple[Model, Verdict] | None:
        old, kind = model.click_model, model.recipe.kind
        recipe, most = (
            old.recipe,
            min(round(seconds * CASES_A_SECOND[kind]), 20) + LEAST_CHECK_CASES,
        )
        if len(asked := self._separated(self.check)[:most]) < LEAST_CHECK_CASES:
            return None
        examples = [
            example
            for _, scan, work in with_labels(
                self.project, self._separated(self.training)[:most], self.outcome
            )
            for example in examples_of(scan.array, scan.geometry.spacing, work.mask, recipe.grid)
        ]
        if not examples:
            return None
        lesson = ClickLesson(recipe.retraining, recipe.augment, examples)
        rate, device = recipe.retraining.learning_rate, best_device(kind.dims)
        trainer = Trainer(old.network, lesson, rate, device)
        new = Model(recipe, self._learned(trainer, seconds, "Learning what your clicks mean"))
        scores = [
            [_after_one_click(clicks, scan, work.mask) for clicks in (old, new)]
            for _, scan, work in with_labels(self.project, asked, self.outcome)
            if work.mask.any()
        ]
        if len(scores) < LEAST_CHECK_CASES:
            return None
        before, after = zip(*scores, strict=True)
        return replace(model, clicks=new), Verdict(kind, before, after, LEAST_GAIN)

    def _learned(self, trainer: Trainer[Net], seconds: float, doing: str) -> Net:
        for _ in trainer.run_seconds(seconds):
            self.tell(doing)
        return trainer.teacher

    def _separated(self, cases: list[Case]) -> list[Case]:
        """A binary label knows neither single teeth nor their numbers."""
        with self.project.reading() as db:
            return [c for c in cases if case_of(db, c.id).revision(c.accepted or 0).separated]

    def _dentitions(self, cases: list[Case]) -> Iterator[Dentition]:
        for case in self._separated(cases):
            with self.project.reading() as db:
                mask = revision_work(
                    self.project, case_of(db, case.id).revision(case.accepted or 0)
                ).mask
            found = (
                outlines_of(mask)
                if mask.ndim == 2
                else surfaces_of(mask, geometry_of(case).spacing)
            )
            teeth = {code: outline for code, outline in found.items() if code in NUMBERS}
            if len(teeth) >= max(NUMBERED * len(found), 4):
                yield teeth, np.array(mask.shape, float)


def _numbered_right(network: NumberingNetwork, teeth: dict[int, Outline], shape: Array) -> float:
    numbers = number_teeth(network, [*teeth.values()], shape.tolist())
    return fmean(number.code == code for number, code in zip(numbers, teeth, strict=True))


def _after_one_click(model: Model, scan: Scan, label: Mask) -> float:
    """The mean Dice of some teeth, each clicked into an empty mask."""
    clicker, empty = Clicker(model, scan.array, scan.geometry.spacing), np.zeros_like(label)
    codes, scores = teeth_in(label), []
    for code in codes[:: -(-len(codes) // CLICKED_TEETH[scan.kind])]:
        near = bounding_box(tooth := label == code)
        if click := deepest_error(empty[near] > 0, tooth[near]):
            pixel = tuple(at + side.start for at, side in zip(click[0], near, strict=True))
            box, found = clicker.predict(empty, 0, [Click(pixel, adds=True)])
            both = Overlap.of(found, tooth[box]).both
            scores.append(2 * both / (int(found.sum()) + int(tooth[near].sum())))
    return fmean(scores)
