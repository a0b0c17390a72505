"""The scans that a strategy learns from, and one step's patches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sts_napari.learning.appearance import restyle
from sts_napari.learning.mixing import cut_mixed, pieces, with_spectrum
from sts_napari.learning.patches import Batch, draw_batch
from sts_napari.learning.recipe import Augment, Schedule
from sts_napari.learning.samples import Sample


class Unlabelled(NamedTuple):
    weak: Tensor  # the patches as they are
    strong: Tensor  # the same, restyled
    pasted: Tensor  # where each strong patch shows the one before it instead


class Drawn(NamedTuple):
    labelled: Batch
    unlabelled: Unlabelled | None


@dataclass(frozen=True)
class Material:
    schedule: Schedule
    augment: Augment
    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample]

    def draw(self, rng: np.random.Generator) -> Drawn:
        schedule, batch, unlabelled = self.schedule, self._labelled(rng), None
        image = batch.image
        if self.unlabelled and (count := schedule.unlabelled_batch):
            weak = draw_batch(self.unlabelled, count, schedule.patch, self.augment, rng).image
            unlabelled = self._changed(weak, image, rng)
            image = with_spectrum(image, weak, schedule.fourier, rng)
        image = restyle(image, self.augment.appearance * schedule.restyle_labelled, rng)
        return Drawn(batch._replace(image=image), unlabelled)

    def _labelled(self, rng: np.random.Generator) -> Batch:
        return draw_batch(
            self.labelled, self.schedule.batch, self.schedule.patch, self.augment, rng
        )

    def _changed(self, weak: Tensor, donors: Tensor, rng: np.random.Generator) -> Unlabelled:
        mixed = with_spectrum(weak, donors, self.schedule.fourier, rng)
        strong = restyle(mixed, self.augment.appearance, rng)
        pasted = pieces(len(weak), self.schedule.patch, self.schedule.cutmix, rng)
        return Unlabelled(weak, cut_mixed(strong, pasted), pasted)
