"""The numbered outlines that the numbering model learns from, and its lesson."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from sts_napari.arrays import Array
from sts_napari.learning.numbering import NO_NUMBER, NUMBERS, SEVERAL, describe
from sts_napari.learning.trainer import Step
from sts_napari.phantom.dentitions import vary
from sts_napari.teeth.outlines import Outline

Dentition = tuple[dict[int, Outline], Array]


def dentitions(data: Path, *, tuning: bool = False) -> list[Dentition]:
    """One patient in ten is kept from training, to choose designs on."""
    patients = json.loads((data / "pxi/akudental-outlines.json").read_text())
    result = []
    for index, (_, patient) in enumerate(sorted(patients.items())):
        outlines = [
            (t["fdi"], Outline.of_polygon(np.array(t["points"], float)[:, ::-1]))
            for t in patient["teeth"]
        ]
        # Of a tooth that was drawn in parts, the largest stands for it.
        teeth = {
            code: o for code, o in sorted(outlines, key=lambda t: t[1].area) if code in NUMBERS
        }
        if teeth and (index % 10 == 0) == tuning:
            result.append((teeth, np.array([patient["height"], patient["width"]], float)))
    return result


def lesson(patients: list[Dentition], batch: int, step: Step) -> Tensor:
    features, targets = [], []
    for index in step.rng.integers(len(patients), size=batch):
        pieces, shape = vary(*patients[int(index)], step.rng)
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
