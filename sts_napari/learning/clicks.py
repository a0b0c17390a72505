"""Adding or correcting one tooth with a click."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from sts_napari.arrays import Array, Box, Mask, bounding_box, box_around, within
from sts_napari.learning.appearance import LINEAR
from sts_napari.learning.finder import dentition_box
from sts_napari.learning.grid import grey_range, normalised, resize, working_shape
from sts_napari.learning.model import CLICK_CHANNELS, Model
from sts_napari.teeth.codes import free_code, teeth_in
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.strokes import tooth_near
from sts_napari.teeth.survey import survey

DOT, GLOW = 2.5, 14.0  # radii in working pixels: every click's dot, and the newest one's glow
SAME_SPOT = 6.0  # working pixels
ROOM = {2: 0, 3: 16}  # more than the patches that were learned on, for a tooth that lies flat
SAME_TOOTH = 0.3  # if this much of what a click finds is one known tooth, the click is about that


@dataclass(frozen=True)
class Click:
    pixel: tuple[int, ...]
    adds: bool


@dataclass(frozen=True)
class Run:
    """The clicks on one tooth so far."""

    clicks: tuple[Click, ...] = ()
    made_it: bool = False  # the tooth did not exist before them
    anchor: tuple[int, ...] = ()  # a pixel of the tooth, which finds it again under any number


def click_planes(points: Array, adds: Sequence[bool], patch: Sequence[int]) -> Tensor:
    """The clicks as two planes (2, *patch); `points` are in the patch's pixels."""
    planes = torch.zeros(2, *patch)
    axes = torch.meshgrid([torch.arange(side) for side in patch], indexing="ij")
    for index, (point, add) in enumerate(zip(points.tolist(), adds, strict=True)):
        distance = (
            torch.stack([(axis - at) ** 2 for axis, at in zip(axes, point, strict=True)])
            .sum(0)
            .sqrt()
        )
        mark = (DOT + 0.5 - distance).clamp(0, 1) * 2
        if index == len(adds) - 1:
            mark += (1 - distance / GLOW).clamp(min=0)
        torch.maximum(planes[int(not add)], mark, out=planes[int(not add)])
    return planes


class Clicker:
    """The click model on one scan."""

    def __init__(self, model: Model, array: Array, spacing: Sequence[float]) -> None:
        self._model = model
        self._patch = np.add(model.recipe.training.patch, ROOM[array.ndim])
        image = resize(array, working_shape(array.shape, spacing, model.recipe.grid))
        self._shape = array.shape
        self._step = np.divide(array.shape, image.shape)  # scan pixels per working pixel
        sides = zip(dentition_box(array, spacing), self._step, strict=True)
        dentition = tuple(slice(int(s.start / step), math.ceil(s.stop / step)) for s, step in sides)
        self._image = normalised(image, grey_range(image[dentition]))

    def click(
        self, mask: Mask, pixel: tuple[int, ...], run: Run, new_code: int = 0
    ) -> tuple[Edit, Run]:
        """Inside a tooth a click trims it; outside, it extends the tooth that the spot belongs to
        or adds a new one. With `new_code` it always adds that tooth."""
        last, code = int(mask[run.anchor]) if run.anchor else 0, int(mask[pixel])
        click = Click(pixel, adds=not code)
        if click.adds and not new_code:
            code = self._touching(mask, pixel, last) or self._seen_at(mask, click)
            if code and code == last:
                code = self._heir(mask, pixel, last, run) or code
        if not code:
            return self.correct(
                mask, new_code or free_code(teeth_in(mask)), click, Run(made_it=True)
            )
        return self.correct(mask, code, click, run if code == last else Run())

    def correct(self, mask: Mask, code: int, click: Click, run: Run) -> tuple[Edit, Run]:
        """Apply one click to tooth `code`. Other teeth stay as they are, and every click holds."""
        clicks = (*(old for old in run.clicks if old.pixel != click.pixel), click)
        box, wanted = self.predict(mask, code, clicks)
        content, before = mask[box].copy(), mask[box] == code
        corner = np.array([side.start for side in box])
        dots = [(old, self._dot(old.pixel - corner, content.shape)) for old in clicks]
        for old, (near, disc) in dots:
            at = tuple(old.pixel - corner)
            if disc.any() and _holds(at, content.shape) and wanted[at] != old.adds:
                wanted[near][disc] = old.adds
        wanted &= before | (content == 0)
        if run.made_it:
            after = _attached(wanted, [tuple(old.pixel - corner) for old in clicks if old.adds])
        else:
            # The rest of the outline may be the dentist's own work, so only this spot may move.
            change = self._local(
                wanted & ~before if click.adds else before & ~wanted, click.pixel - corner
            )
            after = (
                before | change if click.adds else self._without_crumbs(before & ~change, change)
            )
        content[before], content[after] = 0, code
        inside = np.argwhere(after)
        anchor = tuple((inside[len(inside) // 2] + corner).tolist()) if len(inside) else ()
        return Edit(box, content, code), Run(clicks, run.made_it, anchor)

    def predict(self, mask: Mask, code: int, clicks: Sequence[Click]) -> tuple[Box, Array]:
        """The network's tooth, within a box that holds the newest click. `code` 0 is a new one."""
        around = self._around(clicks[-1].pixel)
        known = within(around, bounding_box(mask[around] == (code or -1)))
        box, found = self._look(mask, code, clicks, known)
        extent = bounding_box(found)
        if found.any() and any(
            (side.start == 0 < cut.start) or (side.stop == cut.stop - cut.start and cut.stop < size)
            for side, cut, size in zip(extent, box, self._shape, strict=True)
        ):  # the tooth goes on beyond the patch
            return self._look(mask, code, clicks, within(box, extent))
        return box, found

    def _look(self, mask: Mask, code: int, clicks: Sequence[Click], at: Box) -> tuple[Box, Array]:
        """One pass, centred on `at`, or on the newest click if that box is empty."""
        points = (np.array([click.pixel for click in clicks]) + 0.5) / self._step - 0.5
        centre = points[-1]
        if mask[at].size:
            middle = np.array([(side.start + side.stop) / 2 for side in at]) / self._step
            centre = np.clip(middle, centre - 0.4 * self._patch, centre + 0.4 * self._patch)
        start = np.rint(centre - self._patch / 2).astype(int)
        low, high = np.maximum(start, 0), np.minimum(start + self._patch, self._image.shape)
        seen = tuple(map(slice, low - start, high - start))
        box = tuple(
            map(slice, *(np.rint(edge * self._step).astype(int).tolist() for edge in (low, high)))
        )

        planes = torch.zeros(1, CLICK_CHANNELS[0], *self._patch.tolist())
        planes[0, 0] = -1
        planes[0, 0][seen] = self._image[tuple(map(slice, low, high))]
        if code:
            planes[0, 1][seen] = resize(mask[box] == code, (high - low).tolist())
        planes[0, 2:] = click_planes(
            points - start, [click.adds for click in clicks], self._patch.tolist()
        )
        logits = self._model.run(planes)[:, :, *seen]
        size = [side.stop - side.start for side in box]
        return box, (
            functional.interpolate(logits.sigmoid(), size, mode=LINEAR[len(size)])[0, 0] > 0.5
        ).numpy()

    def _around(self, pixel: Sequence[float]) -> Box:
        """All that a click can concern: searching a whole CBCT takes longer than the network."""
        return box_around(pixel, self._patch * self._step, self._shape)

    def _touching(self, mask: Mask, pixel: tuple[int, ...], rather: int) -> int:
        """A tooth whose outline the click is right beside."""
        return tooth_near(mask, pixel, DOT * float(self._step.max()), rather)

    def _seen_at(self, mask: Mask, click: Click) -> int:
        """The known tooth that the network takes the spot to be part of, or 0."""
        box, found = self.predict(mask, 0, [click])
        shares = np.bincount(mask[box][found], minlength=256) / max(found.sum(), 1)
        likeliest = int(shares[1:].argmax()) + 1
        return likeliest if shares[likeliest] >= SAME_TOOTH else self._completed(mask, box, found)

    def _heir(self, mask: Mask, pixel: tuple[int, ...], code: int, run: Run) -> int:
        """A spot that was just taken from one tooth, and is clicked again, is its neighbour's."""
        before = run.clicks[-1]
        if before.adds or np.linalg.norm(np.subtract(pixel, before.pixel) / self._step) > SAME_SPOT:
            return 0
        reach = GLOW * float(self._step.max())
        box = box_around(pixel, [reach] * mask.ndim, mask.shape)
        others = mask[box] * (mask[box] != code)
        return tooth_near(others, np.subtract(pixel, [side.start for side in box]), reach, 0)

    def _completed(self, mask: Mask, box: Box, found: Array) -> int:
        """A stump that what was found sits on, if the two make one tooth: a root and its crown."""
        piece = within(box, bounding_box(found))
        reach = 2 * round(2 * float(self._step.max())) + 1
        beside = mask[box][ndimage.maximum_filter(found, reach)]
        around = self._around([(side.start + side.stop) / 2 for side in piece])
        teeth = survey(mask[around])
        longest = max((t.box[0].stop - t.box[0].start for t in teeth.values()), default=0)
        for code in np.argsort(-np.bincount(beside, minlength=2)[1:])[:2] + 1:
            if code in beside:
                other = within(around, teeth[code].box)
                length = max(piece[0].stop, other[0].stop) - min(piece[0].start, other[0].start)
                shared = min(piece[0].stop, other[0].stop) - max(piece[0].start, other[0].start)
                stacked = shared < 0.6 * min(
                    piece[0].stop - piece[0].start, other[0].stop - other[0].start
                )
                if stacked and length < 1.15 * longest:
                    return int(code)
        return 0

    def _dot(self, point: Array, shape: Sequence[int], radius: float = DOT) -> tuple[Box, Array]:
        near = box_around(point.tolist(), radius * self._step, shape)
        offsets = [
            (axis - at) / step
            for axis, at, step in zip(np.ogrid[near], point, self._step, strict=True)
        ]
        return near, np.asarray(sum(offset**2 for offset in offsets)) <= radius**2

    def _local(self, change: Array, point: Array) -> Array:
        """The part of a change that the click is in, without the slivers far along the outline."""
        piece = _attached(change, [tuple(point)])
        box = bounding_box(piece, margin=1)
        width = 2 * round(float(self._step.max()) * 0.75) + 1
        body = ndimage.maximum_filter(ndimage.minimum_filter(piece[box], width), width)
        body = ndimage.maximum_filter(body, width)
        near, disc = self._dot(point, change.shape, GLOW)
        allowed = np.zeros_like(piece)
        allowed[box] = body
        allowed[near] |= disc
        return _attached(piece & allowed, [tuple(point)])

    def _without_crumbs(self, tooth: Array, removed: Array) -> Array:
        """Drop the specks that taking `removed` away has cut loose."""
        box = bounding_box(tooth | removed, margin=1)
        pieces, _ = ndimage.label(tooth[box])
        sizes = np.bincount(pieces.ravel())
        loose = np.unique(pieces[ndimage.maximum_filter(removed[box], 3)])
        tooth[box][np.isin(pieces, loose[sizes[loose] < 30 * self._step.prod()])] = False
        return tooth


def _holds(point: Sequence[int], shape: Sequence[int]) -> bool:
    return all(0 <= at < side for at, side in zip(point, shape, strict=True))


def _attached(region: Array, points: Sequence[tuple[int, ...]]) -> Array:
    """The pieces of a region that hold one of the points."""
    pieces, count = ndimage.label(region)
    keep = np.zeros(count + 1, bool)
    keep[[pieces[point] for point in points if _holds(point, region.shape)]] = True
    keep[0] = False
    return np.asarray(keep[pieces])
