"""One training of the segmentation network, in a form that other processes can join."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sts_napari.learning import ranks
from sts_napari.learning.model import Model, new_model
from sts_napari.learning.network import ResidualUNet
from sts_napari.learning.recipe import Recipe, Schedule
from sts_napari.learning.samples import Sample, with_some_cores
from sts_napari.learning.strategies import segmentation_trainer, strategy_named
from sts_napari.learning.trainer import Tick, Trainer

if TYPE_CHECKING:
    from sts_napari.learning.methods.course import Course

CHECKPOINT_SHARE, CHECKPOINT_SECONDS = 0.1, 30  # a kill loses no more than the smaller


def starting_point(recipe: Recipe, before: Model | None) -> tuple[Model, Schedule]:
    """Go on from `before`, or start blank if the recipe has other networks."""
    if before is None or recipe.networks != before.recipe.networks:
        recipe = replace(recipe, grid=recipe.training.grid or recipe.grid)
        start, schedule = new_model(recipe, blank=True), recipe.training
    else:
        start, schedule = new_model(recipe), recipe.retraining
        start.network.load_state_dict(before.network.state_dict())
    strategy_named(schedule.strategy)  # a typing mistake should not cost the reading of every scan
    return start, schedule


def trainer_for(
    start: Model,
    schedule: Schedule,
    labelled: Sequence[Sample],
    unlabelled: Sequence[Sample] = (),
    seed: int = 0,
) -> "Trainer[ResidualUNet] | Course":
    labelled = with_some_cores(labelled) if start.blank else labelled
    if isinstance(start.network, ResidualUNet):
        return segmentation_trainer(start, schedule, labelled, unlabelled, seed)
    from sts_napari.learning.methods.course import Course

    return Course(start.network, schedule, start.recipe.augment, labelled, unlabelled, seed)


def restrained(start: Model, learned: Model, schedule: Schedule, labels: int) -> Model:
    """`learned`, drawn back in place towards `start`. A few labels teach their quirks as well."""
    before, back = start.network.state_dict(), schedule.restraint / (labels + schedule.restraint)
    for name, now in learned.network.state_dict().items():
        if back and now.is_floating_point():
            now.lerp_(before[name].to(now), back)
    return learned


def wants_pool(recipe: Recipe, schedule: Schedule) -> bool:
    if recipe.method:
        return any(s.labels or s.strategy != "supervised" for s in recipe.method.stages.values())
    return bool(schedule.unlabelled_batch)


@dataclass(frozen=True)
class Run:
    start: Model
    schedule: Schedule
    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample]
    seed: int
    seconds: float
    checkpoint: Path  # if it exists, the run goes on from it

    def lead(self, on_step: Callable[[Tick], None], on_checkpoint: Callable[[Tick], None]) -> Model:
        on_cpu = replace(self.start, network=copy.deepcopy(self.start.network).cpu())
        ranks.lead(replace(self, start=on_cpu)._learn)
        return self._learn(on_step, on_checkpoint)

    def _learn(
        self,
        on_step: Callable[[Tick], None] | None = None,
        on_checkpoint: Callable[[Tick], None] | None = None,
    ) -> Model:
        trainer = trainer_for(self.start, self.schedule, self.labelled, self.unlabelled, self.seed)
        if self.checkpoint.exists():
            trainer.load_checkpoint(self.checkpoint)
        saved, every = time.monotonic(), min(self.seconds * CHECKPOINT_SHARE, CHECKPOINT_SECONDS)
        for tick in trainer.run_seconds(self.seconds):
            if on_checkpoint and (time.monotonic() > saved + every or tick.progress == 1):
                trainer.save_checkpoint(self.checkpoint)
                on_checkpoint(tick)
                saved = time.monotonic()
            if on_step:
                on_step(tick)
        return restrained(
            self.start, Model(self.start.recipe, trainer.teacher), self.schedule, len(self.labelled)
        )
