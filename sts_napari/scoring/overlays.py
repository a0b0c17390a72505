"""Pictures of drafts beside the truth, tinted by where they are right and wrong."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.scans import Scan
from sts_napari.scans.preview import as_greys, grey_window

WIDTH = 600
# By 2 * (in the label) + (in the draft): nothing, too much, missed, right.
TINTS = np.array([(0, 0, 0), (255, 150, 0), (40, 130, 255), (60, 190, 110)])
STRENGTHS = np.array([0, 0.85, 0.85, 0.22])


def comparison(scan: Scan, label: Mask, drafts: Sequence[Mask]) -> Image.Image:
    """One draft, or two side by side. Only the true teeth are shown, so no burned-in text.

    Of a CBCT, the axial slice where the two differ most, or the one differs most from the label.
    """
    box, width = bounding_box(label | drafts[0] | drafts[-1], margin=8), len(drafts) * WIDTH
    if not label[box].size:
        return Image.new("RGB", (width, 1))
    # A stray piece of a draft may lie at a panoramic's edge, where the text is.
    near, seen = bounding_box(label[box], margin=label.shape[-1] // 40), scan.array[box]
    shown = np.full_like(seen, seen.min()) if label.ndim == 2 else seen.copy()
    shown[near] = seen[near]
    planes: list[Array] = [shown, *(array[box] for array in (label, *drafts))]
    if label.ndim == 3:
        level = ((planes[-2] > 0) != (planes[-1] > 0)).sum(axis=(1, 2)).argmax()
        planes = [array[level] for array in planes]
    grey, sides = as_greys(planes[0], grey_window(seen))[..., None], []
    for draft in planes[2:]:
        sort = 2 * (planes[1] > 0) + (draft > 0)
        tinted = grey + (TINTS[sort] - grey) * STRENGTHS[sort][..., None]
        sides.append(np.pad(tinted.astype(np.uint8), ((0, 0), (3, 3), (0, 0))))
    down, across = np.multiply(sides[0].shape[:2], scan.geometry.spacing[-2:])
    size = width, max(round(WIDTH * down / across), 1)
    return Image.fromarray(np.hstack(sides)).resize(size, Image.Resampling.BILINEAR)
