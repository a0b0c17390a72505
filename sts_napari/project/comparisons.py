"""Pictures of an old and a new draft of a check case, side by side."""

from pathlib import Path

import numpy as np
from PIL import Image

from sts_napari.arrays import Array, Mask, bounding_box
from sts_napari.project.project import Project
from sts_napari.scans import Scan
from sts_napari.scans.preview import grey_window

WIDTH = 600
# By 2 * (in the label) + (in the draft): nothing, too much, missed, right.
TINTS = np.array([(0, 0, 0), (255, 150, 0), (40, 130, 255), (60, 190, 110)])
STRENGTHS = np.array([0, 0.85, 0.85, 0.22])


def comparison(scan: Scan, label: Mask, drafts: tuple[Mask, Mask]) -> Image.Image:
    """Only the teeth, so no burned-in text. Of a CBCT, the axial slice where they differ most."""
    box = bounding_box(label | drafts[0] | drafts[1], margin=8)
    if not label[box].size:
        return Image.new("RGB", (2 * WIDTH, 1))
    planes: list[Array] = [array[box] for array in (scan.array, label, *drafts)]
    if label.ndim == 3:
        level = ((planes[2] > 0) != (planes[3] > 0)).sum(axis=(1, 2)).argmax()
        planes = [array[level] for array in planes]
    low, high = grey_window(scan.array[box])
    grey = np.clip((planes[0].astype(np.float32) - low) / (high - low), 0, 1)[..., None] * 255
    sides = []
    for draft in planes[2:]:
        sort = 2 * (planes[1] > 0) + (draft > 0)
        tinted = grey + (TINTS[sort] - grey) * STRENGTHS[sort][..., None]
        sides.append(np.pad(tinted.astype(np.uint8), ((0, 0), (3, 3), (0, 0))))
    down, across = np.multiply(sides[0].shape[:2], scan.geometry.spacing[-2:])
    size = 2 * WIDTH, max(round(WIDTH * down / across), 1)
    return Image.fromarray(np.hstack(sides)).resize(size, Image.Resampling.BILINEAR)


def keep_comparisons(project: Project, model_id: int, pictures: dict[int, Image.Image]) -> None:
    """`pictures` are by case."""
    project.comparisons.mkdir(parents=True, exist_ok=True)
    for case_id, picture in pictures.items():
        picture.save(project.comparisons / f"{case_id:06d}-{model_id}.png", compress_level=1)


def comparisons_of(project: Project, model_id: int) -> dict[int, Path]:
    files = sorted(project.comparisons.glob(f"*-{model_id}.png"))
    return {int(file.name.partition("-")[0]): file for file in files}
