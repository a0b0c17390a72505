"""A method's loss: its terms, on each of a network's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from sts_napari.learning.losses import dice_loss
from sts_napari.learning.methods.extra import needing_extra
from sts_napari.learning.network import CHANNELS
from sts_napari.learning.patches import Batch

WEIGHTS = {"answer": 1, "twin": 1, "coarse": 0.5, "body": 0.5, "edge": 0.5, "deep": 0.3}
# A pixel is hard until it is answered this surely. The least share that counts is the paper's
# 100,000 pixels of 640x320.
HARD, LEAST_HARD = 0.9, 0.49


@dataclass(frozen=True)
class Criterion:
    roles: Sequence[str]
    losses: Sequence[str]
    foreground: float = 1.0

    def __call__(self, logits: Tensor, batch: Batch) -> Tensor:
        answers = [*zip(self.roles, logits.split(CHANNELS, 1), strict=True)]
        aims = {}
        if {"body", "noisy"} & {*self.roles}:
            edge = edge_of(batch.target)
            aims = {"edge": edge, "body": batch.target * (1 - edge)}
        if self.roles[1:2] == ("noisy",):  # labels are wrong at the edge, so they speak through it
            answers[0] = "answer", answers.pop(1)[1].where(aims["edge"] > 0.5, answers[0][1])
        terms = [
            WEIGHTS[role] * self._term(loss, answer, aims.get(role, batch.target), batch.known)
            for role, answer in answers
            for loss in self.losses
            if loss != "mutual"
        ]
        if "mutual" in self.losses:
            terms += [mutual_loss(answers[0][1], deep) for role, deep in answers if role == "deep"]
        return torch.stack(terms).sum()

    def _term(self, loss: str, logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
        if loss == "dice":
            return dice_loss(logits, target, known)
        if loss == "lovasz":
            return lovasz_loss(logits, target, known)
        if loss == "mse":
            return ((logits.sigmoid() - target).square() * known).mean()
        entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        if loss == "hard-pixels":
            right = (1 - (logits.detach().sigmoid() - target).abs()).where(known > 0, 1)
            least = right.flatten().kthvalue(max(round(LEAST_HARD * known.sum().item()), 1)).values
            known = known * (right <= least.clamp(min=HARD))
        weight = known * (1 + (self.foreground - 1) * target)
        return (entropy * weight).sum() / (known.sum() + 1)


def edge_of(target: Tensor) -> Tensor:
    """A pixel to either side of the outline."""
    widen = getattr(functional, f"max_pool{target.ndim - 2}d")
    edge: Tensor = widen(target, 3, 1, 1) + widen(-target, 3, 1, 1)
    return edge


def mutual_loss(one: Tensor, other: Tensor) -> Tensor:
    """At each pixel the surer of two branches teaches the other, the more so the surer it is."""
    first = one.abs() > other.abs()
    teacher, pupil = one.where(first, other).detach().sigmoid(), other.where(first, one)
    entropy = functional.binary_cross_entropy_with_logits(pupil, teacher, reduction="none")
    return 0.5 * (entropy * (2 * teacher - 1).abs()).mean()


def lovasz_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    with needing_extra():
        from segmentation_models_pytorch.losses import LovaszLoss
    # Every other pixel along each axis, since it sorts them all.
    some = (slice(None),) * 2 + (slice(None, None, 2),) * (logits.ndim - 2)
    truth = target.round().where(known > 0.5, -1)[some]
    loss: Tensor = LovaszLoss("binary", ignore_index=-1)(logits[some].flatten(), truth.flatten())
    return loss
