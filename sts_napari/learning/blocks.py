"""The layers of our network. MONAI has their like, but importing it would double the wait for the
first draft and the first click."""

from collections import OrderedDict
from itertools import pairwise
from typing import Any

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

CONV: dict[int, Any] = {2: nn.Conv2d, 3: nn.Conv3d}
NORM: dict[int, Any] = {2: nn.BatchNorm2d, 3: nn.BatchNorm3d}


class Residual(nn.Module):
    """ResNet's basic block, under its names."""

    def __init__(self, dims: int, inputs: int, width: int, stride: int = 1) -> None:
        super().__init__()
        conv, norm = CONV[dims], NORM[dims]
        self.conv1, self.bn1 = conv(inputs, width, 3, stride, 1, bias=False), norm(width)
        self.conv2, self.bn2 = conv(width, width, 3, 1, 1, bias=False), norm(width)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([conv(inputs, width, 1, stride, bias=False), norm(width)])

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu_()))
        return change.add_(self.downsample(features)).relu_()


def narrowing(dims: int, inputs: int, width: int) -> nn.Module:
    """The parts' names are those in the weights files."""
    after = nn.Sequential(OrderedDict(N=NORM[dims](width), A=nn.ReLU(True)))
    return nn.Sequential(OrderedDict(conv=CONV[dims](inputs, width, 1, bias=False), adn=after))


def fold_norms(network: nn.Module) -> None:
    """Merge each normalisation into the convolution before it, which saves a pass over memory."""
    leaves = [(name, layer) for name, layer in network.named_modules() if not [*layer.children()]]
    for (before, conv), (name, norm) in pairwise(leaves):
        if isinstance(norm, nn.BatchNorm2d | nn.BatchNorm3d):
            network.set_submodule(before, fuse_conv_bn_eval(conv, norm))
            network.set_submodule(name, nn.Identity())


def pixel_shuffle(blocks: Tensor) -> Tensor:
    """Spread channels over twice the size along each axis. torch's own is only for 2D."""
    size, dims = blocks.shape[2:], blocks.ndim - 2
    order = [axis for first in range(2, 2 + dims) for axis in (first + dims, first)]
    spread: Tensor = blocks.unflatten(1, (-1, *[2] * dims)).permute(0, 1, *order)
    return spread.reshape(len(blocks), -1, *(2 * side for side in size))
