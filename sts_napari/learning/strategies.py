"""Ways to teach a segmentation network from labelled and unlabelled scans. A recipe names one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from sts_napari.errors import UserError
from sts_napari.learning.appearance import restyle
from sts_napari.learning.device import best_device
from sts_napari.learning.losses import seam_loss, segmentation_loss
from sts_napari.learning.model import Model
from sts_napari.learning.network import ResidualUNet
from sts_napari.learning.patches import Batch, draw_batch
from sts_napari.learning.recipe import Augment, Schedule
from sts_napari.learning.samples import Sample
from sts_napari.learning.trainer import Step, Trainer

SURE = 0.9  # a teacher's pixel teaches only when it is at least this sure, either way
UNLABELLED_WEIGHT = 0.5


@dataclass(frozen=True)
class Material:
    """The scans that a strategy draws its patches from."""

    schedule: Schedule
    augment: Augment
    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample]

    def labelled_batch(self, step: Step) -> Batch:
        batch = draw_batch(
            self.labelled, self.schedule.batch, self.schedule.patch, self.augment, step.rng
        )
        return replace(batch, image=restyle(batch.image, self.augment.appearance, step.rng)).to(
            step.device
        )

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        loss = segmentation_loss(logits, batch.target, batch.known)
        if weight := self.schedule.seam_weight:
            return loss + weight * seam_loss(logits, batch.target, batch.known)
        return loss

    def unlabelled_batch(self, step: Step) -> tuple[Tensor, Tensor]:
        """The same patches as they are, and restyled."""
        count, patch = self.schedule.unlabelled_batch, self.schedule.patch
        plain = draw_batch(self.unlabelled, count, patch, self.augment, step.rng).image
        return plain.to(step.device), restyle(plain, self.augment.appearance, step.rng).to(
            step.device
        )


def supervised(material: Material, step: Step) -> Tensor:
    batch = material.labelled_batch(step)
    return material.loss(step.student(batch.image), batch)


def mean_teacher(material: Material, step: Step) -> Tensor:
    """What the teacher is sure of in a plain patch, the student must find in a restyled one."""
    if not (material.unlabelled and material.schedule.unlabelled_batch):
        return supervised(material, step)
    batch = material.labelled_batch(step)
    plain, restyled = material.unlabelled_batch(step)
    with torch.no_grad():
        taught = step.teacher(plain).sigmoid()
    sure = (torch.maximum(taught, 1 - taught) > SURE).float()
    # One pass for both, so that batch normalisation sees them as one population.
    logits = step.student(torch.cat([batch.image, restyled]))
    on_labelled, on_unlabelled = logits.split([len(batch.image), len(restyled)])
    agreement = segmentation_loss(on_unlabelled, (taught > 0.5).float(), sure)
    weight = UNLABELLED_WEIGHT * min(step.progress / 0.3, 1)  # an early teacher knows little
    return material.loss(on_labelled, batch) + weight * agreement


STRATEGIES = {"supervised": supervised, "mean-teacher": mean_teacher}


def strategy_named(name: str) -> Callable[[Material, Step], Tensor]:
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
    material = Material(schedule, start.recipe.augment, labelled, unlabelled)
    lesson = partial(strategy_named(schedule.strategy), material)
    return Trainer(
        start.network, lesson, schedule.learning_rate, best_device(start.recipe.kind.dims), seed
    )
