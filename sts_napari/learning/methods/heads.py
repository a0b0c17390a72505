"""What stands between a network's last layer and its answers."""

import torch
from monai.networks.blocks.convolutions import Convolution
from monai.networks.layers.factories import Conv
from monai.networks.nets.unet import UNet
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.learning.appearance import LINEAR
from sts_napari.learning.network import CHANNELS, TOOTH

FEATURES = 16
PRIOR = -2.0  # most pixels are background


def enlarged(values: Tensor, like: Tensor) -> Tensor:
    larger: Tensor = functional.interpolate(values, like.shape[2:], mode=LINEAR[like.ndim - 2])
    return larger


def shrunk(values: Tensor) -> Tensor:
    """To a quarter along each axis."""
    smaller: Tensor = functional.interpolate(values.float(), scale_factor=0.25, mode="area")
    return smaller


class Plain(nn.Module):
    """A head `takes` so many channels, and gives logits for each of its `roles`."""

    takes = CHANNELS
    roles: tuple[str, ...] = ("answer",)

    def __init__(self, dims: int) -> None:
        super().__init__()

    def forward(self, features: Tensor) -> list[Tensor]:
        return list((features + PRIOR).split(CHANNELS, 1))


class Twin(Plain):
    takes, roles = 2 * CHANNELS, ("answer", "twin")


class Points(Plain):
    """As in PointRend: a coarse answer, whose least certain pixels are decided again one by one."""

    takes, roles = FEATURES, ("answer", "coarse")
    SHARE = 1 / 6

    def __init__(self, dims: int) -> None:
        super().__init__(dims)
        self.coarse = Conv[Conv.CONV, dims](FEATURES, CHANNELS, 1)
        self.again = nn.Sequential(
            nn.Conv1d(FEATURES + CHANNELS, 64, 1), nn.ReLU(), nn.Conv1d(64, CHANNELS, 1)
        )

    def forward(self, features: Tensor) -> list[Tensor]:
        coarse = enlarged(self.coarse(shrunk(features)).float() + PRIOR, features)
        flat = coarse.flatten(2)
        count = round(self.SHARE * flat.shape[2])
        points = flat[:, TOOTH, None].abs().topk(count, largest=False, sorted=False).indices
        known = torch.cat([features.flatten(2), flat], 1).take_along_dim(points, 2)
        refined = flat.scatter_add(2, points.expand(-1, CHANNELS, -1), self.again(known).float())
        return [refined.view_as(coarse), coarse]


class BodyEdge(Plain):
    """As in DecoupledSegNets: a learned flow draws the features inward, which gives the body. What
    is left over is the edge."""

    takes, roles = FEATURES, ("answer", "body", "edge")

    def __init__(self, dims: int) -> None:
        super().__init__(dims)
        conv = Conv[Conv.CONV, dims]
        self.flow = conv(2 * FEATURES, dims, 3, padding=1)
        self.sharpen = Convolution(dims, FEATURES, FEATURES, norm="batch", act="relu")
        self.ends = nn.ModuleList(conv(FEATURES, CHANNELS, 1) for _ in self.roles)

    def forward(self, features: Tensor) -> list[Tensor]:
        features, dims = features.float(), features.ndim - 2
        flow = self.flow(torch.cat([features, enlarged(shrunk(features), features)], 1)).float()
        still = torch.eye(dims, dims + 1, device=features.device).expand(len(features), -1, -1)
        with torch.autocast(features.device.type, enabled=False):
            places = functional.affine_grid(still, list(features.shape), align_corners=False)
            places = places + flow.movedim(1, -1) * 2 / features.shape[-1]
            body = functional.grid_sample(features, places, align_corners=False)
        edge = self.sharpen(features - body)
        parts = body + edge, body, edge
        return [end(part) + PRIOR for end, part in zip(self.ends, parts, strict=True)]


class Denoiser(Plain):
    """A second U-Net sees only the first answer, and finds the noise to take away from it."""

    roles = ("answer", "coarse")

    def __init__(self, dims: int) -> None:
        super().__init__(dims)
        self.noise = UNet(dims, CHANNELS, CHANNELS, (16, 32, 64), (2, 2), norm="batch")

    def forward(self, features: Tensor) -> list[Tensor]:
        noisy = features + PRIOR
        return [noisy - self.noise(noisy.sigmoid()), noisy]


class NoiseTransition(Plain):
    """Learns how often a label has tooth and background the wrong way round. "noisy" is the answer
    as such a labeller would give it."""

    roles = ("answer", "noisy")
    MOST = 0.3  # below a half, so that tooth and background cannot change places

    def __init__(self, dims: int) -> None:
        super().__init__(dims)
        self.flips = nn.Parameter(torch.full((2,), -1.5))

    def forward(self, features: Tensor) -> list[Tensor]:
        clean = features.float() + PRIOR
        missed, added = self.MOST * self.flips.sigmoid()
        return [clean, torch.lerp(added, 1 - missed, clean.sigmoid()).logit()]


HEADS = {
    "plain": Plain,
    "twin": Twin,
    "points": Points,
    "body-edge": BodyEdge,
    "denoiser": Denoiser,
    "noise-transition": NoiseTransition,
}
