"""The one training loop."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.learning.appearance import restyle
from sts_napari.learning.device import autocast, best_device, place
from sts_napari.learning.model import Model
from sts_napari.learning.patches import Batch, draw_batch
from sts_napari.learning.recipe import Schedule
from sts_napari.learning.samples import Sample
from sts_napari.learning.strategies import Step, strategy_named

WARM_UP = 0.04
LONGEST_AVERAGE = 0.995


@dataclass(frozen=True)
class Tick:
    step: int
    progress: float
    loss: float


class Trainer:
    """Trains a copy of a model. The result is the running average of the weights."""

    def __init__(
        self,
        start: Model,
        schedule: Schedule,
        labelled: Sequence[Sample],
        unlabelled: Sequence[Sample] = (),
        seed: int = 0,
    ) -> None:
        self.recipe, self.schedule, self.seed = start.recipe, schedule, seed
        self.labelled, self.unlabelled = labelled, unlabelled
        self.strategy = strategy_named(schedule.strategy)
        self.device = best_device(start.recipe.kind.dims)
        self.student = place(copy.deepcopy(start.network), self.device).train()
        self.teacher = copy.deepcopy(self.student).eval()
        self.optimizer = torch.optim.AdamW(self.student.parameters(), weight_decay=0.02, fused=True)
        self.step = 0

    @property
    def model(self) -> Model:
        return Model(self.recipe, self.teacher)

    def run(self, seconds: float | None = None) -> Iterator[Tick]:
        """Train for `seconds`, or else for the schedule's steps, yielding after each step."""
        began = time.monotonic()
        progress = self.step / self.schedule.steps if seconds is None else 0.0
        while progress < 1:
            loss = self._train_step(progress)
            if seconds is None:
                progress = self.step / self.schedule.steps
            else:
                progress = (time.monotonic() - began) / max(seconds, 1e-9)
            yield Tick(self.step, min(progress, 1.0), loss)

    def save_checkpoint(self, path: Path) -> None:
        parts = {name: getattr(self, name).state_dict() for name in _CHECKPOINTED}
        with atomic_write(path) as file:
            torch.save({"step": self.step, **parts}, file)

    def load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, map_location=self.device, weights_only=True)
        for name in _CHECKPOINTED:
            getattr(self, name).load_state_dict(state[name])
        self.step = state["step"]

    def _train_step(self, progress: float) -> float:
        # Seeded by the step, so that a resumed run sees the patches it would have seen.
        rng = np.random.default_rng([self.seed, self.step])
        schedule, augment = self.schedule, self.recipe.augment

        def labelled() -> Batch:
            with torch.autocast("cpu", enabled=False):
                batch = draw_batch(self.labelled, schedule.batch, schedule.patch, augment, rng)
                image = restyle(batch.image, augment.appearance, rng)
            return replace(batch, image=image).to(self.device)

        def unlabelled() -> tuple[Tensor, Tensor]:
            count = schedule.unlabelled_batch
            with torch.autocast("cpu", enabled=False):
                plain = draw_batch(self.unlabelled, count, schedule.patch, augment, rng).image
                restyled = restyle(plain, augment.appearance, rng)
            return plain.to(self.device), restyled.to(self.device)

        rate = min(progress / WARM_UP + 0.05, 1) * (0.51 + 0.49 * math.cos(math.pi * progress))
        self.optimizer.param_groups[0]["lr"] = schedule.learning_rate * rate
        pool = unlabelled if self.unlabelled and schedule.unlabelled_batch else None
        with autocast(self.device):
            loss = self.strategy(Step(self.student, self.teacher, labelled, pool, progress))
        if not math.isfinite(loss.item()):
            raise UserError("Training went unstable and was stopped. Try a lower learning_rate.")
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.student.parameters(), 2.0)
        self.optimizer.step()
        self.step += 1
        self._average()
        return loss.item()

    @torch.no_grad()
    def _average(self) -> None:
        keep = min(self.step / (self.step + 9), LONGEST_AVERAGE)
        student = self.student.state_dict()
        for name, value in self.teacher.state_dict().items():
            if value.is_floating_point():
                value.lerp_(student[name], 1 - keep)


_CHECKPOINTED = ("student", "teacher", "optimizer")
