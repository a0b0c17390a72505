"""Putting implants and pontics into a real panoramic, in place of some of its teeth."""

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Mask, box_around
from sts_napari.phantom.fields import blur, noise, ramp
from sts_napari.teeth.survey import Tooth, survey


def with_prostheses(image: Mask, mask: Mask, rng: np.random.Generator) -> tuple[Mask, Mask]:
    """The changed 8-bit image, and its mask without the teeth that were replaced."""
    teeth, grey, mask = survey(mask), image.astype(np.float32), mask.copy()
    length = float(np.median([tooth.box[0].stop - tooth.box[0].start for tooth in teeth.values()]))
    for code in rng.permutation(list(teeth))[: rng.integers(2, 7)]:
        tooth = teeth[code]
        box = box_around(tooth.centre, [length, 0.6 * length], mask.shape)
        inside = mask[box] == code
        down, across = _tooth_axes(inside, upper=_is_upper(tooth, list(teeth.values())))
        view, mm = grey[box], length / 22
        _heal(view, inside, mask[box] > 0, mm, rng)
        neck, metal = rng.uniform(7, 10) * mm, np.zeros(inside.shape, np.float32)
        implant = rng.random() < 0.75
        if implant:
            way = (down - neck) / (rng.uniform(8, 13) * mm)
            thread = 0.25 * np.sin(down / mm * rng.uniform(6, 10))
            radius = (
                rng.uniform(1.6, 2.5) * (1 - rng.uniform(0, 0.4) * way.clip(0) ** 2)
                + thread * (way > 0)
            ) * mm
            metal += ramp(radius - abs(across), -0.1 * mm, 0.3 * mm) * (way > -0.15) * (way < 1)
        if not implant or rng.random() < 0.7:
            crown = ndimage.binary_erosion(inside, iterations=2) & (down < neck - 0.5 * mm)
            metal = np.maximum(metal, ramp(blur(crown, 0.7 * mm), 0.45, 0.7))
        view += blur(metal, 0.12 * mm) * (rng.uniform(205, 255) - view).clip(0)
        mask[box][inside] = 0
    return grey.clip(0, 255).astype(np.uint8), mask


def _is_upper(tooth: Tooth, all_teeth: list[Tooth]) -> bool:
    near = sorted(all_teeth, key=lambda other: abs(other.centre[1] - tooth.centre[1]))[:6]
    heights = [other.centre[0] for other in near]
    return tooth.centre[0] <= (min(heights) + max(heights)) / 2


def _tooth_axes(inside: Array, *, upper: bool) -> tuple[Array, Array]:
    """Pixels from the biting edge towards the root, and from the tooth's long axis."""
    points = np.argwhere(inside)
    lean = np.clip(np.polyfit(points[:, 0], points[:, 1], 1)[0], -0.5, 0.5)
    rows, columns = np.indices(inside.shape) - points.mean(axis=0)[:, None, None]
    down = (rows + lean * columns) * (-1 if upper else 1) / np.hypot(1, lean)
    return down - down[inside].min(), (columns - lean * rows) / np.hypot(1, lean)


def _heal(grey: Array, tooth: Array, all_teeth: Array, mm: float, rng: np.random.Generator) -> None:
    """Fill a tooth's place with the grey of what surrounds it, and some trabeculae."""
    around = ~all_teeth
    weight = around + np.float32(0.01)  # never zero, even amid a crowd of teeth
    filled = blur(grey * weight, 2.5 * mm) / blur(weight, 2.5 * mm)
    filled += 2.5 * noise(grey.shape, 0.6 * mm, rng) + 2 * noise(grey.shape, 2 * mm, rng)
    share = ramp(blur(tooth, 0.3 * mm), 0.05, 0.4) * (tooth | around)
    grey += share * (filled - grey)
