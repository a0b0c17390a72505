"""Run by torchrun: trains a few steps, and saves each process's weights."""

import sys
import weakref
from pathlib import Path

import torch
from small_models import small, trainer_of, weights_after

from sts_napari.learning import ranks

if __name__ == "__main__":
    with ranks.joined():
        group = weakref.ref(torch.distributed.group.WORLD)
        torch.save(weights_after(trainer_of(small()), 6), Path(sys.argv[1], str(ranks.rank())))
        if ranks.rank():
            ranks.follow()
    assert group() is None, "The group's threads are left to race with the interpreter's exit."
