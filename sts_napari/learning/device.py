"""Choosing the processor and the precision."""

import os
from typing import TypeVar

import torch

from sts_napari.learning.network import ResidualUNet

Net = TypeVar("Net", bound=torch.nn.Module)


def best_device(dims: int) -> torch.device:
    """CUDA, else MPS, else the CPU. STS_NAPARI_DEVICE overrides the choice."""
    if chosen := os.environ.get("STS_NAPARI_DEVICE"):
        return torch.device(chosen)
    if torch.cuda.is_available():
        return torch.device("cuda")
    if torch.backends.mps.is_available() and _runs_convolutions(torch.device("mps"), dims):
        return torch.device("mps")
    return torch.device("cpu")


def place(network: Net, device: torch.device) -> Net:
    """Move a network, in the memory layout that its convolutions are fastest in."""
    layout = torch.contiguous_format
    if isinstance(network, ResidualUNet) and device.type != "mps":
        layout = network.layout
    network.to(device=device, memory_format=layout)  # type: ignore[call-overload]
    return network


def autocast(device: torch.device) -> torch.autocast:
    """bf16 where the hardware has it; emulated, it is far slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        flags = torch.cpu.get_capabilities()
        native = device.type == "cpu" and bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))
    wanted = os.environ.get("STS_NAPARI_BF16") != "0"
    return torch.autocast(device.type, torch.bfloat16, enabled=native and wanted)


def _runs_convolutions(device: torch.device, dims: int) -> bool:
    """Older macOS has no 3D convolutions on the GPU."""
    probe = torch.ones((1, 1) + (2,) * dims, device=device)
    try:
        getattr(torch, f"conv{dims}d")(probe, probe)
    except RuntimeError:
        return False
    return True
