"""Teaching the click model by simulating a dentist."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array, Mask, bounding_box, box_around
from sts_napari.learning.appearance import restyle, smooth_noise
from sts_napari.learning.clicks import click_planes
from sts_napari.learning.grid import resize_mask, to_working
from sts_napari.learning.patches import cut_patch
from sts_napari.learning.recipe import Augment, Grid, Schedule
from sts_napari.learning.samples import Sample, dentition_of
from sts_napari.learning.trainer import Step
from sts_napari.teeth.survey import Tooth, survey

GOES_ON = 0.55  # the chance that a tooth gets another click, on the model's own last answer


@dataclass(frozen=True)
class _Habits:
    """How outlines vary. A simulated CBCT's are exact; a panoramic's are each dentist's own."""

    smoothing: float
    levels: tuple[float, float]  # where on the smoothed edge the outline runs
    bare_crowns: float  # the chance that a metal crown is left out
    mistake: tuple[int, ...]  # the largest radii of a draft's mistake


HABITS = {
    2: _Habits(1.3, (0.45, 0.88), 0.3, (34, 16)),
    3: _Habits(0.5, (0.5, 0.5), 0, (24, 14, 14)),
}


@dataclass(frozen=True)
class Example:
    """One tooth of a scan on the working grid; the arrays are shared between a scan's teeth."""

    image: Array
    mask: Mask
    code: int
    tooth: Tooth


def examples_of(
    array: Array, spacing: Sequence[float], label: Mask, grid: Grid
) -> Iterator[Example]:
    box = dentition_of(array, spacing, label)
    image = to_working(array[box], spacing, grid).half().numpy()
    mask = resize_mask(label[box], image.shape)
    for code, tooth in survey(mask).items():
        if tooth.size > 2 * grid.smallest_core:
            yield Example(image, mask, code, tooth)


@dataclass
class _Exercise:
    image: Tensor
    truth: Array
    present: Array
    points: list[tuple[int, ...]] = field(default_factory=list)
    adds: list[bool] = field(default_factory=list)


def deepest_error(
    present: Array, truth: Array, rng: np.random.Generator | None = None
) -> tuple[tuple[int, ...], bool] | None:
    """Where a dentist would click, and whether that adds: the deepest point of the largest error.

    With `rng` the hand is less exact.
    """
    best, largest = None, 0.0
    for adds, error in ((True, truth & ~present), (False, present & ~truth)):
        box = bounding_box(error)
        if error[box].size:
            depth = ndimage.distance_transform_edt(np.pad(error[box], 1))[
                (slice(1, -1),) * error.ndim
            ]
            if depth.max() > largest:
                largest, best = depth.max(), (depth, box, adds)
    if best is None:
        return None
    depth, box, adds = best
    choices = np.argwhere(depth >= largest * (rng.choice([1, 0.8, 0.4]) if rng else 1))
    chosen = choices[rng.integers(len(choices)) if rng else len(choices) // 2]
    return tuple((chosen + [side.start for side in box]).tolist()), adds


class ClickLesson:
    """Each place in the batch stays with one tooth for a few clicks, so no pass is wasted."""

    def __init__(self, schedule: Schedule, augment: Augment, examples: Sequence[Example]) -> None:
        self._schedule, self._augment, self._examples = schedule, augment, examples
        self._going: list[_Exercise] = []

    def __call__(self, step: Step) -> Tensor:
        schedule, rng = self._schedule, step.rng
        batch = [old for old in self._going if rng.random() < GOES_ON and _click(old, rng)]
        while len(batch) < schedule.batch:
            if _click(new := self._begin(rng), rng):
                batch.append(new)
        planes = [
            torch.cat(
                [
                    one.image,
                    _plane(one.present),
                    click_planes(np.array(one.points), one.adds, schedule.patch),
                ]
            )
            for one in batch
        ]
        logits = step.student(torch.stack(planes).to(step.device))
        for one, answer in zip(batch, (logits.detach()[:, 0] > 0).cpu().numpy(), strict=True):
            one.present = answer
        self._going = batch
        truth = torch.stack([_plane(one.truth) for one in batch]).to(step.device)
        chance, axes = logits.sigmoid(), tuple(range(1, truth.ndim))
        dice = (2 * (chance * truth).sum(axes) + 1) / ((chance + truth).sum(axes) + 1)
        # Mistakes close to a click cost more, so that clicks are obeyed.
        near = torch.stack([plane[2:].sum(0, keepdim=True) for plane in planes]).to(step.device)
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, 1 + 3 * near)
        return 3 * entropy + (1 - dice).mean()

    def _begin(self, rng: np.random.Generator) -> _Exercise:
        example, patch = (
            self._examples[int(rng.integers(len(self._examples)))],
            self._schedule.patch,
        )
        box = box_around(example.tooth.centre, [max(patch)] * len(patch), example.mask.shape)
        mask = example.mask[box]
        beside = example.mask[
            tuple(slice(max(s.start - 3, 0), s.stop + 3) for s in example.tooth.box)
        ]
        neighbour = rng.choice([*np.setdiff1d(beside, [0, example.code]), example.code])
        planes = np.stack([mask == example.code, mask == neighbour, mask > 0]) * np.uint8(255)
        extent = np.array([side.stop - side.start for side in example.tooth.box])
        centre = (
            np.subtract(example.tooth.centre, [side.start for side in box])
            + rng.uniform(-0.35, 0.35, len(patch)) * extent
        )
        cut = cut_patch(
            Sample(example.image[box], planes, np.zeros(0)),
            centre,
            patch,
            self._augment,
            rng,
        )
        habits = HABITS[len(patch)]
        image, (tooth, other) = (
            cut[:1],
            (ndimage.gaussian_filter(plane.numpy(), habits.smoothing) for plane in cut[1:3]),
        )

        level = rng.uniform(*habits.levels)
        whole = truth = tooth > level
        if rng.random() < habits.bare_crowns and whole.any():
            grey = ndimage.uniform_filter(image[0].numpy(), 3)
            metal = ndimage.maximum_filter(grey > max(np.quantile(grey[whole], 0.3) + 0.45, 0.7), 3)
            truth = whole & ~metal if (whole & ~metal).sum() > 0.4 * whole.sum() else whole
        styled = restyle(image[None], self._augment.appearance, rng)[0]
        if rng.random() < 0.55:
            return _Exercise(styled, truth, np.zeros_like(truth))
        return _Exercise(styled, truth, _spoiled(tooth, other, level, rng))


def _spoiled(tooth: Array, neighbour: Array, level: float, rng: np.random.Generator) -> Array:
    """A draft of the tooth with one of the usual mistakes."""
    wobble = smooth_noise(1, tooth.shape, 16, rng)[0].numpy() * rng.uniform(0, 0.15)
    draft: Array = tooth > np.clip(level + wobble + rng.normal(0, 0.1), 0.1, 0.95)
    if not draft.any():
        return draft
    points = np.argwhere(draft)
    spot = points[rng.choice([0, -1, int(rng.integers(len(points)))])]
    radii = rng.uniform(4, HABITS[tooth.ndim].mistake)
    blob = (
        sum(
            ((axis - at) / radius) ** 2
            for axis, at, radius in zip(
                np.ogrid[tuple(map(slice, draft.shape))], spot, radii, strict=True
            )
        )
        + wobble
        < 1
    )
    mistake = rng.choice(["none", "short", "long", "merged"], p=[0.15, 0.4, 0.3, 0.15])
    if mistake == "merged":
        draft |= (tooth + neighbour > level) & (blob | (rng.random() < 0.6))
    elif mistake != "none":
        draft = draft | blob if mistake == "long" else draft & ~blob
    return draft


def _click(exercise: _Exercise, rng: np.random.Generator) -> bool:
    if (click := deepest_error(exercise.present, exercise.truth, rng)) is not None:
        exercise.points.append(click[0])
        exercise.adds.append(click[1])
    return click is not None


def _plane(mask: Array) -> Tensor:
    return torch.from_numpy(mask).float()[None]
