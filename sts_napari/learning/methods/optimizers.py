"""The optimizers that a method can name. The trainer sets their learning rate."""

from collections.abc import Iterable
from typing import cast

from torch import Tensor, optim

from sts_napari.learning.methods.extra import needing_extra


def new_optimizer(name: str, weight_decay: float, weights: Iterable[Tensor]) -> optim.Optimizer:
    if name == "sgd":  # as nnU-Net has it
        return optim.SGD(weights, momentum=0.99, nesterov=True, weight_decay=weight_decay)
    if name == "lion":
        with needing_extra():
            from timm.optim import Lion
        return cast(optim.Optimizer, Lion(weights, weight_decay=weight_decay))
    return optim.AdamW(weights, weight_decay=weight_decay, fused=True)
