"""One network of a method: a library's, with its grafts and its head."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from sts_napari.learning.methods.architectures import build
from sts_napari.learning.methods.grafts import GRAFTS, DeepSupervision, FeatureDropout
from sts_napari.learning.methods.heads import HEADS, enlarged
from sts_napari.learning.methods.plan import Design
from sts_napari.learning.network import CHANNELS, LAYOUTS
from sts_napari.learning.tables import require


class Member(nn.Module):
    """It gives the answer's logits. While it trains, those of its other `roles` follow them."""

    def __init__(self, design: Design, patch: Sequence[int], weights: Path | None = None) -> None:
        super().__init__()
        self.slices, patch = design.slices, patch[-2:] if design.slices else patch
        dims, inputs = len(patch), 1 + CHANNELS * bool(design.guide)
        self.head = HEADS[design.head](dims)
        self.body = build(design, dims, inputs, self.head.takes, weights)
        widths = _widths(self.body, (2, inputs, *patch), [*design.grafts])
        self.grafts = nn.ModuleList()
        for layer, names in design.grafts.items():
            for name in names:
                self.grafts.append(graft := GRAFTS[name](dims, widths[layer]))
                graft.follow(self.body.get_submodule(layer))
        deep = sum(isinstance(graft, DeepSupervision) for graft in self.grafts)
        self.roles = (*self.head.roles, *["deep"] * deep)
        self.to(memory_format=LAYOUTS[dims])  # type: ignore[call-overload]

    def forward(self, image: Tensor, perturbed: int = 0) -> Tensor:
        """The last `perturbed` images get feature dropout, if that is grafted on."""
        for graft in self.grafts:
            if isinstance(graft, FeatureDropout):
                graft.share = perturbed / len(image)
        planes = image.movedim(2, 1).flatten(0, 1) if self.slices else image
        answers = self.head(self.body(planes))
        for graft in self.grafts:
            if isinstance(graft, DeepSupervision) and self.training:
                answers.append(enlarged(graft.answers.pop().float(), planes))
        logits = torch.cat([part.float() for part in answers[: None if self.training else 1]], 1)
        return logits.unflatten(0, (len(image), -1)).movedim(1, 2) if self.slices else logits


def _widths(body: nn.Module, shape: Sequence[int], layers: list[str]) -> dict[str, int]:
    """The layers' channels, from a pass that computes only shapes. It fails on an unfit patch."""
    ghost, widths = copy.deepcopy(body).to("meta").eval(), {}
    named = dict(ghost.named_modules(remove_duplicate=False))
    for layer in layers:
        near = ", ".join(name for name in named if name and name.count(".") <= layer.count("."))
        require(layer in named, f"there is no layer '{layer}' to graft on (there are {near})")
        named[layer].register_forward_hook(
            lambda _, __, out, layer=layer: widths.update({layer: out.shape[1]})
        )
    with torch.no_grad():
        ghost(torch.empty(shape, device="meta"))
    for layer in layers:
        require(layer in widths, f"the layer '{layer}' only holds others; graft on one of those")
    return widths
