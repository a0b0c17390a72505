"""One step's patches for a method, with its own augmentations and its pseudo-labelled scans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from sts_napari.learning.appearance import restyle
from sts_napari.learning.material import Drawn, Material, Unlabelled
from sts_napari.learning.methods.plan import Method
from sts_napari.learning.methods.single_teeth import with_changed_teeth
from sts_napari.learning.mixing import pieces
from sts_napari.learning.patches import Batch, draw_batch
from sts_napari.learning.samples import Sample


@dataclass(frozen=True)
class StageMaterial(Material):
    method: Method
    pseudo: Sequence[Sample] = ()
    views: int = 1  # strongly changed ones, of each unlabelled patch

    def draw(self, rng: np.random.Generator) -> Drawn:
        drawn = super().draw(rng)
        if drawn.unlabelled and self.views > 1:
            weak, labelled = drawn.unlabelled.weak, drawn.labelled.image
            more = [self._changed(weak, labelled, rng) for _ in range(self.views - 1)]
            _, strong, pasted = map(torch.cat, zip(drawn.unlabelled, *more, strict=True))
            drawn = drawn._replace(unlabelled=Unlabelled(weak, strong, pasted))
        if self.pseudo:
            drawn = drawn._replace(labelled=joined(drawn.labelled, self._pseudo_batch(rng)))
        return drawn

    def _labelled(self, rng: np.random.Generator) -> Batch:
        batch = with_mosaics(super()._labelled(rng), self.method.mosaic, rng)
        return with_changed_teeth(batch, self.method.single_teeth, rng)

    def _pseudo_batch(self, rng: np.random.Generator) -> Batch:
        schedule, count = self.schedule, max(self.schedule.unlabelled_batch, 1)
        batch = draw_batch(self.pseudo, count, schedule.patch, self.augment, rng)
        batch = batch._replace(image=restyle(batch.image, self.augment.appearance, rng))
        pasted = pieces(count, schedule.patch, schedule.cutmix, rng)
        blend = rng.beta(0.4, 0.4, count) * (rng.random(count) < self.method.mixup)
        for other in (pasted.float(), torch.tensor(blend).float().view(-1, *[1] * pasted[0].ndim)):
            batch = Batch(*(part.lerp(part.roll(1, 0), other) for part in batch))
        return batch


@dataclass(frozen=True)
class Halves:
    """For co-training: the first half of each batch is from some scans, the second from others."""

    one: Material
    other: Material

    def draw(self, rng: np.random.Generator) -> Drawn:
        return Drawn(joined(self.one.draw(rng).labelled, self.other.draw(rng).labelled), None)


def joined(*batches: Batch) -> Batch:
    return Batch(*map(torch.cat, zip(*batches, strict=True)))


def with_mosaics(batch: Batch, chance: float, rng: np.random.Generator) -> Batch:
    """Some patches get three of their four corners from the patches after them."""
    mixed, count = Batch(*(part.clone() for part in batch)), len(batch.image)
    for row in np.flatnonzero(rng.random(count) < chance):
        down, across = (round(side * rng.uniform(0.3, 0.7)) for side in batch.image.shape[-2:])
        corners = np.s_[:down, across:], np.s_[down:, :across], np.s_[down:, across:]
        for step, corner in enumerate(corners, 1):
            for new, old in zip(mixed, batch, strict=True):
                new[row][..., *corner] = old[(row + step) % count][..., *corner]
    return mixed
