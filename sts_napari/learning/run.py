"""One training of the segmentation network, in a form that other processes can join."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sts_napari.learning import ranks
from sts_napari.learning.model import Model
from sts_napari.learning.network import ResidualUNet
from sts_napari.learning.recipe import Schedule
from sts_napari.learning.samples import Sample
from sts_napari.learning.strategies import segmentation_trainer
from sts_napari.learning.trainer import Tick

CHECKPOINT_SHARE, CHECKPOINT_SECONDS = 0.1, 30  # a kill loses no more than the smaller


@dataclass(frozen=True)
class Run:
    start: Model
    schedule: Schedule
    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample]
    seed: int
    seconds: float
    checkpoint: Path  # if it exists, the run goes on from it

    def lead(
        self, on_step: Callable[[Tick], None], on_checkpoint: Callable[[Tick], None]
    ) -> ResidualUNet:
        on_cpu = Model(self.start.recipe, copy.deepcopy(self.start.network).cpu())
        ranks.lead(replace(self, start=on_cpu)._learn)
        return self._learn(on_step, on_checkpoint)

    def _learn(
        self,
        on_step: Callable[[Tick], None] | None = None,
        on_checkpoint: Callable[[Tick], None] | None = None,
    ) -> ResidualUNet:
        trainer = segmentation_trainer(
            self.start, self.schedule, self.labelled, self.unlabelled, self.seed
        )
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
        return trainer.teacher
