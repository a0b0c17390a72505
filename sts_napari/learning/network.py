"""The segmentation network, in two or three dimensions."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.learning.blocks import CONV, NORM, Residual, narrowing, pixel_shuffle
from sts_napari.learning.recipe import Network

# The output channels: is this pixel part of a tooth, and is it in that tooth's core?
TOOTH, CORE = 0, 1
CHANNELS = 2
LAYOUTS = {2: torch.channels_last, 3: torch.channels_last_3d}  # convolutions are fastest in these

# Our second level begins with the pooling that ResNet has before its first stage.
RESNET_NAMES = {"conv1": "stem.0", "bn1": "stem.1", "layer1.0": "levels.1.1"}
RESNET_NAMES |= {"layer1.1": "levels.1.2", "layer2": "levels.2", "layer3": "levels.3"}


class ResidualUNet(nn.Module):
    """A U-Net whose encoder has the shape of a ResNet, so that it can start from ImageNet.

    It never convolves at full resolution, which is what makes it quick on a CPU: a strided stem
    goes down at once, and the head predicts each block of full-resolution pixels as channels.
    """

    def __init__(self, dims: int, shape: Network, inputs: int, outputs: int) -> None:
        super().__init__()
        self.dims, self.stride = dims, shape.stride
        conv, norm = CONV[dims], NORM[dims]
        first = shape.widths[0]
        self.stem = nn.Sequential(
            conv(inputs, first, shape.stem, 2, shape.stem // 2, bias=False),
            norm(first),
            nn.ReLU(True),
        )
        self.levels = nn.ModuleList()
        before = first
        for index, (width, blocks) in enumerate(zip(shape.widths, shape.blocks, strict=True)):
            level = nn.Sequential()
            if index and width == before:
                level.append(getattr(nn, f"MaxPool{dims}d")(3, 2, 1))
            elif index:
                level.append(Residual(dims, before, width, 2))
                blocks -= 1
            level.extend([Residual(dims, width, width) for _ in range(blocks)])
            self.levels.append(level)
            before = width

        self.narrow, self.skip, self.merge = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for skipped, width in zip(shape.widths[-2::-1], shape.decoder[::-1], strict=True):
            self.narrow.append(narrowing(dims, before, width))
            self.skip.append(narrowing(dims, skipped, width) if skipped != width else nn.Identity())
            self.merge.append(Residual(dims, width, width))
            before = width
        self.head = conv(before, outputs * 2**dims, 3, padding=1)
        nn.init.constant_(self.head.bias, -2.0)  # most pixels are background

    def forward(self, image: Tensor) -> Tensor:
        """Logits (batch, outputs, *size) for normalised images (batch, inputs, *size)."""
        features = [self.stem(image.contiguous(memory_format=self.layout))]
        for level in self.levels:
            features.append(level(features[-1]))
        deep = features.pop()
        for narrow, skip, merge in zip(self.narrow, self.skip, self.merge, strict=True):
            deep = functional.interpolate(narrow(deep), scale_factor=2.0)
            deep = merge(deep + skip(features.pop()))
        return pixel_shuffle(self.head(deep).float())

    def start_from_resnet(self, file: Path) -> None:
        """Take whatever fits the encoder from a ResNet's weights."""
        from safetensors.torch import load_file

        weights, own = load_file(file), self.state_dict()
        weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)
        for name, tensor in weights.items():
            for theirs, ours in RESNET_NAMES.items():
                key = ours + name.removeprefix(theirs)
                if name.startswith(f"{theirs}.") and key in own and own[key].shape == tensor.shape:
                    own[key].copy_(tensor)

    @property
    def layout(self) -> torch.memory_format:
        return LAYOUTS[self.dims]
