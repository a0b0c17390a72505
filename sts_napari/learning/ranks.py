"""Training in several processes under torchrun. The first one leads; the others only learn."""

import importlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from sts_napari.learning.failures import in_plain_words
from sts_napari.learning.network import ResidualUNet

PATIENCE = timedelta(hours=12)  # the others wait while the first reads and checks every case
Order = Callable[[], object]


def launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def rank() -> int:
    return int(os.environ["RANK"]) if launched() else 0


@contextmanager
def joined() -> Iterator[None]:
    """Be one of torchrun's processes. Without torchrun this does nothing."""
    if not launched():
        yield
        return
    # This module's default arguments hold whatever group exists when it is first imported, as an
    # optimizer does. A group so held is never freed, and its threads can abort Python's exit.
    importlib.import_module("torch.distributed.nn.functional")
    backend = "gloo"
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        backend = "cpu:gloo,cuda:nccl" if distributed.is_nccl_available() else backend
    distributed.init_process_group(backend, timeout=PATIENCE)
    try:
        yield
    finally:
        if not rank():
            with suppress(RuntimeError):  # if they have died, that is already being told
                _pass_on(None)
        distributed.destroy_process_group()


def lead(order: Order) -> None:
    """Have the other processes run `order`, which is pickled for them."""
    if distributed.is_initialized():
        with in_plain_words():
            _pass_on(order)


def follow() -> None:
    """Run the first process's orders until it is done."""
    with in_plain_words():
        while order := _pass_on(None):
            order()


def in_step(network: nn.Module) -> nn.Module:
    if not distributed.is_initialized():
        return network
    # Libraries' networks may hold layers that they never run.
    return DistributedDataParallel(
        network, find_unused_parameters=not isinstance(network, ResidualUNet)
    )


def mean(figures: Tensor) -> Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(figures)
        return figures / distributed.get_world_size()
    return figures


def _pass_on(order: Order | None) -> Order | None:
    box = [order]
    distributed.broadcast_object_list(box, 0, device=torch.device("cpu"))
    return box[0]
