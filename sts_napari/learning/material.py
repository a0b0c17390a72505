"""The scans that a strategy learns from, and one step's patches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sts_napari.learning.appearance import restyle
from sts_napari.learning.mixing import pieces, with_spectrum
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
        schedule, strength = self.schedule, self.augment.appearance
        batch = draw_batch(self.labelled, schedule.batch, schedule.patch, self.augment, rng)
        if not (self.unlabelled and (count := schedule.unlabelled_batch)):
            return Drawn(batch._replace(image=restyle(batch.image, strength, rng)), None)
        weak = draw_batch(self.unlabelled, count, schedule.patch, self.augment, rng).image
        image, strong = (
            restyle(with_spectrum(images, weak, schedule.fourier, rng), strength, rng)
            for images in (batch.image, weak)
        )
        pasted = pieces(count, schedule.patch, schedule.cutmix, rng)
        unlabelled = Unlabelled(weak, strong.roll(1, 0).where(pasted, strong), pasted)
        return Drawn(batch._replace(image=image), unlabelled)
