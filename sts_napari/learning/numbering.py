"""Numbering teeth from their outlines alone, so that any device will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.arrays import Array, Mask
from sts_napari.kinds import Kind
from sts_napari.learning.tooth_features import FEATURES, describe
from sts_napari.learning.weights import load_weights
from sts_napari.shipped import shipped_weights
from sts_napari.teeth.codes import LOWER, UNNUMBERED, UPPER, mirrored
from sts_napari.teeth.outlines import Outline, outlines_of, surfaces_of

NUMBERS = UPPER + LOWER
# After the numbers come "not a permanent tooth" and, apart from the softmax, "several teeth".
NO_NUMBER, SEVERAL = len(NUMBERS), len(NUMBERS) + 1
MIRROR = [*(NUMBERS.index(mirrored(code)) for code in NUMBERS), NO_NUMBER, SEVERAL]
LEAST_CHANCE = 0.3  # a number less likely than this is not given


@dataclass(frozen=True)
class Number:
    code: int | None
    chance: float  # that this is right
    several: float  # the chance that the outline holds more than one tooth


class NumberingNetwork(nn.Module):
    """A transformer over the teeth, whose attention is steered by how they lie to each other."""

    def __init__(self, width: int, layers: int, heads: int, dims: int = 2) -> None:
        super().__init__()
        self.heads, self.dims = heads, dims
        self.shape = {"width": width, "layers": layers, "heads": heads, "dims": dims}
        self.embed = nn.Sequential(
            nn.Linear(FEATURES[dims], 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.steer = nn.Sequential(
            nn.Linear(2 * dims, 32), nn.ReLU(), nn.Linear(32, layers * heads)
        )
        self.mix = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)) for _ in range(layers)
        )
        # Each head also reports where it looked, which is how gaps between teeth are measured.
        self.join = nn.ModuleList(nn.Linear(width + dims * heads, width) for _ in range(layers))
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
        apart = features[:, None, :, : self.dims] - features[:, :, None, : self.dims]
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
    flipped = [outline.mirrored(shape[-1]) for outline in outlines]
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


def numbered(
    owners: Mask, inside: Array, spacing: Sequence[float], network: NumberingNetwork | None = None
) -> tuple[Mask, Array]:
    """The same teeth under their FDI codes, and the doubt of each code.

    Only the pixels that are `inside` make a tooth's shape; a tooth with none is dropped.
    """
    teeth, kind = owners * inside, Kind.PXI if owners.ndim == 2 else Kind.CBCT
    outlines = outlines_of(teeth) if kind is Kind.PXI else surfaces_of(teeth, spacing)
    numbers = number_teeth(network or shipped_numbering(kind), [*outlines.values()], owners.shape)
    codes, doubts, spare = np.zeros(256, np.uint8), np.zeros(256, np.float32), iter(UNNUMBERED)
    for old, number in zip(outlines, numbers, strict=True):
        codes[old] = code = number.code or next(spare)
        doubts[code] = max(1 - number.chance, number.several) if number.code else 1
    return codes[owners], doubts


@cache
def shipped_numbering(kind: Kind) -> NumberingNetwork:
    return load_numbering(shipped_weights(f"{kind}-numbering"))
