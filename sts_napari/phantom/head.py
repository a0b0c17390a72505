"""What lies round the jaws: the other bones, flesh, air, and the scanner's rests.

Places are mm from where the front teeth meet: down, back, and to the patient's left.
"""

from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array, bounding_box
from sts_napari.phantom.fields import blur, noise
from sts_napari.phantom.jaws import Jaws
from sts_napari.phantom.solids import Point, draw_egg, draw_rod, egg


@dataclass(frozen=True)
class Head:
    """Each is true where that is; `bone` includes the jaws."""

    bone: Array
    flesh: Array
    plastic: Array
    dense: Array  # bone that is solid all through, and can look like a root


class _Sculptor:
    """Draws in mm from the bite, on a head of its own proportions, never twice quite alike."""

    def __init__(self, jaws: Jaws, rng: np.random.Generator) -> None:
        self.rng, self._bite, self._step = rng, jaws.bite, jaws.step
        self._scale = rng.uniform(0.92, 1.08, 3) / jaws.step

    def at(self, place: Point) -> Array:
        return np.asarray(self._bite + (place + self.rng.normal(0, 1.2, 3)) * self._scale)

    def radii(self, radii: Point) -> Array:
        return np.asarray(radii * self._scale * self.rng.uniform(0.9, 1.1, 3))

    def egg(self, into: Array, centre: Point, radii: Point, value: bool = True) -> None:
        draw_egg(into, self.at(centre), self.radii(radii), value)

    def rod(self, into: Array, through: list[Point], radius: float, value: bool = True) -> None:
        width = radius * self.rng.uniform(0.75, 1.25) / self._step
        draw_rod(into, [self.at(place) for place in through], width, value)


def build_head(jaws: Jaws, rng: np.random.Generator) -> Head:
    shape, mm, sculptor = jaws.bone.shape, 1 / jaws.step, _Sculptor(jaws, rng)
    near_teeth, rough = blur(jaws.teeth > 0, 4 * mm), noise(shape, rng.uniform(6, 11) * mm, rng)
    bone, flesh, plastic, dense = (np.zeros(shape, bool) for _ in range(4))
    _skull(sculptor, bone, dense, rough)
    _spine(sculptor, bone, dense)
    bone = (bone & (near_teeth < 0.02)) | jaws.bone

    sculptor.egg(flesh, (-12, 58, 0), (68, 68, 64))
    sculptor.egg(flesh, (-85, 88, 0), (82, 104, 82))
    sculptor.egg(flesh, (-38, -6, 0), (22, 18, 14))
    sculptor.rod(flesh, [(0, 100, 0), (120, 110, 0)], 52)
    flesh |= blur(bone, 7 * mm) > rng.uniform(0.015, 0.06)
    # The mouth, more or less open, and the gaps between cheeks, teeth and tongue.
    air = near_teeth * rng.uniform(0, 8) + 0.7 * rough > rng.uniform(1.1, 2.2)
    air &= near_teeth > 0.01
    if rng.random() < 0.7:
        sculptor.egg(air, (-6, 30, 0), (rng.uniform(3, 12), 28, 21))
    sculptor.rod(air, [(-35, 68, 0), (5, 72, 0), (90, 72, 0)], 8)
    for side in (-1, 1):
        box, distance = egg(shape, sculptor.at((-46, 36, 7 * side)), sculptor.radii((19, 38, 7)))
        air[box] |= (distance < 1) & (rough[box] > -0.2)
    flesh &= ~air | (blur(bone, 1.2 * mm) > 0.07)  # gums and linings stay
    for side in (-1, 1):
        _sinus(sculptor, side, jaws, bone, flesh, rough)

    _rests(sculptor, jaws, plastic)
    for _ in range(rng.poisson(2.5)):  # islands, beside the roots where they mislead most
        place = np.add(jaws.bite, np.multiply(rng.uniform((-25, 0, -30), (25, 45, 30)), mm))
        draw_egg(dense, place, rng.uniform(1.5, 5, 3) * mm)
    return Head(bone & (jaws.teeth == 0), flesh, plastic & ~bone, dense & bone)


def _skull(sculptor: _Sculptor, bone: Array, dense: Array, rough: Array) -> None:
    def shell(centre: Point, radii: Point, inner: float, lumpy: float) -> None:
        box, distance = egg(bone.shape, sculptor.at(centre), sculptor.radii(radii))
        bone[box] |= (distance + lumpy * rough[box] < 1) & (distance > inner)

    shell((-108, 90, 0), (62, 92, 70), 0.9, 0.01)
    box, distance = egg(bone.shape, sculptor.at((-52, 80, 0)), sculptor.radii((20, 55, 55)))
    bone[box] |= (distance < 1) & (abs(rough[box]) < sculptor.rng.uniform(0.1, 0.5))  # its base
    for side in (-1, 1):
        shell((-72, 30, 32 * side), (20, 25, 20), 0.88, 0.05)
        sculptor.rod(bone, [(-28, 26, 30 * side), (-46, 22, 46 * side), (-70, 18, 50 * side)], 6)
        sculptor.rod(bone, [(-46, 22, 46 * side), (-50, 55, 62 * side), (-50, 88, 58 * side)], 3)
        sculptor.egg(bone, (-6, 72, 47 * side), (42, 18, 4))  # the ramus
        for down in (26, 12):
            sculptor.rod(bone, [(down, 50, 37 * side), (down - 8, 74, 45 * side)], 6)
        sculptor.egg(bone, (-46, 85, 50 * side), (6, 5, 10))  # the condyle
        for into in (bone, dense):
            sculptor.egg(into, (-56, 100, 34 * side), (8, 10, 19))  # round the inner ear
        sculptor.rod(bone, [(-40, 98, 40 * side), (-10, 84, 32 * side)], 1.8)  # the styloid
        sculptor.rod(bone, [(56, 42, 0), (55, 50, 15 * side), (48, 72, 20 * side)], 3)  # the hyoid
        sculptor.rod(bone, [(-15, 58, 20 * side), (-45, 60, 17 * side)], 3)  # the pterygoid


def _spine(sculptor: _Sculptor, bone: Array, dense: Array) -> None:
    front, curve = sculptor.rng.uniform(80, 98), sculptor.rng.uniform(-0.15, 0.25)
    sculptor.rod(bone, [(-28, front, 0), (-4, front, 0)], 5)  # the dens, much like a root
    if sculptor.rng.random() < 0.4:
        sculptor.rod(dense, [(-28, front, 0), (-4, front, 0)], 6)
    for down in range(-20, 110, 17):
        back = front + curve * max(down, 0)
        if down > -10:
            sculptor.egg(bone, (down, back, 0), (7.5, 9, 12))
        for side in (-1, 1):
            arch = [(down, back, 9 * side), (down, back + 12, 17 * side), (down + 3, back + 27, 0)]
            sculptor.rod(bone, [*arch, (down + 8, back + 40, 0)], 3.2)
            sculptor.egg(bone, (down + 4, back + 9, 21 * side), (6, 6, 7))


def _sinus(
    sculptor: _Sculptor, side: int, jaws: Jaws, bone: Array, flesh: Array, rough: Array
) -> None:
    """Often so low that roots stand in it under a film of bone, and often with a thick lining."""
    rng = sculptor.rng
    centre = sculptor.at((-rng.uniform(28, 42), 36, 23 * side))
    box, distance = egg(bone.shape, centre, sculptor.radii((19, 19, 12)))
    if distance.size:
        distance += 0.05 * rough[box]
        clear = blur(jaws.teeth[box] > 0, rng.uniform(0.4, 1.2) / jaws.step) < 0.08
        bone[box] |= (distance < 1.08) & (distance > 0.8)
        bone[box] &= ~((distance < 1) & clear)
        flesh[box] |= distance < 1
        lining = rng.choice([0, 0.05, 0.3]) * (1 + rough[box]).clip(0)
        flesh[box] &= ~((distance + lining < 1) & clear)


def _rests(sculptor: _Sculptor, jaws: Jaws, plastic: Array) -> None:
    rng = sculptor.rng
    if rng.random() < 0.6:
        chin = (bounding_box(jaws.bone)[0].stop - jaws.bite[0]) * jaws.step + rng.uniform(9, 16)
        sculptor.egg(plastic, (chin, 8, 0), (6, 26, 30))
        sculptor.rod(plastic, [(chin + 6, 0, 0), (chin + 60, -10, 0)], 7)
    if rng.random() < 0.5:  # the bite block
        draw_egg(plastic, jaws.bite, np.multiply((rng.uniform(1.5, 4), 22, 12), 1 / jaws.step))
    if rng.random() < 0.4:
        for side in (-1, 1):
            sculptor.rod(plastic, [(-130, 70, 84 * side), (-40, 80, 80 * side)], 5)
