"""Blocks that a recipe puts after a named layer of a library's network."""

import torch
from monai.networks.blocks.squeeze_and_excitation import ChannelSELayer
from monai.networks.layers.factories import Conv
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.learning.network import CHANNELS


class Graft(nn.Module):
    def follow(self, layer: nn.Module) -> None:
        """By a hook, because some networks hold a layer under two names."""
        layer.register_forward_hook(self._after)

    def _after(self, _layer: nn.Module, _inputs: object, features: Tensor) -> Tensor:
        changed: Tensor = self(features)
        return changed


class DeepSupervision(Graft):
    """Answers from a coarse level too. Whoever runs the network takes that from `answers`."""

    def __init__(self, dims: int, width: int) -> None:
        super().__init__()
        self.answer = Conv[Conv.CONV, dims](width, CHANNELS, 1)
        self.answers: list[Tensor] = []

    def forward(self, features: Tensor) -> Tensor:
        if self.training:
            self.answers.append(self.answer(features))
        return features


class ChannelAttention(ChannelSELayer, Graft):
    """Squeeze and excitation."""


class CBAM(Graft):
    """Weighs the channels, then the places, each by both the mean and the maximum."""

    def __init__(self, dims: int, width: int) -> None:
        super().__init__()
        narrow = max(width // 4, 2)
        self.channels = nn.Sequential(nn.Linear(width, narrow), nn.ReLU(), nn.Linear(narrow, width))
        self.places = Conv[Conv.CONV, dims](2, 1, 7, padding=3)

    def forward(self, features: Tensor) -> Tensor:
        flat = features.flatten(2)
        gate = self.channels(flat.mean(2)) + self.channels(flat.amax(2))
        features = features * torch.sigmoid(gate).view(*gate.shape, *[1] * (features.ndim - 2))
        pooled = torch.stack([features.mean(1), features.amax(1)], 1)
        return features * torch.sigmoid(self.places(pooled))


class AxialAttention(Graft):
    """Attention along each axis by itself, summed."""

    def __init__(self, dims: int, width: int) -> None:
        super().__init__()
        heads = 4 if width % 4 == 0 else 1
        self.norm = nn.LayerNorm(width)
        self.axes = nn.ModuleList(
            nn.MultiheadAttention(width, heads, batch_first=True) for _ in range(dims)
        )

    def forward(self, features: Tensor) -> Tensor:
        normed = self.norm(features.movedim(1, -1))
        for axis, attention in enumerate(self.axes, 1):
            turned = normed.movedim(axis, -2)
            lines = turned.flatten(0, -3)
            seen = attention(lines, lines, lines, need_weights=False)[0]
            features = features + seen.view(turned.shape).movedim(-2, axis).movedim(-1, 1)
        return features


class FeatureDropout(Graft):
    """Drops half the channels in the last `share` of the batch: UniMatch's third view."""

    def __init__(self, _dims: int, _width: int) -> None:
        super().__init__()
        self.share = 0.0

    def forward(self, features: Tensor) -> Tensor:
        if not (rows := round(self.share * len(features))):
            return features
        kept = features.new_ones(*features.shape[:2], *[1] * (features.ndim - 2))
        kept[-rows:] = functional.dropout(kept[-rows:], 0.5)
        return features * kept


GRAFTS = {
    "deep-supervision": DeepSupervision,
    "channel-attention": ChannelAttention,
    "cbam": CBAM,
    "axial-attention": AxialAttention,
    "feature-dropout": FeatureDropout,
}
