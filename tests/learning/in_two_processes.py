"""Run by torchrun: trains a few steps, and saves each process's weights."""

import sys
from pathlib import Path

import torch
from small_models import small, trainer_of, weights_after

from sts_napari.learning import ranks

if __name__ == "__main__":
    with ranks.joined():
        torch.save(weights_after(trainer_of(small()), 6), Path(sys.argv[1], str(ranks.rank())))
        if ranks.rank():
            ranks.follow()
