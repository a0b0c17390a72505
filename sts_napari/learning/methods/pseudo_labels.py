"""Labelling unlabelled scans with a method's own networks, and choosing which labels to trust."""

import math
from itertools import combinations
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from sts_napari.learning.methods.ensemble import Ensemble
from sts_napari.learning.methods.plan import Labelling
from sts_napari.learning.methods.strategies import entropy_of
from sts_napari.learning.methods.targets import with_target
from sts_napari.learning.network import TOOTH
from sts_napari.learning.samples import Sample, opened

UNCERTAIN = 0.7  # bits, which is a chance between about 0.2 and 0.8


def pseudo_label(ensemble: Ensemble, how: Labelling, sample: Sample) -> tuple[Sample, float]:
    """The labelled sample, and how far it can be trusted beside the others."""
    image = torch.from_numpy(opened(sample.image).astype(np.float32))
    by, among = (ensemble.method.copies(names) for names in (how.by, how.among))
    each = {one: ensemble.chances([one], image) for one in dict.fromkeys(by + among)}
    chances = torch.stack([each[one] for one in by]).mean(0)
    tooth, unsure, trust = chances[TOOTH], torch.zeros_like(image), 0.0
    if how.choose == "quality":
        trust = _dice(tooth, tooth > 0.5)
    elif how.choose == "stable":
        masks = [each[one][TOOTH] > 0.5 for one in among]
        trust = fmean(_dice(*pair) for pair in combinations(masks, 2))
    elif how.choose == "certain":
        entropy = entropy_of(tooth)
        unsure, trust = entropy > UNCERTAIN, -float(entropy.sum() / ((tooth > 0.5).sum() + 1))
    planes = torch.cat([chances if how.soft else chances.round(), unsure[None]])
    return with_target(sample, planes.mul(255).round().byte().numpy()), trust


def most_trusted(trust: dict[int, float], share: float) -> list[int]:
    return sorted(trust, key=lambda index: -trust[index])[: math.ceil(share * len(trust))]


def _dice(one: Tensor, other: Tensor) -> float:
    """Nothing against nothing earns no trust: a network that has not yet learned says just that."""
    return float(2 * (one * other).sum() / (one.sum() + other.sum() + 1))
