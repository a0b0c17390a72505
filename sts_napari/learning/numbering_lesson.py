"""Teaching the numbering network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from sts_napari.arrays import Array
from sts_napari.learning.numbering import NO_NUMBER, NUMBERS, SEVERAL
from sts_napari.learning.tooth_features import describe
from sts_napari.learning.trainer import Step
from sts_napari.teeth.outlines import Piece

# Draws a varied dentition, and the size of its scan.
Source = Callable[[np.random.Generator], tuple[list[Piece], Array]]


def numbering_lesson(draw: Source, batch: int, step: Step) -> Tensor:
    features, targets = [], []
    for _ in range(batch):
        pieces, shape = draw(step.rng)
        target = np.zeros((len(pieces), SEVERAL + 1), np.float32)
        for row, piece in enumerate(pieces):
            columns = [NUMBERS.index(code) for code in piece.codes] or [NO_NUMBER]
            target[row, columns], target[row, SEVERAL] = 1 / len(columns), len(columns) > 1
        features.append(
            torch.from_numpy(describe([piece.outline for piece in pieces], shape.tolist()))
        )
        targets.append(torch.from_numpy(target))
    wanted = pad_sequence(targets, batch_first=True).to(step.device)
    present = wanted.sum(-1) > 0
    logits = step.student(pad_sequence(features, batch_first=True).to(step.device), present)[
        present
    ]
    numbers = functional.cross_entropy(logits[:, :SEVERAL], wanted[present][:, :SEVERAL])
    return numbers + functional.binary_cross_entropy_with_logits(
        logits[:, SEVERAL], wanted[present][:, SEVERAL]
    )
