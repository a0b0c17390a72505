"""A V-Net with two decoders, from MONAI's blocks."""

import torch
from monai.networks.blocks.upsample import UpSample
from monai.networks.layers.factories import Conv
from monai.networks.nets.vnet import DownTransition, InputTransition, UpTransition
from torch import Tensor, nn

ACT = "relu"


class TwinVNet(nn.Module):
    """One decoder enlarges by transposed convolution, the other by interpolation, so they err
    differently. Each gives half of the output channels."""

    def __init__(
        self,
        spatial_dims: int,
        in_channels: int,
        out_channels: int,
        width: int = 16,
        convolutions: tuple[int, ...] = (1, 2, 3, 2),
    ) -> None:
        super().__init__()
        dims, widths = spatial_dims, [width * 2**level for level in range(len(convolutions))]
        self.first = InputTransition(dims, in_channels, width, ACT)
        self.first_skip = nn.Identity()  # a place for a graft
        self.down = nn.ModuleList(
            DownTransition(dims, wide, count, ACT)
            for wide, count in zip(widths, convolutions, strict=True)
        )
        self.decoders, self.ends = nn.ModuleList(), nn.ModuleList()
        for interpolates in (False, True):
            decoder, before = nn.ModuleList(), 2 * widths[-1]
            for wide in reversed(widths):
                decoder.append(
                    up := UpTransition(dims, before, 2 * wide, 1, ACT, (None, 0.1), dims)
                )
                if interpolates:
                    up.up_conv = UpSample(dims, before, wide, 2, mode="nontrainable")  # type: ignore[assignment]
                before = 2 * wide
            self.decoders.append(decoder)
            self.ends.append(Conv[Conv.CONV, dims](before, out_channels // 2, 1))

    def forward(self, image: Tensor) -> Tensor:
        features = [self.first(image)]
        for level in self.down:
            features.append(level(features[-1]))
        features[0] = self.first_skip(features[0])
        answers = []
        for decoder, end in zip(self.decoders, self.ends, strict=True):
            deep = features[-1]
            for up, skipped in zip(decoder.children(), features[-2::-1], strict=True):
                deep = up(deep, skipped)
            answers.append(end(deep))
        return torch.cat(answers, 1)
