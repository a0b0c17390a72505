"""Putting crowns, bridges and implants into a real panoramic."""

import numpy as np

from sts_napari.arrays import Array, Mask, box_around
from sts_napari.phantom.fields import blur, noise, ramp
from sts_napari.teeth.survey import Survey, Tooth, survey


def with_prostheses(image: Mask, mask: Mask, rng: np.random.Generator) -> tuple[Mask, Mask]:
    """The changed 8-bit image, and its mask without the teeth that were replaced.

    Other teeth get the same metal crowns and stay teeth, so that only the root tells them apart.
    """
    teeth, grey, result = survey(mask), image.astype(np.float32), mask.copy()
    length = float(np.median([tooth.box[0].stop - tooth.box[0].start for tooth in teeth.values()]))
    upper = {code: _is_upper(tooth, list(teeth.values())) for code, tooth in teeth.items()}
    mm, metal, shine = length / 22, np.zeros(mask.shape, np.float32), rng.uniform(215, 255)
    for code, role in _roles(teeth, upper, rng).items():
        box = box_around(teeth[code].centre, [length, 0.6 * length], mask.shape)
        inside, neck = mask[box] == code, rng.uniform(7, 10) * mm
        down, across = _tooth_axes(inside, upper=upper[code])
        if role != "crown":
            _heal(grey[box], inside, mask[box] > 0, mm, rng)
            result[box][inside] = 0
        if role == "implant":
            way = (down - neck) / (rng.uniform(8, 13) * mm)
            thread = 0.25 * np.sin(down / mm * rng.uniform(6, 10)) * (way > 0)
            radius = rng.uniform(1.6, 2.5) * (1 - rng.uniform(0, 0.4) * way.clip(0) ** 2) + thread
            metal[box] += ramp(radius - abs(across) / mm, -0.1, 0.3) * (way > -0.15) * (way < 1)
        if role != "implant" or rng.random() < 0.7:
            crown = blur(inside & (down < neck), 0.7 * mm)
            metal[box] += ramp(crown, 0.5, 0.75)
            if role == "pontic":  # the bar that joins it to its neighbours
                wide = np.ptp(across[inside]) / 2 + 1.5 * mm
                metal[box] += ramp(abs(down - neck / 2) / mm, 2, 1.5) * (abs(across) < wide)
    grey += blur(metal.clip(0, 1), 0.12 * mm) * (shine - grey).clip(0)
    return grey.clip(0, 255).astype(np.uint8), result


def _roles(teeth: Survey, upper: dict[int, bool], rng: np.random.Generator) -> dict[int, str]:
    """Single crowns, a few implants, and a bridge of one or two pontics between crowned teeth."""
    roles = {}
    for jaw in (True, False):
        row = sorted(
            (code for code in teeth if upper[code] == jaw), key=lambda c: teeth[c].centre[1]
        )
        for code in row:
            if (draw := rng.random()) < 0.3:
                roles[code] = "implant" if draw < 0.1 else "crown"
        span = int(rng.integers(3, 5))
        if len(row) >= span and rng.random() < 0.6:
            start = int(rng.integers(len(row) - span + 1))
            first, *middle, last = row[start : start + span]
            roles |= {first: "crown", last: "crown"} | dict.fromkeys(middle, "pontic")
    return roles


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
