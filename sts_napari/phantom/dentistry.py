"""What dentists leave in a mouth. Fillings and crowns belong to their tooth; the rest does not."""

import numpy as np
from scipy import ndimage

from sts_napari.arrays import Array, Box, Mask
from sts_napari.phantom.fields import noise
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.solids import draw_egg, draw_rod
from sts_napari.phantom.tissues import below_the_edge
from sts_napari.teeth.codes import ROWS

METAL, CROWN_MM = 5.0, 8.0
WORK = {"filling": 0.5, "crown": 0.27, "implant": 0.11, "pontic": 0.07, "stump": 0.05}


def treat(jaws: Jaws, head: Array, pulp: Array, rng: np.random.Generator) -> Mask:
    """Put the work into `head`, and return what are still teeth."""
    teeth, chance = jaws.teeth.copy(), rng.choice([0, 0.1, 0.3, 0.6], p=[0.3, 0.3, 0.28, 0.12])
    erupted = {
        code: box
        for code, box in jaws.boxes(margin=2).items()
        if code not in jaws.germs and abs(jaws.crownward[code][0]) > 0.7
    }
    for code, box in erupted.items():
        inside, region = jaws.teeth[box] == code, head[box]
        if rng.random() < chance / 2:  # a root filling
            region += inside * pulp[box] * (METAL * rng.uniform(0.4, 0.8) - region)
        if rng.random() >= chance * (1.3 if code % 10 > 3 else 0.6):
            continue
        down, work = below_the_edge(jaws, code, box), rng.choice([*WORK], p=[*WORK.values()])
        crown = inside & (down < CROWN_MM)
        if work == "filling":
            spot = noise(inside.shape, 4 / jaws.step, rng) > rng.uniform(-0.6, 0.3)
            region[spot & crown & (down < rng.uniform(2.5, 6))] = METAL * rng.uniform(0.35, 1.3)
        elif work == "stump":  # a retained root
            region[crown], teeth[box][crown] = 0.3, 0
        else:
            outer = ndimage.distance_transform_edt(inside) * jaws.step < rng.uniform(1, 2.5)
            region[crown & (outer | (work != "crown"))] = METAL * rng.uniform(0.5, 1.4)
        if work in ("implant", "pontic") and (root := inside & ~crown).any():
            _heal(region, root, jaws.bone[box], jaws.step, rng)
            teeth[box][inside] = 0
            if work == "implant":
                neck = np.argwhere(root & (down < down[root].min() + 2)).mean(axis=0)
                tip = neck - jaws.crownward[code] * rng.uniform(7, 12) / jaws.step
                draw_rod(region, [neck, tip], rng.uniform(1.6, 2.4) / jaws.step, METAL * 0.75)
    if rng.random() < 0.15:
        _brackets(jaws, erupted, head, rng)
    return teeth


def _heal(region: Array, root: Array, bone: Array, step: float, rng: np.random.Generator) -> None:
    """Fill a socket with what lies round it."""
    socket = ndimage.maximum_filter(root, 3) & (root | bone)
    in_bone = ndimage.gaussian_filter(bone.astype(np.float32), 2.5 / step, truncate=2) > 0.2
    level = float(np.quantile(region[bone], 0.4)) if bone.any() else 0.5
    texture = level + 0.12 * noise(root.shape, max(0.9 / step, 1), rng)
    region[socket] = np.where(in_bone, texture, 0.33)[socket]


def _brackets(jaws: Jaws, teeth: dict[int, Box], head: Array, rng: np.random.Generator) -> None:
    """One on the outside of each crown, and a wire through them."""
    tongue, mm = np.add(jaws.bite, [0, 28 / jaws.step, 0]), 1 / jaws.step
    for row in ROWS[:2]:
        places = []
        for code in (code for code in row if code in teeth and code % 10 < 8):
            box = teeth[code]
            band = (jaws.teeth[box] == code) & (abs(below_the_edge(jaws, code, box) - 4) < 1)
            if band.any():
                points = np.argwhere(band) + [side.start for side in box]
                outward = (points.mean(axis=0) - tongue) * [0, 1, 1]
                outward /= np.linalg.norm(outward)
                reach = ((points - points.mean(axis=0)) * outward).sum(axis=1).max()
                places.append(points.mean(axis=0) + outward * (reach + 0.9 * mm))
        metal = np.zeros(head.shape, bool)
        for place in places:
            draw_egg(metal, place, rng.uniform(1.2, 1.9, 3) * mm)
        if len(places) > 1 and rng.random() < 0.8:
            draw_rod(metal, places, max(0.4 * mm, 0.7))
        head[metal & (jaws.teeth == 0)] = METAL * rng.uniform(0.7, 1.2)
