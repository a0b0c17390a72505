"""The one training loop, for every network."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

import numpy as np
import torch
from torch import Tensor, nn

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.learning.device import Net, autocast, place

WARM_UP = 0.04
LONGEST_AVERAGE = 0.995
CHECKPOINTED = ("student", "teacher", "optimizer")


@dataclass(frozen=True)
class Step:
    """What a lesson has to work with. Both networks run in the device's fastest precision."""

    student: Callable[..., Tensor]
    teacher: Callable[..., Tensor]  # the running average of the student
    device: torch.device
    rng: np.random.Generator
    progress: float  # 0..1 through the run


# Draws one step's examples and returns their loss.
Lesson = Callable[[Step], Tensor]


@dataclass(frozen=True)
class Tick:
    step: int
    progress: float
    loss: float


class Trainer(Generic[Net]):
    """Trains a copy of a network. The result, `teacher`, is the running average of its weights."""

    def __init__(
        self,
        network: Net,
        lesson: Lesson,
        learning_rate: float,
        device: torch.device,
        seed: int = 0,
    ) -> None:
        self.lesson, self.learning_rate, self.device, self.seed = (
            lesson,
            learning_rate,
            device,
            seed,
        )
        self.student = place(copy.deepcopy(network), device).train()
        self.teacher = copy.deepcopy(self.student).eval()
        self.optimizer = torch.optim.AdamW(self.student.parameters(), weight_decay=0.02, fused=True)
        self.step = 0

    def run_steps(self, steps: int) -> Iterator[Tick]:
        return self._run(lambda: self.step / steps)

    def run_seconds(self, seconds: float) -> Iterator[Tick]:
        began = time.monotonic()
        return self._run(lambda: (time.monotonic() - began) / seconds if self.step else 0.0)

    def save_checkpoint(self, path: Path) -> None:
        parts = {name: getattr(self, name).state_dict() for name in CHECKPOINTED}
        with atomic_write(path) as file:
            torch.save({"step": self.step, **parts}, file)

    def load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, map_location=self.device, weights_only=True)
        for name in CHECKPOINTED:
            getattr(self, name).load_state_dict(state[name])
        self.step = state["step"]

    def _run(self, progress: Callable[[], float]) -> Iterator[Tick]:
        while (done := progress()) < 1:
            loss = self._train_step(done)
            yield Tick(self.step, min(progress(), 1.0), loss)

    def _train_step(self, progress: float) -> float:
        rate = min(progress / WARM_UP + 0.05, 1) * (0.51 + 0.49 * math.cos(math.pi * progress))
        self.optimizer.param_groups[0]["lr"] = self.learning_rate * rate
        # Seeded by the step, so that a resumed run sees the examples it would have seen.
        rng = np.random.default_rng([self.seed, self.step])
        student, teacher = autocast(self.device)(self.student), autocast(self.device)(self.teacher)
        loss = self.lesson(Step(student, teacher, self.device, rng, progress))
        if not math.isfinite(loss.item()):
            raise UserError("Training went unstable and was stopped. Try a lower learning_rate.")
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.student.parameters(), 2.0)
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
