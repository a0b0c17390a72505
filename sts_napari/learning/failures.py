"""Saying in plain words why torch gave up."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sts_napari.errors import UserError

CAUSES = {
    "(CUDA|MPS).* out of memory": (
        "The graphics card ran out of memory. Close other programs that use it, or train with a "
        "recipe that has a smaller batch."
    ),
    "allocate memory|enough memory": (
        "The computer ran out of memory. Close other programs and try again."
    ),
    "DataLoader worker|shared memory": (
        "A process that prepares the examples died, most likely for lack of memory or of shared "
        "memory. STS_NAPARI_FEEDERS sets how many there are."
    ),
    "Connection (closed|reset) by peer|NCCL|gloo": (
        "Another of the training's processes died, or cannot be reached."
    ),
}


@contextmanager
def in_plain_words() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        for pattern, words in CAUSES.items():
            if re.search(pattern, str(error)):
                raise UserError(words) from error
        raise
