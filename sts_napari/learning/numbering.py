"""Numbering the teeth of a panoramic from their outlines alone, so that any device will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.arrays import Array
from sts_napari.learning.weights import load_weights
from sts_napari.teeth.codes import LOWER, UPPER, mirrored
from sts_napari.teeth.outlines import Outline

NUMBERS = UPPER + LOWER
# After the numbers come "not a permanent tooth" and, apart from the softmax, "several teeth".
NO_NUMBER, SEVERAL = len(NUMBERS), len(NUMBERS) + 1
MIRROR = [*(NUMBERS.index(mirrored(code)) for code in NUMBERS), NO_NUMBER, SEVERAL]
LEAST_CHANCE = 0.3  # a number less likely than this is not given

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)]).astype(np.float32)
KNOTS = np.linspace(-1, 1, 8, dtype=np.float32), np.linspace(-1, 1, 5, dtype=np.float32)
FEATURES = 7 + len(_ANGLES) + len(KNOTS[0]) * len(KNOTS[1])


@dataclass(frozen=True)
class Number:
    code: int | None
    chance: float  # that this is right
    several: float  # the chance that the outline holds more than one tooth


def describe(outlines: Sequence[Outline], shape: Sequence[float]) -> Array:
    """Each tooth's place and shape (teeth, `FEATURES`), in units of the usual tooth's length."""
    points = np.stack([outline.points for outline in outlines]).astype(np.float32)
    areas = np.array([outline.area for outline in outlines], np.float32)
    low, high = points.min(axis=1), points.max(axis=1)
    centres, halves = (low + high) / 2, (high - low) / 2 + 1e-3
    unit = 2 * np.average(np.linalg.norm(halves, axis=1), weights=areas)
    local = points - centres[:, None]
    in_dentition = (centres - np.average(centres, axis=0, weights=areas)) / unit
    in_image = (centres - np.divide(shape, 2)) / unit
    reach = (local @ DIRECTIONS).max(axis=1) / unit
    # Where in its box the outline runs, which shows forked roots and tapering.
    down, across = (
        np.maximum(
            1 - abs((local / halves[:, None])[..., axis, None] - knots) / (knots[1] - knots[0]), 0
        )
        for axis, knots in enumerate(KNOTS)
    )
    passes = (down.transpose(0, 2, 1) @ across).reshape(len(points), -1) * (12 / points.shape[1])
    sizes = np.stack(
        [np.sqrt(areas) / unit * 8 - 3.5, *(np.log(halves / unit).T * 2 + [[2], [3.5]])], axis=1
    )
    return np.hstack([in_dentition, in_image, sizes, reach * 6 - 2, passes]).astype(np.float32)


class NumberingNetwork(nn.Module):
    """A transformer over the teeth, whose attention is steered by how they lie to each other."""

    def __init__(self, width: int, layers: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.embed = nn.Sequential(
            nn.Linear(FEATURES, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.steer = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, layers * heads))
        self.mix = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)) for _ in range(layers)
        )
        # Each head also reports where it looked, which is how gaps between teeth are measured.
        self.join = nn.ModuleList(nn.Linear(width + 2 * heads, width) for _ in range(layers))
        self.think = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 2 * width),
                nn.GELU(),
                nn.Linear(2 * width, width),
            )
            for _ in range(layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, SEVERAL + 1))

    def forward(self, features: Tensor, present: Tensor) -> Tensor:
        """Logits for (batch, teeth, `FEATURES`); `present` is False where a row is padding."""
        apart = features[:, None, :, :2] - features[:, :, None, :2]
        biases = 4 * self.steer(torch.cat([apart, (3 * apart).tanh()], -1)).movedim(-1, 1)
        biases = biases.masked_fill(~present[:, None, None], -1e4).split(self.heads, dim=1)
        teeth = self.embed(features)
        for mix, join, think, bias in zip(self.mix, self.join, self.think, biases, strict=True):
            query, key, value = mix(teeth).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            attention = (query @ key.mT / key.shape[-1] ** 0.5 + bias).softmax(-1)
            seen = (attention @ value).transpose(1, 2).flatten(2)
            where = (attention.transpose(1, 2) @ apart).flatten(2)
            teeth = teeth + join(torch.cat([seen, 3 * where], -1))
            teeth = teeth + think(teeth)
        logits: Tensor = self.head(teeth).float()
        return logits


def load_numbering(path: Path) -> NumberingNetwork:
    def build(recipe: dict[str, Any], tensors: dict[str, Tensor]) -> NumberingNetwork:
        network = NumberingNetwork(**recipe["network"])
        network.load_state_dict(tensors)
        return network.eval()

    return load_weights(path, build)


@torch.no_grad()
def number_teeth(
    network: NumberingNetwork, outlines: Sequence[Outline], shape: Sequence[float]
) -> list[Number]:
    """One `Number` for each outline; no code is given twice."""
    if not outlines:
        return []
    flipped = [
        Outline(outline.points * [1, -1] + [0, shape[1]], outline.area) for outline in outlines
    ]
    features = torch.from_numpy(np.stack([describe(outlines, shape), describe(flipped, shape)]))
    straight, mirror = network(features, torch.ones(features.shape[:2], dtype=torch.bool))
    logits = torch.stack([straight, mirror[:, MIRROR]])
    chances = functional.softmax(logits[..., :SEVERAL], dim=-1).mean(0).numpy()
    several = logits[..., SEVERAL].sigmoid().mean(0).tolist()
    # Any number of teeth may go without a number, so that column is repeated.
    none = np.maximum(chances[:, NO_NUMBER:], LEAST_CHANCE).repeat(len(outlines), axis=1)
    _, columns = linear_sum_assignment(np.hstack([chances[:, :NO_NUMBER], none]), maximize=True)
    return [
        Number(
            NUMBERS[column] if column < NO_NUMBER else None,
            float(chances[row, min(column, NO_NUMBER)]),
            several[row],
        )
        for row, column in enumerate(columns)
    ]
