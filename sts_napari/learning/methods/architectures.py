"""The networks that a recipe can name, from MONAI where it has them."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from monai.networks.nets.basic_unet import BasicUNet
from monai.networks.nets.dynunet import DynUNet
from monai.networks.nets.segresnet import SegResNet
from monai.networks.nets.swin_unetr import SwinUNETR
from monai.networks.nets.unet import UNet
from torch import nn

from sts_napari.learning.methods.extra import needing_extra
from sts_napari.learning.methods.plan import Design
from sts_napari.learning.methods.vnet import TwinVNet
from sts_napari.learning.tables import require


def dynunet(
    spatial_dims: int,
    in_channels: int,
    out_channels: int,
    filters: list[int],
    res_block: bool = False,
) -> nn.Module:
    """nnU-Net's network, with a level for each of `filters`."""
    strides = [1] + [2] * (len(filters) - 1)
    kernels = [3] * len(filters)
    return DynUNet(
        spatial_dims, in_channels, out_channels, kernels, strides, strides[1:], filters,
        res_block=res_block,
    )  # fmt: skip


BUILDERS: dict[str | None, Callable[..., nn.Module]] = {
    "SegResNet": SegResNet,
    "DynUNet": dynunet,
    "SwinUNETR": SwinUNETR,
    "BasicUNet": BasicUNet,
    "UNet": UNet,
    "TwinVNet": TwinVNet,
}


def build(design: Design, dims: int, inputs: int, outputs: int, weights: Path | None) -> nn.Module:
    given: dict[str, Any] = {"in_channels": inputs, "out_channels": outputs}
    if builder := BUILDERS.get(design.architecture):
        require(not design.weights, f"{design.architecture} has no encoder to take weights")
        given["spatial_dims"] = dims
    else:
        require(dims == 2, f"{design.architecture} is 2D, so a CBCT needs slices = true")
        with needing_extra():
            from sts_napari.learning.methods import photo_networks
        builder = partial(photo_networks.BUILDERS[design.architecture], weights)
    # Only named options pass, since a model file's recipe may come from anyone.
    known = [name for name in inspect.signature(builder).parameters if name not in given]
    for name in design.options:
        require(
            name in known,
            f"{design.architecture} has no option '{name}' (it has {', '.join(known)})",
        )
    return builder(**given, **design.options)
