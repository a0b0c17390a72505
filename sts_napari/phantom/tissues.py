"""How much each tissue of a head absorbs, with air at 0 and dentine at about 1."""

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from sts_napari.arrays import Array, Mask
from sts_napari.phantom.fields import blur, noise, ramp
from sts_napari.phantom.jaws import Jaws

METAL = 4.0


def absorption(jaws: Jaws, rng: np.random.Generator, restored: float) -> tuple[Array, Mask]:
    """The head, and its teeth: some of those in `jaws` may have become implants.

    `restored` is the chance that a tooth carries metal.
    """
    soft = rng.uniform(0.25, 0.48)
    near_teeth = blur(jaws.teeth > 0, 4 / jaws.step)
    bone = jaws.bone | _other_bones(jaws, near_teeth, rng)
    head = _flesh(jaws, bone, near_teeth, soft, rng)
    np.copyto(head, _bone(jaws, bone, near_teeth, soft, rng), where=bone)

    teeth = jaws.teeth.copy()
    dentine, enamel = rng.uniform(0.95, 1.1), rng.uniform(1.3, 1.9)
    ligament, pulp = rng.uniform(0.05, 0.75), rng.uniform(0.5, 0.85)
    margin = round(2 / jaws.step)
    for code, tight in enumerate(ndimage.find_objects(jaws.teeth), 1):
        if tight is None:
            continue
        box = tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in tight)
        inside, around, region = jaws.teeth[box] == code, jaws.bone[box], head[box]
        down = _below_the_biting_edge(inside, around) * jaws.step
        depth = ndimage.distance_transform_edt(inside) * jaws.step
        crown = rng.uniform(7, 9.5)

        # The socket: a dense wall, and inside it the ligament, which is often too thin to show.
        halo = ndimage.gaussian_filter(inside.astype(np.float32), 0.4 / jaws.step)
        wall = around * ramp(halo, 0.005, 0.05) * rng.uniform(0, 0.8)
        region += wall * (rng.uniform(0.75, 0.95) - region)
        shows = ramp(noise(inside.shape, 4 / jaws.step, rng), -1.5, 1) * ligament
        region += around * ramp(halo, 0.08, 0.25) * shows * (soft - region)

        cap = rng.uniform(1.3, 2.2) * np.sqrt(ramp(down, crown, 1))
        tooth = dentine * (1 - rng.uniform(0, 0.18) * ramp(down, crown, 22))
        tooth = tooth + (enamel - dentine) * ramp(cap - depth, -0.25, 0.15) * (cap > 0)
        hollow = _pulp(inside, depth, down, jaws.step, rng)
        filled = rng.random() < restored / 2
        tooth += hollow * (METAL * 0.6 - tooth if filled else (soft - tooth) * pulp)
        if rng.random() < restored:
            work = rng.choice(["filling", "crown", "implant"], p=[0.6, 0.28, 0.12])
            if work == "filling":
                spot = noise(inside.shape, 4 / jaws.step, rng) > 0
                tooth[spot & (down < rng.uniform(2.5, 5))] = METAL * rng.uniform(0.4, 1)
            else:
                tooth[(down < crown) & (depth < 1.5)] = METAL
            if work == "implant":
                tooth[down >= crown] = METAL * 0.8
                teeth[box][inside] = 0
        np.copyto(region, tooth, where=inside, casting="same_kind")
    return head, teeth


def _below_the_biting_edge(inside: Array, bone: Array) -> Array:
    """Voxels along the tooth from its biting edge, which is the end away from the bone."""
    points = np.argwhere(inside)
    axis = np.array([1.0, 0, 0])
    if bone.any():
        away = points.mean(axis=0) - np.argwhere(bone).mean(axis=0)
        axis = away / (np.linalg.norm(away) + 1e-6) + [np.sign(away[0]) * 0.7, 0, 0]
        axis /= np.linalg.norm(axis) + 1e-6
    down: Array = (points @ axis).max() - np.einsum("i...,i", np.indices(inside.shape), axis)
    return down


def _pulp(inside: Array, depth: Array, down: Array, step: float, rng: np.random.Generator) -> Array:
    """A chamber in the thickest part, and a canal along the middle of each root."""
    chamber = ramp(depth - depth.max() * rng.uniform(0.6, 0.95), -0.2, 0.3)
    canals = skeletonize(inside) & (down > 5)
    width = rng.uniform(0.3, 0.5) / step
    canal = ndimage.gaussian_filter(canals.astype(np.float32), width) * 6.3 * width**2
    hollow: Array = np.maximum(chamber, np.minimum(canal * ramp(depth, 0.2, 1.6) * 1.2, 1))
    return hollow * ramp(down, 3.5, 5.5)


def _other_bones(jaws: Jaws, near_teeth: Array, rng: np.random.Generator) -> Array:
    """Lumps and plates away from the teeth, standing in for the spine and the rest of the skull."""
    field = noise(jaws.bone.shape, rng.uniform(7, 14) / jaws.step, rng)
    lumps = field > rng.uniform(0.8, 2.2)
    plates = abs(field + 0.8) < rng.uniform(-0.05, 0.12)
    bones: Array = (lumps | plates) & (near_teeth < 0.002)
    return bones


def _flesh(
    jaws: Jaws, bone: Array, near_teeth: Array, soft: float, rng: np.random.Generator
) -> Array:
    shape, step = bone.shape, jaws.step
    body = blur(bone, 7 / step)
    # The face ends in front of the jaws; behind them the head goes on.
    body = np.maximum.accumulate(body, axis=1) > rng.uniform(0.01, 0.06)
    gums = blur(bone, 1.2 / step) > 0.06
    air = noise(shape, rng.uniform(8, 16) / step, rng) + near_teeth * rng.uniform(0, 7)
    body &= gums | (air < rng.uniform(0.7, 1.8))
    flesh: Array = body * (soft + 0.02 * noise(shape, 5 / step, rng))
    return flesh


def _bone(
    jaws: Jaws, bone: Array, near_teeth: Array, soft: float, rng: np.random.Generator
) -> Array:
    """A cortex of changing thickness around trabeculae that range from sparse to solid."""
    shape, step = bone.shape, jaws.step
    broad = noise(shape, 14 / step, rng)
    within = blur(bone | (jaws.teeth > 0), rng.uniform(0.8, 1.7) / step)
    cortex = ramp(within - 0.09 * broad, 0.9, 0.8)
    fine = noise(shape, rng.uniform(0.6, 1.2) / step, rng)
    if rng.random() < 0.5:
        fine = 1.3 - 1.65 * abs(fine)  # plates instead of beads
    density = rng.uniform(0.25, 0.75) + 0.16 * noise(shape, 7 / step, rng)
    spongy = np.clip(density + fine * rng.uniform(0.12, 0.4), 0, 1)
    dense = rng.uniform(0.8, 1.12) + 0.04 * broad + 0.02 * fine
    values: Array = soft + (dense - soft) * np.maximum(cortex, spongy)
    # Sinuses: air or swollen lining in the bone above the teeth, with the roots left covered.
    sinus = (within > 0.8) & (broad < -0.4) & (near_teeth < 0.1)
    sinus[len(bone) * 2 // 5 :] = False
    values[sinus] = rng.choice([0, 0, soft])
    return values
