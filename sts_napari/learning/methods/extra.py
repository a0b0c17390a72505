"""Saying what to install when a recipe needs timm or segmentation-models-pytorch."""

from collections.abc import Iterator
from contextlib import contextmanager

from sts_napari.errors import UserError


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except (ImportError, RuntimeError) as error:  # the latter: torchvision is for another torch
        raise UserError(
            'This recipe needs the extra "methods", with a torchvision that suits your torch. In '
            f'the folder of sts-napari: pip install -e ".[methods]" ({error})'
        ) from error
