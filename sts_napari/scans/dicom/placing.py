"""Putting a series' slices in order, and finding where they lie in the patient."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from nibabel.affines import from_matvec

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.progress import counted
from sts_napari.scans.dicom.headers import Frame
from sts_napari.scans.orientation import LPS

# Positions are stored as short decimals, so a slice may be off its place by this share of a step.
ROUNDING = 0.25


@dataclass(frozen=True)
class Placed:
    frames: list[Frame]
    affine: Array
    sized: bool
    oriented: bool
    notes: tuple[str, ...]


def place(frames: list[Frame], same: Callable[[Frame, Frame], bool]) -> Placed:
    """`same` tells whether two slices hold the same picture."""
    first = frames[0]
    if any(
        np.abs(np.subtract(frame.pixel or 0, first.pixel or 0)).max() > 1e-4 for frame in frames
    ):
        raise UnreadableError("its slices differ in their pixel size")
    along, down = np.reshape(first.directions or (1, 0, 0, 0, 1, 0), (2, 3))
    normal, notes = np.cross(along, down), list[str]()
    positioned = first.directions and all(frame.position for frame in frames)
    if positioned and len({frame.position for frame in frames}) > 1:
        heights = np.array([frame.position for frame in frames]) @ normal
        frames, heights = _without_repeats(frames, heights, same, notes)
        step, sized, oriented = _even_step(frames, heights), True, True
    else:
        frames = _by_number(frames, same, notes)
        length = first.step or first.thickness
        step, sized = normal * (length or 1), length is not None
        # The frames of one file follow its normal by custom; separate files could run either way.
        oriented = bool(first.directions) and len({frame.member for frame in frames}) == 1
        if sized and not first.step:
            notes.append(
                "its slices have no positions, so their thickness is taken as their distance"
            )
        if oriented:
            notes.append("its frames have no positions, so check that it is not upside down")
    between_rows, between_columns = first.pixel or (1, 1)
    axes = np.stack([along * between_columns, down * between_rows, step], axis=1)
    affine = LPS @ from_matvec(axes, frames[0].position or (0, 0, 0))
    return Placed(frames, affine, sized and first.pixel is not None, oriented, tuple(notes))


def _without_repeats(
    frames: list[Frame], keys: Array, same: Callable[[Frame, Frame], bool], notes: list[str]
) -> tuple[list[Frame], Array]:
    """In the order of `keys`. Only an exact copy of a slice can be dropped."""
    kept: list[int] = []
    for index in np.argsort(keys, kind="stable").tolist():
        if not kept or keys[index] - keys[kept[-1]] > 1e-3:
            kept.append(index)
        elif not same(frames[kept[-1]], frames[index]):
            names = " and ".join(_name(frames[one]) for one in (kept[-1], index))
            raise UnreadableError(f"a slice is repeated: {names} differ, but lie in one place")
    if copies := len(frames) - len(kept):
        notes.append(f"{counted(copies, 'repeated slice')} left out, as exact copies")
    return [frames[index] for index in kept], keys[kept]


def _even_step(frames: list[Frame], heights: Array) -> Array:
    """The way from each slice to the next, which leans if the gantry was tilted."""
    gaps = np.diff(heights)
    usual = np.quantile(gaps, 0.5, method="lower")
    if (wide := np.flatnonzero(gaps > 1.6 * usual)).size:
        count = int(np.rint(gaps[wide] / usual - 1).sum())
        between = " and ".join(_name(frame) for frame in frames[wide[0] : wide[0] + 2])
        raise UnreadableError(f"it is missing {counted(count, 'slice')}, first between {between}")
    places = np.array([frame.position for frame in frames])
    step = (places[-1] - places[0]) / max(len(frames) - 1, 1)
    astray = np.linalg.norm(places - places[0] - np.arange(len(frames))[:, None] * step, axis=1)
    if astray.max() > ROUNDING * np.linalg.norm(step):
        raise UnreadableError(
            f"its slices are unevenly spaced, most at {_name(frames[astray.argmax()])}"
        )
    return np.asarray(step)


def _by_number(
    frames: list[Frame], same: Callable[[Frame, Frame], bool], notes: list[str]
) -> list[Frame]:
    if len({frame.member for frame in frames}) == 1:
        return frames
    numbers = [frame.instance for frame in frames]
    if None in numbers or len(set(numbers)) == 1:
        numbers = [int(re.findall("[0-9]+", f"0 {frame.member}")[-1]) for frame in frames]
    frames, keys = _without_repeats(frames, np.array(numbers), same, notes)
    if (gaps := np.flatnonzero(np.diff(keys) > 1)).size:
        between = " and ".join(_name(frame) for frame in frames[gaps[0] : gaps[0] + 2])
        raise UnreadableError(f"it is missing a slice between {between}")
    return frames


def _name(frame: Frame) -> str:
    file = frame.member.rpartition("/")[2]
    return f"{file} frame {frame.index + 1}".strip() if frame.index or not file else file
