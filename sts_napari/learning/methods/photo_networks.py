"""The 2D networks whose encoders were made for photographs, from timm and smp."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import segmentation_models_pytorch as smp
import timm
import torch
from monai.networks.blocks.convolutions import ResidualUnit
from monai.networks.nets.segresnet import SegResNet
from safetensors.torch import load_file
from torch import Tensor, nn

from sts_napari.learning.tables import require

# timm warns of the classifier's weights, which an encoder has no use for.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


def _from_file(encoder: str, weights: Path | None) -> dict[str, Any]:
    """timm's arguments for starting from that file."""
    require(
        not set(encoder) & set(":/"), "an encoder's name must be timm's or smp's, not an address"
    )
    return {"pretrained_cfg_overlay": {"file": str(weights)}} if weights else {}


def _smp(
    network: Any, weights: Path | None, inputs: int, outputs: int, encoder: str, **decoder: Any
) -> nn.Module:
    start = _from_file(encoder, weights)
    plain = partial(network, encoder, classes=outputs, **decoder)
    if weights is None or encoder.startswith("tu-"):
        made = plain(encoder_weights=bool(start) or None, in_channels=inputs, **start)
    else:
        made = plain(encoder_weights=None)
        made.encoder.load_state_dict(load_file(weights))
        made.encoder.set_in_channels(inputs)
    return cast(nn.Module, made)


def unet(
    weights: Path | None, in_channels: int, out_channels: int, encoder: str, decoder: list[int]
) -> nn.Module:
    sizes = {"decoder_channels": decoder, "encoder_depth": len(decoder)}
    return _smp(smp.Unet, weights, in_channels, out_channels, encoder, **sizes)


def segformer(
    weights: Path | None, in_channels: int, out_channels: int, encoder: str, decoder: int = 256
) -> nn.Module:
    sizes = {"decoder_segmentation_channels": decoder}
    return _smp(smp.Segformer, weights, in_channels, out_channels, encoder, **sizes)


def upernet(
    weights: Path | None, in_channels: int, out_channels: int, encoder: str, decoder: int = 256
) -> nn.Module:
    return _smp(smp.UPerNet, weights, in_channels, out_channels, encoder, decoder_channels=decoder)


class FCBFormer(nn.Module):
    """A transformer's branch and a fully convolutional one, side by side under one head."""

    def __init__(
        self, weights: Path | None, in_channels: int, out_channels: int, encoder: str, width: int
    ) -> None:
        super().__init__()
        sizes = {"decoder_pyramid_channels": 4 * width, "decoder_segmentation_channels": 4 * width}
        self.transformer = _smp(smp.FPN, weights, in_channels, 2 * width, encoder, **sizes)
        self.convolutional = SegResNet(2, width, in_channels, width)
        self.head = nn.Sequential(
            ResidualUnit(2, 3 * width, 2 * width, norm="batch"),
            nn.Conv2d(2 * width, out_channels, 1),
        )

    def forward(self, image: Tensor) -> Tensor:
        logits: Tensor = self.head(
            torch.cat([self.transformer(image), self.convolutional(image)], 1)
        )
        return logits


class SAM(nn.Module):
    """Segment Anything's image encoder, without prompts, under a plain decoder."""

    def __init__(
        self,
        weights: Path | None,
        in_channels: int,
        out_channels: int,
        width: int = 768,
        depth: int = 12,
        window: int = 14,
        side: int = 1024,
        neck: int = 256,
    ) -> None:
        super().__init__()
        name, start = "samvit_base_patch16", _from_file("", weights)
        self.encoder = timm.create_model(
            name, bool(start), in_chans=in_channels, embed_dim=width, depth=depth,
            num_heads=max(width // 64, 1), window_size=window, img_size=side, neck_chans=neck,
            **start,
        )  # fmt: skip
        self.decoder = nn.Sequential()
        for narrow in (neck // 2, neck // 4, neck // 8):
            self.decoder.extend(
                [nn.ConvTranspose2d(2 * narrow, narrow, 2, 2), nn.BatchNorm2d(narrow), nn.GELU()]
            )
        self.decoder.append(nn.ConvTranspose2d(neck // 8, out_channels, 2, 2))

    def forward(self, image: Tensor) -> Tensor:
        logits: Tensor = self.decoder(self.encoder.forward_features(image))
        return logits


BUILDERS: dict[str | None, Callable[..., nn.Module]] = {
    "smp.Unet": unet,
    "smp.Segformer": segformer,
    "smp.UPerNet": upernet,
    "FCBFormer": FCBFormer,
    "SAM": SAM,
}
