"""The one training loop, for every network."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.learning import ranks
from sts_napari.learning.device import Net, autocast, half_precision, place, with_sound_gradients
from sts_napari.learning.failures import in_plain_words
from sts_napari.learning.feeding import Draw, feed

WARM_UP = 0.04
LONGEST_AVERAGE = 0.995
ADAMW = partial(torch.optim.AdamW, weight_decay=0.02, fused=True)
CHECKPOINTED = ("student", "teacher", "optimizer")


@dataclass(frozen=True)
class Step:
    """What a lesson has to work with. Both networks run in the device's fastest precision."""

    student: Callable[..., Tensor]
    teacher: Callable[..., Tensor]  # the running average of the student
    device: torch.device
    rng: np.random.Generator
    progress: float  # 0..1 through the run
    drawn: Any = None  # the examples, if the trainer was told how to draw them


# Returns one step's loss, from one pass of the student.
Lesson = Callable[[Step], Tensor]


@dataclass(frozen=True)
class Tick:
    step: int
    progress: float
    loss: float


class Trainer(Generic[Net]):
    """Trains a copy of a network. The result, `teacher`, is the running average of its weights.

    With `shared`, each of torchrun's processes draws its own examples and all step together.
    """

    def __init__(
        self,
        network: Net,
        lesson: Lesson,
        learning_rate: float,
        device: torch.device,
        seed: int = 0,
        *,
        draw: Draw | None = None,
        shared: bool = False,
        optimizer: Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer] = ADAMW,
    ) -> None:
        self.lesson, self.draw, self.shared = lesson, draw, shared
        self.learning_rate, self.device, self.seed = learning_rate, device, seed
        self.teacher = place(copy.deepcopy(network), device).eval()
        self.student = with_sound_gradients(copy.deepcopy(self.teacher)).train()
        self.optimizer = optimizer(self.student.parameters())
        narrow = half_precision(device) is torch.float16  # small gradients would round to nothing
        self._scaler = torch.GradScaler(device.type, enabled=narrow)
        self.step, self.progress = 0, 0.0

    def run_steps(self, steps: int) -> Iterator[Tick]:
        return self._run(lambda: self.step / steps)

    def run_seconds(
        self, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> Iterator[Tick]:
        """`seconds` is for a whole run; a resumed one takes only its remaining share."""
        began, done, first = clock(), self.progress, self.step
        return self._run(lambda: done + (clock() - began) / seconds * (self.step > first))

    def state(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in CHECKPOINTED}
        return {"step": self.step, "progress": self.progress, **parts}

    def restore(self, state: dict[str, Any]) -> None:
        for name in CHECKPOINTED:
            getattr(self, name).load_state_dict(state[name])
        self.step, self.progress = state["step"], state["progress"]

    def save_checkpoint(self, path: Path) -> None:
        with atomic_write(path) as file:
            torch.save(self.state(), file)

    def load_checkpoint(self, path: Path) -> None:
        self.restore(torch.load(path, map_location=self.device, weights_only=True))

    def _run(self, progress: Callable[[], float]) -> Iterator[Tick]:
        with in_plain_words():
            student = ranks.in_step(self.student) if self.shared else self.student
            rank = ranks.rank() if self.shared else 0
            examples = feed(self.draw, self.seed, self.step, rank, self.device)
            self.progress = progress()
            while self.progress < 1:
                figures = torch.tensor([self._train_step(student, *next(examples)), progress()])
                # Clocks differ, and all processes must stop at the same step.
                loss, done = (ranks.mean(figures) if self.shared else figures).tolist()
                if not math.isfinite(loss):
                    raise UserError(
                        "Training went unstable and was stopped. Try a lower learning_rate."
                    )
                self.progress = min(done, 1.0)
                yield Tick(self.step, self.progress, loss)

    def _train_step(self, student: nn.Module, rng: np.random.Generator, drawn: Any) -> float:
        rise, fall = self.progress / WARM_UP + 0.05, math.cos(math.pi * self.progress)
        self.optimizer.param_groups[0]["lr"] = (
            self.learning_rate * min(rise, 1) * (0.51 + 0.49 * fall)
        )
        fast = [autocast(self.device)(network) for network in (student, self.teacher)]
        loss = self.lesson(Step(fast[0], fast[1], self.device, rng, self.progress, drawn))
        self.optimizer.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self.optimizer)
        # In half precision a gradient can overflow, which must not end a long run.
        if nn.utils.clip_grad_norm_(self.student.parameters(), 2.0).isfinite():
            self._scaler.step(self.optimizer)
        self._scaler.update()
        self.step += 1
        keep = min(self.step / (self.step + 9), LONGEST_AVERAGE)
        get_ema_multi_avg_fn(keep)(_floats(self.teacher), _floats(self.student), None)
        return loss.item()


def _floats(network: nn.Module) -> list[Tensor]:
    return [value for value in network.state_dict().values() if value.is_floating_point()]
