"""The scans that each stage of a method learns from, with their true or guessed targets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sts_napari.learning import ranks
from sts_napari.learning.methods import targets
from sts_napari.learning.methods.ensemble import Ensemble
from sts_napari.learning.methods.plan import Labelling, Stage
from sts_napari.learning.methods.pseudo_labels import most_trusted, pseudo_label
from sts_napari.learning.samples import Sample

LEAST_LABELLED = 2


@dataclass
class StageSamples:
    teacher: Ensemble
    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample]
    pseudo: dict[int, Sample] = field(default_factory=dict)  # by the index of the unlabelled scan
    _files: int = 0

    def of(
        self, stage: Stage, seed: Sequence[int], late: Callable[[], bool]
    ) -> tuple[list[Sample], list[Sample]]:
        """The labelled and the pseudo-labelled scans, as this stage learns from them."""
        labelled = list(self.labelled[: math.ceil(stage.part * len(self.labelled))])
        if how := stage.labels:
            self._label_pool(how, np.random.default_rng(seed), late)
            if how.also_labelled:
                labelled = [one if late() else self._labelled_by(how, one)[0] for one in labelled]
        changes = [
            change
            for change, wanted in (
                (targets.cleaned, self.teacher.method.clean_labels),
                (targets.cropped, stage.cropped),
                (targets.of_jaws, stage.learns == "jaws"),
            )
            if wanted
        ]
        pseudo = [*self.pseudo.values()] if how else []
        for change in changes:
            labelled, pseudo = ([self._kept(change(s), s) for s in of] for of in (labelled, pseudo))
        return labelled, pseudo

    def _label_pool(
        self, how: Labelling, rng: np.random.Generator, late: Callable[[], bool]
    ) -> None:
        earlier = self.pseudo if how.choose == "rest" else {}
        order = [index for index in rng.permutation(len(self.unlabelled)) if index not in earlier]
        keep = how.keep
        if how.choose == "random":  # no use in labelling those that will not be drawn
            order, keep = order[: math.ceil(keep * len(order))], 1
        made: dict[int, Sample] = {}
        trust = {}
        for index in order:
            if len(made) >= LEAST_LABELLED and late():
                break
            made[index], trust[index] = self._labelled_by(how, self.unlabelled[index])
        self.pseudo = earlier | {index: made[index] for index in most_trusted(trust, keep)}

    def _labelled_by(self, how: Labelling, sample: Sample) -> tuple[Sample, float]:
        made, trust = pseudo_label(self.teacher, how, sample)
        separated = any(one.separated for one in self.labelled)
        return self._kept(replace(made, separated=separated), sample), trust

    def _kept(self, made: Sample, source: Sample) -> Sample:
        """On disk beside its source, if that is, so that memory does not grow with the pool."""
        if not isinstance(source.image, Path):
            return made
        self._files += 1
        return made.on_disk(source.image.with_name(f"made-{ranks.rank()}-{self._files}"))
