"""Taking a method through its stages. Each network's turn is a run of the one trainer."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sts_napari.files import atomic_write
from sts_napari.learning.device import best_device, place
from sts_napari.learning.failures import in_plain_words
from sts_napari.learning.methods.criterion import Criterion
from sts_napari.learning.methods.ensemble import Ensemble
from sts_napari.learning.methods.material import Halves, StageMaterial
from sts_napari.learning.methods.optimizers import new_optimizer
from sts_napari.learning.methods.plan import Stage
from sts_napari.learning.methods.stage_samples import StageSamples
from sts_napari.learning.methods.strategies import Pair, new_strategy
from sts_napari.learning.recipe import Augment, Schedule
from sts_napari.learning.samples import Sample
from sts_napari.learning.trainer import Step, Tick, Trainer

LABELLING_SHARE = 0.3  # of a stage's time at most; the scans that are not reached teach nothing


@dataclass(frozen=True)
class Turn:
    stage: Stage
    copies: list[tuple[str, int]]  # one, or a pair
    share: float  # of the whole run


class Course:
    """Stands in for a `Trainer`. The result is `teacher`, the whole ensemble."""

    def __init__(
        self,
        start: Ensemble,
        schedule: Schedule,
        augment: Augment,
        labelled: Sequence[Sample],
        unlabelled: Sequence[Sample],
        seed: int = 0,
    ) -> None:
        self.device = best_device(len(schedule.patch))
        self.teacher, self.method = place(copy.deepcopy(start), self.device), start.method
        self.schedule, self.augment, self.seed = schedule, augment, seed
        self.samples = StageSamples(self.teacher, labelled, unlabelled)
        self.turns, self.turn, self.step = [*_turns(start)], 0, 0
        self._trainer: Trainer[nn.Module] | None = None
        self._resumed: dict[str, Any] | None = None

    def run_steps(self, steps: int) -> Iterator[Tick]:
        """So many steps in each turn."""
        return self._run(lambda trainer: trainer.run_steps(steps), lambda: lambda: False)

    def run_seconds(
        self, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> Iterator[Tick]:
        """`seconds` is for a whole run; a resumed one takes only its remaining share."""
        end = clock() + seconds * (1 - self._progress())

        def seconds_for(turns: Iterable[Turn]) -> float:
            rate = max(end - clock(), 1e-3) / max(1 - self._progress(), 1e-6)
            return rate * sum(turn.share for turn in turns)

        def labelling_timer() -> Callable[[], bool]:
            stage = self.turns[self.turn].stage
            time_left = seconds_for(t for t in self.turns[self.turn :] if t.stage is stage)
            stop = clock() + LABELLING_SHARE * time_left
            return lambda: clock() > stop

        def run(trainer: Trainer[nn.Module]) -> Iterator[Tick]:
            return trainer.run_seconds(seconds_for([self.turns[self.turn]]), clock)

        return self._run(run, labelling_timer)

    def save_checkpoint(self, path: Path) -> None:
        within = self._trainer.state() if self._trainer else self._resumed
        state = {"turn": self.turn, "within": within, "networks": self.teacher.state_dict()}
        with atomic_write(path) as file:
            torch.save(state, file)

    def load_checkpoint(self, path: Path) -> None:
        """Pseudo-labels are not kept, but made again."""
        state = torch.load(path, map_location=self.device, weights_only=True)
        self.teacher.load_state_dict(state["networks"])
        self.turn, self._resumed = state["turn"], state["within"]

    def _progress(self) -> float:
        if self.turn == len(self.turns):
            return 1.0
        within = (
            self._trainer.progress if self._trainer else (self._resumed or {}).get("progress", 0)
        )
        return sum(t.share for t in self.turns[: self.turn]) + within * self.turns[self.turn].share

    def _run(
        self,
        run: Callable[[Trainer[nn.Module]], Iterator[Tick]],
        timer: Callable[[], Callable[[], bool]],
    ) -> Iterator[Tick]:
        prepared = None
        with in_plain_words():
            while self.turn < len(self.turns):
                turn = self.turns[self.turn]
                if turn.stage is not prepared:
                    prepared = turn.stage
                    samples = self.samples.of(turn.stage, [self.seed, self.turn], timer())
                self._trainer = trainer = self._new_trainer(turn, *samples)
                for tick in run(trainer):
                    self._keep_checkpoints(turn, trainer)
                    self.step += 1
                    if tick.progress == 1:  # before the tick, at which the caller may save
                        self._finish(turn, trainer)
                    yield Tick(self.step, self._progress(), tick.loss)

    def _new_trainer(
        self, turn: Turn, labelled: list[Sample], pseudo: list[Sample]
    ) -> Trainer[nn.Module]:
        stage, method, (name, fold) = turn.stage, self.method, turn.copies[0]
        earlier = [one for before in self.turns[: self.turn] for one in before.copies]
        for one in turn.copies:
            if (source := method.networks[one[0]].starts_as) and one not in earlier:
                weights = self.teacher.member(source, one[1]).state_dict()
                self.teacher.member(*one).load_state_dict(weights)
        members = [self.teacher.member(*one) for one in turn.copies]
        pool = () if stage.strategy in ("supervised", "co-training") else self.samples.unlabelled

        def material(taught: Sequence[Sample], guessed: Sequence[Sample]) -> StageMaterial:
            views = 2 if stage.strategy == "unimatch" else 1
            return StageMaterial(self.schedule, self.augment, taught, pool, method, guessed, views)

        if len(members) == 2:
            halves = (material(labelled[i::2] or labelled, pseudo[i::2] or pseudo) for i in (0, 1))
            network, draw = Pair(*members), Halves(*halves).draw
        else:
            folds = method.networks[name].folds
            others = [one for index, one in enumerate(labelled) if index % folds != fold]
            network, draw = members[0], material(others or labelled, pseudo).draw  # type: ignore[assignment]
        judge = Criterion(members[0].roles, stage.losses or method.losses, method.foreground)
        lesson = partial(new_strategy(stage.strategy), self.schedule, judge)

        def guided_lesson(step: Step) -> Tensor:
            def guided(run: Callable[..., Tensor]) -> Callable[..., Tensor]:
                return lambda images, *more: run(self.teacher.guided(name, images), *more)

            return lesson(replace(step, student=guided(step.student), teacher=guided(step.teacher)))

        trainer = Trainer[nn.Module](
            network, guided_lesson, self.schedule.learning_rate, self.device,
            self.seed * 1000 + self.turn, draw=draw, shared=True,
            optimizer=partial(new_optimizer, method.optimizer, method.weight_decay),
        )  # fmt: skip
        if self._resumed:
            trainer.restore(self._resumed)
        self._resumed = None
        return trainer

    def _keep_checkpoints(self, turn: Turn, trainer: Trainer[nn.Module]) -> None:
        """Each follows the network until its share of the turn is over."""
        names = turn.stage.checkpoints
        for index, name in enumerate(names, 1):
            if trainer.step == 1 or trainer.progress <= index / (len(names) + 1):
                self.teacher.member(name).load_state_dict(trainer.student.state_dict())

    def _finish(self, turn: Turn, trainer: Trainer[nn.Module]) -> None:
        result = trainer.teacher if turn.stage.averaged else trainer.student
        networks = [result.one, result.other] if isinstance(result, Pair) else [result]
        for one, network in zip(turn.copies, networks, strict=True):
            self.teacher.member(*one).load_state_dict(network.state_dict())
        self.turn, self._trainer = self.turn + 1, None


def _turns(ensemble: Ensemble) -> Iterator[Turn]:
    stages = ensemble.method.stages.values()
    for stage in stages:
        copies = ensemble.method.copies(stage.networks)
        groups = [copies] if stage.strategy == "co-training" else [[one] for one in copies]
        share = stage.share / sum(other.share for other in stages) / len(groups)
        yield from (Turn(stage, group, share) for group in groups)
