"""A simulated panoramic X-ray."""

import numpy as np

from sts_napari.arrays import Array, Mask
from sts_napari.phantom.fields import blur, noise, ramp
from sts_napari.phantom.tooth import Tooth, dentition

FIELD_MM = 215.0
DEPTHS = np.linspace(-5.5, 5.5, 12, dtype=np.float32)  # where each ray samples a tooth


def simulate_panoramic(rng: np.random.Generator, width: int = 1280) -> tuple[Mask, Mask]:
    """An 8-bit image half as high as it is wide, and its FDI mask."""
    shape, step = (width // 2, width), FIELD_MM / width
    y, x = np.indices(shape, np.float32) * step
    x -= FIELD_MM / 2 + rng.normal(0, 2)
    smile, gap = rng.uniform(0.0008, 0.0032), rng.uniform(0.4, 1.5)
    y += smile * x**2 - rng.uniform(52, 58)  # now 0 along the bite
    image = _bones(x, y, step, rng)
    mask = np.zeros(shape, np.uint8)
    for tooth in dentition(rng):
        down = (-y if tooth.upper else y) - gap - rng.uniform(0, 0.7)
        lean = tooth.along * (0.002 if tooth.upper else 0.0055) + rng.normal(0, 0.03)
        along = x - tooth.along - lean * (down - 3)
        near = (abs(along) < tooth.width) & (down > -1) & (down < tooth.length + 1)
        density, inside = _project(tooth, along[near], down[near], rng)
        image[near] += density
        mask[near] = np.where(inside, tooth.code, mask[near])
    image = blur(image, 0.16 / step) + 0.012 * noise(shape, 1.2, rng)
    return (255 * ramp(image, 0, 1.15) ** rng.uniform(0.85, 1.2)).astype(np.uint8), mask


def _project(
    tooth: Tooth, along: Array, down: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    depth = tooth.depth(along[:, None], DEPTHS, down[:, None])
    deepest = depth.max(axis=1)
    enamel = ramp(depth, 1.4, 1.0) * ramp(down, tooth.crown, tooth.crown / 2)[:, None]
    thickness = (ramp(depth, -0.3, 0.3) * (1 + 0.6 * enamel)).mean(axis=1)
    # A root takes the place of bone, so it adds less than the crown does.
    solid = 0.07 + 0.17 * ramp(down, tooth.crown + 3, tooth.crown - 1)
    density = 0.24 * thickness + solid * ramp(deepest, -0.1, 0.4)
    # The pulp follows the deepest line of each root; the ligament is a dark line around it.
    way = np.clip((down - tooth.crown) / tooth.root, 0, 1)
    canal = tooth.width * (0.2 if tooth.place >= 6 else 0.36) * (1 - 0.8 * way**1.7)
    density -= 0.09 * ramp(deepest / canal, 0.6, 0.85) * ramp(down, 3.5, 5.5)
    density -= 0.06 * ramp(abs(deepest + 0.2), 0.3, 0.05) * (down > tooth.crown + 1)
    if tooth.place > 3 and rng.random() < 0.15:
        filling = np.hypot((along - rng.normal(0, 1)) / 1.5, down - 1) < rng.uniform(1.5, 2.6)
        density += 0.6 * (filling & (deepest > 0))
    return density, deepest > 0


def _bones(x: Array, y: Array, step: float, rng: np.random.Generator) -> Array:
    side, crest = abs(x), rng.uniform(8.5, 10.5) + noise(x.shape, 12 / step, rng) * 0.6
    border = 39 - np.maximum(side - 62, 0) ** 2 / 42
    top = crest - np.maximum(side - 64, 0) ** 2 / 5
    mandible = ramp(y - top, -1, 2) * ramp(border - y, -0.5, 0.8) * ramp(side, 98, 95)
    sinus = np.hypot((side - 42) / 19, (y + 33) / 13) + 0.07 * noise(x.shape, 8 / step, rng)
    maxilla = ramp(-y - crest, -1, 2) * ramp(side, 70, 62) * (0.3 + 0.7 * ramp(sinus, 0.9, 1))
    trabeculae = 1 + 0.07 * noise(x.shape, 0.7 / step, rng) + 0.08 * noise(x.shape, 5 / step, rng)
    image: Array = 0.1 + (0.27 * mandible + 0.23 * maxilla) * trabeculae
    image += 0.1 * mandible * ramp(border - y, 5, 3)  # the lower cortex
    image += 0.1 * ramp(abs(sinus - 1), 0.05, 0)
    image += 0.2 * ramp(abs(y + 30 - side * 0.06), 1.6, 0.2) * ramp(side, 62, 40)  # the palate
    image += 0.13 * np.exp(-((x / 13) ** 2))  # the spine's ghost
    image += 0.1 * ramp(side, 35, 85) * ramp(y, 48, 25) + 0.025 * noise(x.shape, 18 / step, rng)
    return image
