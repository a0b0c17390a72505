"""Teeth that are not simply in their place: impacted ones, and a child's two sets."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from sts_napari.arrays import Array, box_around
from sts_napari.phantom.fields import blur
from sts_napari.phantom.jaws import Jaws, extract
from sts_napari.phantom.solids import height_along
from sts_napari.teeth.codes import is_left, is_upper

CROWN_MM = 8


@dataclass(frozen=True)
class _Copy:
    """A tooth's shape, to be planted elsewhere. Lengths are in mm."""

    code: int
    of: int
    edge: Array  # the voxel in the middle of its biting edge
    turn: Rotation | None = None
    size: float = 1.0
    length: float = np.inf  # what lies further from the biting edge is resorbed or not grown yet
    buried: bool = False


def with_impacted_teeth(jaws: Jaws, rng: np.random.Generator) -> Jaws:
    """Wisdom teeth that lean on their neighbours, and now and then a canine in the palate."""
    edges, copies, mm = _edges(jaws), [], 1 / jaws.step
    for quadrant in (10, 20, 30, 40):
        molar, canine = quadrant + 7, quadrant + 3
        deeper, outward = (-1 if is_upper(molar) else 1), (1 if is_left(molar) else -1)
        if molar in edges and rng.random() < 0.65:
            lean = rng.uniform(-20, 40 if is_upper(molar) else 90)
            shift = [deeper * rng.uniform(3, 10), 10.5 - lean / 22, outward * rng.uniform(0, 3)]
            turn = Rotation.from_rotvec([0, 0, deeper * lean], degrees=True)
            edge, length = edges[molar] + np.multiply(shift, mm), rng.choice([8, 12, 30, 30])
            copies.append(_Copy(molar + 1, molar, edge, turn, 0.92, length, buried=True))
        if canine in edges and is_upper(canine) and rng.random() < 0.3:
            turn = Rotation.from_rotvec([0, outward * rng.uniform(20, 60), 0], degrees=True)
            shift = [-rng.uniform(10, 15), rng.uniform(5, 8), -outward * rng.uniform(5, 10)]
            edge = edges[canine] + np.multiply(shift, mm)
            copies.append(_Copy(canine, canine, edge, turn, buried=True))
    return _replanted(jaws, [copy.code for copy in copies], copies)


def as_child(jaws: Jaws, rng: np.random.Generator) -> Jaws:
    """Primary teeth with short roots, over the germs of their successors."""
    edges, copies, gone = _edges(jaws), [], []
    young, shed = rng.random() < 0.3, rng.uniform(0, 0.4)

    def germ(code: int, depth: float) -> _Copy:
        edge = edges[code] - jaws.crownward[code] * depth / jaws.step
        return _Copy(code, code, edge, length=rng.uniform(7.5, 13), buried=True)

    for code, edge in edges.items():
        place = code % 10
        if place == 6 or (place <= 2 and not young) or (place <= 5 and rng.random() < shed):
            continue
        gone.append(code)
        if place == 7:
            copies.append(germ(code, rng.uniform(5, 10)))
        elif place <= 5:
            molar = code - place + 6
            model, size = (molar, 0.72) if place >= 4 and molar in edges else (code, 0.75)
            length = rng.uniform(8, 14)
            copies.append(_Copy(code + 40, model, edge, size=size, length=length))
            copies.append(germ(code, length * rng.uniform(0.8, 1) + 1.5))
    return _replanted(jaws, gone, copies)


def _edges(jaws: Jaws) -> dict[int, Array]:
    edges = {}
    for code, box in jaws.boxes().items():
        inside, way = jaws.teeth[box] == code, jaws.crownward[code]
        height = height_along(box, way)[inside]
        crown = height > height.max() - 4 / jaws.step
        middle = np.argwhere(inside)[crown].mean(axis=0) + [side.start for side in box]
        edges[code] = middle + way * (height.max() - height[crown].mean())
    return edges


def _replanted(jaws: Jaws, gone: list[int], copies: list[_Copy]) -> Jaws:
    """A copy that would lie mostly inside other teeth or outside the volume is left out."""
    left, edges, boxes = extract(jaws, np.isin(jaws.teeth, gone)), _edges(jaws), jaws.boxes(1)
    teeth, bone, crownward, mm = left.teeth, left.bone, dict(jaws.crownward), 1 / jaws.step
    germs = set(jaws.germs)
    for copy in copies:
        turn = copy.turn or Rotation.identity()
        way = turn.apply(jaws.crownward[copy.of])
        box = box_around(copy.edge - way * 11 * mm, (8 + 10 * abs(way)) * mm, teeth.shape)
        if not teeth[box].size:
            continue
        source = ndimage.gaussian_filter(
            np.float32(1) * (jaws.teeth[boxes[copy.of]] == copy.of), 0.6
        )
        matrix = turn.inv().as_matrix() / copy.size
        offset = matrix @ ([side.start for side in box] - copy.edge) + edges[copy.of]
        offset -= [side.start for side in boxes[copy.of]]
        shape = ndimage.affine_transform(source, matrix, offset, teeth[box].shape, order=1) > 0.5
        down = (float(copy.edge @ way) - height_along(box, way)) * jaws.step
        whole = shape.sum()
        shape &= down < copy.length
        free = shape & (teeth[box] == 0)
        if free.sum() < 0.85 * shape.sum() or whole < 0.7 * source.sum() * copy.size**3:
            continue
        teeth[box][free], crownward[copy.code] = copy.code, way
        if copy.buried:
            bone[box] |= blur(shape, 1.3 * mm) > 0.06
            bone[box] &= blur(shape & (down < CROWN_MM), 0.6 * mm) < 0.12  # the follicle
            germs |= {copy.code} if copy.length < 14 else set()
    return replace(
        jaws, teeth=teeth, bone=bone & (teeth == 0), crownward=crownward, germs=frozenset(germs)
    )
