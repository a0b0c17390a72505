"""What the network is asked to minimise."""

from torch import Tensor
from torch.nn import functional


def segmentation_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy plus Dice over the whole batch, counting only where `known` is 1.

    MONAI's masked losses take one mask for all channels, but a binary label knows only one.
    """
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    axes = (0, *range(2, logits.ndim))
    chance, truth = logits.sigmoid() * known, target * known
    dice = (2 * (chance * truth).sum(axes) + 1) / ((chance + truth).sum(axes) + 1)
    loss: Tensor = (entropy * known).mean() + (1 - dice).mean()
    return loss
