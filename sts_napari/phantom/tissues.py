"""How much each tissue of a head absorbs, with air at 0 and dentine at about 1."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from sts_napari.arrays import Array, Box
from sts_napari.phantom.fields import blur, noise, ramp
from sts_napari.phantom.head import Head, build_head
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.solids import draw_egg, draw_rod, height_along


def absorption(jaws: Jaws, rng: np.random.Generator) -> tuple[Array, Array]:
    """The untreated head, and the share of each voxel that is pulp."""
    soft, head = rng.uniform(0.22, 0.46), build_head(jaws, rng)
    values = head.flesh * (soft + 0.02 * noise(head.flesh.shape, 5 / jaws.step, rng))
    values[head.plastic] = rng.uniform(0.25, 0.75)
    np.copyto(values, _bone(jaws, head, soft, rng), where=head.bone)

    pulps = np.zeros(values.shape, np.float16)
    dentine, enamel = rng.uniform(0.95, 1.1), rng.uniform(1.25, 1.9)
    ligament, pulp = rng.uniform(0.05, 0.75), rng.uniform(0.45, 0.85)
    for code, box in jaws.boxes(margin=2).items():
        inside, around, region = jaws.teeth[box] == code, head.bone[box], values[box]
        down = below_the_edge(jaws, code, box)
        depth = ndimage.distance_transform_edt(inside).astype(np.float32) * jaws.step
        crown = rng.uniform(7, 9.5) * (0.7 if code > 50 else 1)

        # The socket: a dense wall, and inside it the ligament, which is often too thin to show.
        halo = ndimage.gaussian_filter(inside.astype(np.float32), 0.4 / jaws.step)
        wall = around * ramp(halo, 0.005, 0.05) * rng.uniform(0, 0.8)
        region += wall * (rng.uniform(0.75, 0.95) - region).clip(0)
        shows = ramp(noise(inside.shape, 4 / jaws.step, rng), -1.5, 1) * ligament
        region += around * ramp(halo, 0.08, 0.25) * shows * (soft - region)

        cap = rng.uniform(1.1, 2.2) * (0.6 if code > 50 else 1) * np.sqrt(ramp(down, crown, 1))
        tooth = dentine * (1 - rng.uniform(0, 0.18) * ramp(down, crown, 22))
        tooth = tooth + (enamel - dentine) * ramp(cap - depth, -0.25, 0.15) * (cap > 0)
        if code in jaws.germs:
            hollow = _open_pulp(inside, down, jaws.step)
        else:
            hollow = _pulp(inside, depth, down, jaws.step, rng)
        tooth += hollow * (soft - tooth) * (0.9 if code in jaws.germs else pulp)
        if rng.random() < 0.05:  # decay
            spot = rng.choice(np.argwhere(inside & (down < max(crown, down[inside].min() + 1))))
            draw_egg(tooth, spot, rng.uniform(1, 2.5, 3) / jaws.step, rng.uniform(0.4, 0.7))
        np.copyto(region, tooth, where=inside, casting="same_kind")
        pulps[box][inside] = hollow[inside]
    return values, pulps


def below_the_edge(jaws: Jaws, code: int, box: Box) -> Array:
    """For each voxel of a box, the mm along a tooth from its biting edge."""
    height = height_along(box, jaws.crownward[code])
    down: Array = (height[jaws.teeth[box] == code].max() - height) * jaws.step
    return down


def _pulp(inside: Array, depth: Array, down: Array, step: float, rng: np.random.Generator) -> Array:
    """A chamber in the thickest part, and a canal along the middle of each root."""
    chamber = ramp(depth - depth.max() * rng.uniform(0.55, 0.95), -0.2, 0.3)
    canals = skeletonize(inside) & (down > 5)
    width = rng.uniform(0.25, 0.55) / step
    canal = ndimage.gaussian_filter(canals.astype(np.float32), width) * 6.3 * width**2
    hollow: Array = np.maximum(chamber, np.minimum(canal * ramp(depth, 0.2, 1.6) * 1.2, 1))
    return hollow * ramp(down, 3.5, 5.5)


def _open_pulp(inside: Array, down: Array, step: float) -> Array:
    """A germ is a cap whose wall thins out towards the end where it still grows."""
    end = float(down[inside].max())
    depth = ndimage.distance_transform_edt(inside | (down > end - step)) * step
    return ramp(depth - 0.6 - (end - down) * 0.35, -0.2, 0.2)


def _bone(jaws: Jaws, head: Head, soft: float, rng: np.random.Generator) -> Array:
    """A cortex of changing thickness around trabeculae that range from sparse to solid."""
    shape, step = head.bone.shape, jaws.step
    broad = noise(shape, 14 / step, rng)
    within = blur(head.bone | (jaws.teeth > 0), rng.uniform(0.8, 1.7) / step)
    cortex = ramp(within - 0.09 * broad, 0.9, 0.8)
    fine = noise(shape, max(rng.uniform(0.55, 1.3) / step, 1), rng)
    if rng.random() < 0.5:
        fine = 1.3 - 1.65 * abs(fine)  # plates instead of beads
    # The lower jaw is the denser one: there a root is often no brighter than its bone.
    lower = ramp((np.arange(shape[0], dtype=np.float32) - jaws.bite[0]) * step, -5, 5)[
        :, None, None
    ]
    density = (
        rng.uniform(0.2, 0.7) + rng.uniform(0, 0.3) * lower + 0.16 * noise(shape, 7 / step, rng)
    )
    spongy = np.clip(density + fine * rng.uniform(0.12, 0.4), 0, 1)
    spongy[head.dense] = rng.uniform(0.95, 1.2)
    _add_canals(jaws, spongy, rng)
    dense = rng.uniform(0.8, 1.1) - rng.uniform(0, 0.2) * (1 - lower) + 0.04 * broad + 0.02 * fine
    values: Array = soft + (dense - soft) * np.maximum(cortex, spongy)
    return values


def _add_canals(jaws: Jaws, spongy: Array, rng: np.random.Generator) -> None:
    """Walled tubes for the nerves, which in a slice look like roots with their pulp."""
    incisive = [(-12, 9, 0), (-28, 17, 0)]
    mandibular = [[(26, 16, 21 * s), (27, 35, 29 * s), (15, 58, 39 * s)] for s in (-1, 1)]
    for course in (incisive, *mandibular):
        for start, end in pairwise(jaws.bite + (course + rng.normal(0, 1.5, 3)) / jaws.step):
            radius = rng.uniform(1, 2)
            draw_rod(spongy, [start, end], (radius + 0.5) / jaws.step, rng.uniform(0.6, 1))
            draw_rod(spongy, [start, end], radius / jaws.step, 0)
