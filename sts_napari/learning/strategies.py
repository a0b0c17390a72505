"""Ways to turn one step's patches into a loss. A recipe names one."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sts_napari.errors import UserError
from sts_napari.learning.losses import segmentation_loss
from sts_napari.learning.patches import Batch

SURE = 0.9  # a teacher's pixel teaches only when it is at least this sure, either way
UNLABELLED_WEIGHT = 0.5


@dataclass(frozen=True)
class Step:
    """The parts of one training step, on the training device."""

    student: nn.Module
    teacher: nn.Module  # the running average of the student
    labelled: Callable[[], Batch]  # restyled patches with their targets
    unlabelled: Callable[[], tuple[Tensor, Tensor]] | None  # patches as they are, and restyled
    progress: float  # 0..1 through the run


def supervised(step: Step) -> Tensor:
    batch = step.labelled()
    return segmentation_loss(step.student(batch.image), batch.target, batch.known)


def mean_teacher(step: Step) -> Tensor:
    """What the teacher is sure of in a plain patch, the student must find in a restyled one."""
    if step.unlabelled is None:
        return supervised(step)
    batch = step.labelled()
    plain, restyled = step.unlabelled()
    with torch.no_grad():
        taught = step.teacher(plain).sigmoid()
    sure = (torch.maximum(taught, 1 - taught) > SURE).float()
    # One pass for both, so that batch normalisation sees them as one population.
    logits = step.student(torch.cat([batch.image, restyled]))
    on_labelled, on_unlabelled = logits.split([len(batch.image), len(restyled)])
    agreement = segmentation_loss(on_unlabelled, (taught > 0.5).float(), sure)
    weight = UNLABELLED_WEIGHT * min(step.progress / 0.3, 1)  # an early teacher knows little
    return segmentation_loss(on_labelled, batch.target, batch.known) + weight * agreement


STRATEGIES = {"supervised": supervised, "mean-teacher": mean_teacher}


def strategy_named(name: str) -> Callable[[Step], Tensor]:
    if name not in STRATEGIES:
        raise UserError(f"In a recipe, strategy must be one of {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
