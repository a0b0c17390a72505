"""All the networks of a method, and their prediction together."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from monai.inferers.utils import sliding_window_inference
from torch import Tensor, nn
from torch.nn import functional

from sts_napari.arrays import bounding_box, whole
from sts_napari.errors import UserError
from sts_napari.learning.device import autocast, best_device, place
from sts_napari.learning.methods.clean_up import CLEAN_UPS, as_decided
from sts_napari.learning.methods.member import Member
from sts_napari.learning.methods.plan import Method
from sts_napari.learning.network import CHANNELS, TOOTH

OVERLAP = 0.25
AT_ONCE = 2**18  # pixels of windows
MARGIN = 6  # working pixels round the teeth, for a second look


class Ensemble(nn.Module):
    def __init__(
        self, method: Method, patch: Sequence[int], weights: Callable[[str], Path | None]
    ) -> None:
        """`weights` finds the file of a pretrained encoder, if one is wanted."""
        super().__init__()
        self.method, self.window = method, tuple(method.prediction.window or patch)
        self.members = nn.ModuleDict()
        for name, fold in method.copies([*method.networks]):
            design = method.design(name)
            file = weights(design.weights) if design.weights else None
            try:
                self.members[f"{name}-{fold}"] = Member(design, patch, file)
            except (RuntimeError, ValueError, TypeError, KeyError, AssertionError) as error:
                why = f"{name} cannot be built with these options and this patch"
                raise UserError(f"In a recipe, {why}: {error}") from error
        self.eval()

    def member(self, name: str, fold: int = 0) -> Member:
        found = self.members[f"{name}-{fold % self.method.networks[name].folds}"]
        assert isinstance(found, Member)
        return found

    @torch.no_grad()
    def guided(self, name: str, images: Tensor) -> Tensor:
        """What that network takes: the images, and its guide's answer if it has one."""
        if not (guide := self.method.design(name).guide):
            return images
        with autocast(images.device):
            return torch.cat([images, self.member(guide)(images).sigmoid()], 1)

    def predict(self, image: Tensor, on_window: Callable[[], None]) -> Tensor:
        """Probabilities (channel, *size), in which a half is the method's decision."""
        how, box = self.method.prediction, whole(image.shape)
        chances = torch.zeros(CHANNELS, *image.shape)
        if how.coarse:
            rough = self.chances(self.method.copies(how.coarse), image, on_window)
            box = bounding_box((rough[TOOTH] > 0.5).numpy(), MARGIN)
        if image[box].numel():
            copies = self.method.copies(how.networks)
            chances[:, *box] = self.chances(copies, image[box], on_window, views=True)
        chances[TOOTH] = (chances[TOOTH].logit() - torch.tensor(how.threshold).logit()).sigmoid()
        for name in how.clean_up:
            chances[TOOTH] = as_decided(chances[TOOTH], CLEAN_UPS[name])
        return chances

    @torch.no_grad()
    def chances(
        self,
        copies: Sequence[tuple[str, int]],
        image: Tensor,
        on_window: Callable[[], None] = lambda: None,
        *,
        views: bool = False,
    ) -> Tensor:
        """The mean of these networks, in a sliding window. `views` adds the turned and mirrored."""
        device, how = best_device(image.ndim), self.method.prediction
        place(self, device).eval()

        def fused(windows: Tensor) -> Tensor:
            on_window()
            with autocast(device):
                logits = [self.member(*one)(self.guided(one[0], windows)) for one in copies]
            return torch.stack(logits).sigmoid().mean(0)

        def run(windows: Tensor) -> Tensor:
            mirrors, rotations = (how.mirrors, how.rotations) if views else ((), ())
            return in_views(fused, windows.to(device), mirrors, rotations).cpu()

        count = max(AT_ONCE // math.prod(self.window), 1)
        blended = sliding_window_inference(
            image[None, None], self.window, count, run, OVERLAP, "gaussian", cval=-1
        )
        return torch.as_tensor(blended)[0].clamp_(0, 1)


def in_views(
    run: Callable[[Tensor], Tensor],
    images: Tensor,
    mirrors: Sequence[int],
    rotations: Sequence[float],
) -> Tensor:
    """Test-time augmentation: the mean over the plain view and the others, each turned back."""
    total, count = run(images), torch.ones_like(images)
    for axis in mirrors:
        total, count = total + run(images.flip(axis + 2)).flip(axis + 2), count + 1
    for degrees in rotations:
        total = total + _turned(run(_turned(images + 1, degrees) - 1), -degrees)
        count = count + _turned(torch.ones_like(images), -degrees)  # corners fall outside
    return total / count


def _turned(images: Tensor, degrees: float) -> Tensor:
    """In the plane of the last two axes, with zeros where nothing was."""
    planes, (high, wide) = images.flatten(1, -3), images.shape[-2:]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = planes.new_tensor([[cos, -sin * high / wide, 0], [sin * wide / high, cos, 0]])
    places = functional.affine_grid(matrix.expand(len(planes), 2, 3), [*planes.shape], False)
    return functional.grid_sample(planes, places, align_corners=False).view_as(images)
