"""Ways to teach a segmentation network from labelled and unlabelled scans. A recipe names one."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from sts_napari.errors import UserError
from sts_napari.learning.device import best_device
from sts_napari.learning.losses import seam_loss, segmentation_loss
from sts_napari.learning.material import Drawn, Material
from sts_napari.learning.mixing import cut_mixed
from sts_napari.learning.model import Model
from sts_napari.learning.network import CHANNELS, TOOTH, ResidualUNet
from sts_napari.learning.patches import Batch
from sts_napari.learning.recipe import Schedule
from sts_napari.learning.samples import Sample
from sts_napari.learning.trainer import Step, Trainer

Judge = Callable[[Tensor, Batch], Tensor]  # the loss of logits on labelled patches
Strategy = Callable[[Schedule, Judge, Step], Tensor]
RAMP = 0.2  # the share of a run over which the teacher gains its full say


def supervised(schedule: Schedule, judge: Judge, step: Step) -> Tensor:
    batch = step.drawn.labelled.to(step.device)
    return judge(step.student(batch.image), batch)


def mean_teacher(schedule: Schedule, judge: Judge, step: Step) -> Tensor:
    """What the teacher is sure of in a plain patch, the student must find in a changed one."""
    drawn: Drawn = step.drawn
    if drawn.unlabelled is None or step.progress < schedule.unlabelled_from:
        return supervised(schedule, judge, step)
    batch = drawn.labelled.to(step.device)
    weak, strong, pasted = (part.to(step.device) for part in drawn.unlabelled)
    with torch.no_grad():
        chance = step.teacher(weak).sigmoid()
    taught, sure = (
        cut_mixed(part, pasted).float() for part in (chance > 0.5, screened(chance, schedule))
    )
    # One pass for both, so that batch normalisation sees them as one population.
    logits = step.student(torch.cat([batch.image, strong]))
    on_labelled, on_unlabelled = logits.split([len(batch.image), len(strong)])
    agreement = segmentation_loss(on_unlabelled[:, :CHANNELS], taught, sure)
    # It teaches, but adds nothing to the figure: the user's curve would rise as it gains its say.
    agreement = agreement - agreement.detach()
    return judge(on_labelled, batch) + say_of_unlabelled(schedule, step) * agreement


def say_of_unlabelled(schedule: Schedule, step: Step) -> float:
    return schedule.unlabelled_weight * min(
        max(step.progress - schedule.unlabelled_from, 0) / RAMP, 1
    )


def screened(chance: Tensor, schedule: Schedule) -> Tensor:
    """The pixels whose pseudo-label may teach."""
    wrong, axes = torch.minimum(chance, 1 - chance), tuple(range(1, chance.ndim))
    missed, found = (part[:, TOOTH, None].sum(axes, True) for part in (wrong, chance > 0.5))
    # The last term passes a patch that is surely empty.
    expected_dice = 1 - missed / (2 * found + missed + 0.05 * chance[0, 0].numel())
    return (1 - wrong > schedule.sure) & (expected_dice >= schedule.screen)


def _labelled_loss(schedule: Schedule, logits: Tensor, batch: Batch) -> Tensor:
    loss = segmentation_loss(logits, batch.target, batch.known)
    if weight := schedule.seam_weight:
        return loss + weight * seam_loss(logits, batch.target, batch.known)
    return loss


STRATEGIES = {"supervised": supervised, "mean-teacher": mean_teacher}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise UserError(f"In a recipe, strategy must be one of {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]


def segmentation_trainer(
    start: Model,
    schedule: Schedule,
    labelled: Sequence[Sample],
    unlabelled: Sequence[Sample] = (),
    seed: int = 0,
) -> Trainer[ResidualUNet]:
    assert isinstance(start.network, ResidualUNet)
    material = Material(schedule, start.recipe.augment, labelled, unlabelled)
    lesson = partial(strategy_named(schedule.strategy), schedule, partial(_labelled_loss, schedule))
    device = best_device(start.recipe.kind.dims)
    trainer = Trainer(
        start.network, lesson, schedule.learning_rate, device, seed, draw=material.draw, shared=True
    )
    trainer.student.train(not schedule.frozen_norms)
    return trainer
