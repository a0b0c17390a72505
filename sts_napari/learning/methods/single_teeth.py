"""Making more dentitions by removing or rescaling single teeth in a patch."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from sts_napari.learning.appearance import blur
from sts_napari.learning.network import CORE, TOOTH
from sts_napari.learning.patches import Batch
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.split import grow_teeth

CHANGED = 0.3  # of a patch's teeth
SCALES = 0.8, 1.2


def with_changed_teeth(batch: Batch, chance: float, rng: np.random.Generator) -> Batch:
    """In place. A binary label does not tell single teeth, so its patches stay as they are."""
    for row in np.flatnonzero(rng.random(len(batch.image)) < chance):
        image, target = batch.image[row], batch.target[row]
        teeth = grow_teeth((target[TOOTH] > 0.05).numpy(), target[CORE].numpy(), 10)
        background = blur(image * (1 - target[TOOTH]), 16) / blur(1 - target[:1], 16).clamp(0.02)
        for code in teeth_in(teeth):
            if rng.random() < CHANGED:
                inside = torch.from_numpy(teeth == code)
                scale = rng.uniform(*SCALES) if rng.random() < 0.5 else 0
                _replace(image, target, inside, background, scale)
    return batch


def _replace(
    image: Tensor, target: Tensor, inside: Tensor, background: Tensor, scale: float
) -> None:
    """Take the tooth out, and put it back at that scale unless that is 0."""
    planes = torch.cat([image, target * inside]).numpy()
    image[:], target[:] = background.where(inside, image), target * ~inside
    if scale:
        centre, shrink = np.argwhere(inside.numpy()).mean(0), np.eye(inside.ndim) / scale
        moved = [
            ndimage.affine_transform(p, shrink, centre * (1 - 1 / scale), order=1) for p in planes
        ]
        grey, tooth = torch.from_numpy(np.stack(moved)).split([1, len(target)])
        image.lerp_(grey, tooth[TOOTH])
        target[:] = tooth.where(tooth[TOOTH] > 0.5, target.maximum(tooth))
