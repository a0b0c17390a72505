"""The methods' ways of learning from unlabelled scans, beyond those that we use ourselves."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.learning.material import Drawn
from sts_napari.learning.mixing import cut_mixed
from sts_napari.learning.network import CHANNELS
from sts_napari.learning.recipe import Schedule
from sts_napari.learning.strategies import (
    Judge,
    Strategy,
    mean_teacher,
    say_of_unlabelled,
    supervised,
)
from sts_napari.learning.trainer import Step

SHARPENING = 10  # MC-Net's temperature is a tenth


@dataclass
class FreeMatch:
    """Thresholds that follow the network's confidence, and are lower for the rarer class."""

    momentum: float = 0.99
    confidence: Tensor | float = 0.5
    tooth_share: Tensor | float = 0.5

    def passed(self, chance: Tensor) -> Tensor:
        axes, sure = (0, *range(2, chance.ndim)), torch.maximum(chance, 1 - chance)
        self.confidence, self.tooth_share = (
            self.momentum * before + (1 - self.momentum) * now.mean(axes, keepdim=True)
            for before, now in ((self.confidence, sure), (self.tooth_share, chance))
        )
        share = torch.as_tensor(self.tooth_share)
        rarity = share.where(chance > 0.5, 1 - share) / torch.maximum(share, 1 - share)
        return sure >= self.confidence * rarity


class UniMatch:
    """A plain view teaches two strongly changed views, and itself with features dropped."""

    def __init__(self) -> None:
        self.thresholds = FreeMatch()

    def __call__(self, schedule: Schedule, judge: Judge, step: Step) -> Tensor:
        drawn: Drawn = step.drawn
        if drawn.unlabelled is None:
            return supervised(schedule, judge, step)
        batch = drawn.labelled.to(step.device)
        weak, strong, pasted = (part.to(step.device) for part in drawn.unlabelled)
        logits = step.student(torch.cat([batch.image, weak, strong, weak]), len(weak))
        plain, *views = logits[len(batch.image) :, :CHANNELS].split(len(weak))
        chance = plain.detach().sigmoid()
        taught, sure = (chance > 0.5).float(), self.thresholds.passed(chance).float()
        pastes = [*pasted.split(len(weak)), torch.zeros_like(pasted[:1])]
        agreement = logits.new_zeros(())
        for view, paste, share in zip(views, pastes, (0.25, 0.25, 0.5), strict=True):
            aim, weight = (cut_mixed(part, paste) for part in (taught, sure))
            agreement += share * functional.binary_cross_entropy_with_logits(view, aim, weight)
        on_labelled = judge(logits[: len(batch.image)], batch)
        return on_labelled + say_of_unlabelled(schedule, step) * agreement


class Pair(nn.Module):
    """In training each network gets its own half of the batch. Otherwise they answer together."""

    def __init__(self, one: nn.Module, other: nn.Module) -> None:
        super().__init__()
        self.one, self.other = one, other

    def forward(self, images: Tensor) -> Tensor:
        if not self.training:
            return torch.stack([self.one(images), self.other(images)]).mean(0)
        first, second = images.chunk(2)
        return torch.cat([self.one(first), self.other(second)])


def co_training(schedule: Schedule, judge: Judge, step: Step) -> Tensor:
    """The pair's joint answer takes a growing share from the labels, which may be wrong."""
    batch = step.drawn.labelled.to(step.device)
    with torch.no_grad():
        joint = step.teacher(batch.image).sigmoid()
    logits, share = step.student(batch.image), min(schedule.unlabelled_weight, 1) * step.progress
    own, agreed = judge(logits, batch), judge(logits, batch._replace(target=joint))
    return (1 - share) * own + share * agreed


def mutual_consistency(schedule: Schedule, judge: Judge, step: Step) -> Tensor:
    """Each decoder learns the other's sharpened answer, and the teacher's where it is sure."""
    drawn: Drawn = step.drawn
    if drawn.unlabelled is None:
        return supervised(schedule, judge, step)
    batch = drawn.labelled.to(step.device)
    weak, strong, pasted = (part.to(step.device) for part in drawn.unlabelled)
    with torch.no_grad():
        taught = step.teacher(weak).sigmoid()
    logits = step.student(torch.cat([batch.image, strong]))
    one, twin = logits[:, : 2 * CHANNELS].chunk(2, 1)
    mutual = sum(
        functional.mse_loss(pupil.sigmoid(), (SHARPENING * other.detach()).sigmoid())
        for pupil, other in ((one, twin), (twin, one))
    )
    chance = one[len(batch.image) :].sigmoid()
    apart = (chance - cut_mixed(taught, pasted)).square()
    agreement = mutual + (apart * (1 - entropy_of(chance.detach()))).mean()
    return judge(logits[: len(batch.image)], batch) + say_of_unlabelled(schedule, step) * agreement


def entropy_of(chance: Tensor) -> Tensor:
    """In bits: 1 where tooth and background are equally likely."""
    entropy: Tensor = (torch.special.entr(chance) + torch.special.entr(1 - chance)) / math.log(2)
    return entropy


def new_strategy(name: str) -> Strategy:
    strategies: dict[str, Strategy] = {
        "supervised": supervised,
        "mean-teacher": mean_teacher,
        "unimatch": UniMatch(),
        "co-training": co_training,
        "mutual-consistency": mutual_consistency,
    }
    return strategies[name]
