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
        torch.backends.cudnn.benchmark = torch.is_grad_enabled()  # patches have one size, scans not
        return torch.device("cuda", torch.cuda.current_device())
    if torch.backends.mps.is_available() and _runs_convolutions(torch.device("mps"), dims):
        return torch.device("mps")
    return torch.device("cpu")


def place(network: Net, device: torch.device) -> Net:
    """Move a network, in the memory layout that its convolutions are fastest in."""
    layout = network.layout if isinstance(network, ResidualUNet) else torch.preserve_format
    layout = torch.contiguous_format if device.type == "mps" else layout
    network.to(device=device, memory_format=layout)  # type: ignore[call-overload]
    return network


def half_precision(device: torch.device) -> torch.dtype | None:
    """bf16 where the hardware has it, since emulated it is far slower; fp16 on older CUDA cards."""
    if os.environ.get("STS_NAPARI_BF16") == "0":
        return None
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    flags = torch.cpu.get_capabilities()
    native = device.type == "cpu" and bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))
    return torch.bfloat16 if native else None


def autocast(device: torch.device) -> torch.autocast:
    dtype = half_precision(device)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


class _ShallowSafeConv3d(torch.nn.Conv3d):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not (input.is_cpu and input.shape[2] < self.kernel_size[0]):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float())


def with_sound_gradients(network: Net) -> Net:
    """In bf16 on a CPU, torch 2.13 and 2.14 give a kernel garbage for a gradient if it is deeper
    than its input. Such inputs are tiny, so they are convolved in full precision."""
    for layer in network.modules():
        if type(layer) is torch.nn.Conv3d:
            layer.__class__ = _ShallowSafeConv3d
    return network


def _runs_convolutions(device: torch.device, dims: int) -> bool:
    """Older macOS has no 3D convolutions on the GPU."""
    probe = torch.ones((1, 1) + (2,) * dims, device=device)
    try:
        getattr(torch, f"conv{dims}d")(probe, probe)
    except RuntimeError:
        return False
    return True
