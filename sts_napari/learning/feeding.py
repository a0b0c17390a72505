"""Drawing each step's examples, ahead and in other processes where a GPU would wait for them."""

import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

# Makes one step's examples on the CPU. It must be possible to pickle it.
Draw = Callable[[np.random.Generator], Any]
MOST_FEEDERS = 12


@dataclass(frozen=True)
class _Steps(Dataset[tuple[np.random.Generator, Any]]):
    draw: Draw | None
    seed: int
    rank: int

    def __getitem__(self, step: int) -> tuple[np.random.Generator, Any]:
        # Seeded by the step, so that a resumed run sees the examples it would have seen.
        rng = np.random.default_rng([self.seed, step, self.rank])
        return rng, self.draw(rng) if self.draw else None


def feed(
    draw: Draw | None, seed: int, first: int, rank: int, device: torch.device
) -> Iterator[tuple[np.random.Generator, Any]]:
    """For each step from `first` on: its random numbers, and its examples."""
    steps, feeders = _Steps(draw, seed, rank), _feeders(device) if draw else 0
    if not feeders:
        return map(steps.__getitem__, itertools.count(first))
    loader = DataLoader(
        steps,
        batch_size=None,
        sampler=itertools.count(first),
        num_workers=feeders,
        pin_memory=device.type == "cuda",
        multiprocessing_context="spawn",  # a fork of a process with threads can hang
    )
    return iter(loader)


def _feeders(device: torch.device) -> int:
    """On the CPU they would only take the cores from the network."""
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    usual = min(cores - 1, MOST_FEEDERS) if device.type == "cuda" else 0
    return max(int(os.environ.get("STS_NAPARI_FEEDERS", usual)), 0)
