"""Starting quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the garbage collector away from what is made here, now and later. napari and torch make
    so many objects that each walk through them would stall the window."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
