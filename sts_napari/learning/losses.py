"""What the network is asked to minimise."""

from torch import Tensor
from torch.nn import functional

from sts_napari.learning.network import CORE, TOOTH


def segmentation_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy plus Dice over the whole batch, counting only where `known` is 1.

    MONAI's masked losses take one mask for all channels, but a binary label knows only one.
    """
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (entropy * known).mean() + dice_loss(logits, target, known)


def dice_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    axes = (0, *range(2, logits.ndim))
    chance, truth = logits.sigmoid() * known, target * known
    dice = (2 * (chance * truth).sum(axes) + 1) / ((chance + truth).sum(axes) + 1)
    loss: Tensor = (1 - dice).mean()
    return loss


def seam_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    """The core's cross-entropy where teeth meet, which is too few pixels to count otherwise."""
    tooth = inner = target[:, TOOTH]
    for axis in range(1, tooth.ndim):
        inner = inner.minimum(tooth.roll(1, axis)).minimum(tooth.roll(-1, axis))
    seam = (inner > 0.95) * (target[:, CORE] < 0.1) * known[:, CORE]
    return (functional.softplus(logits[:, CORE]) * seam).sum() / (seam.sum() + 300)
