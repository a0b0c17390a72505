"""Corrections that are drawn with the mouse, on a panoramic or on one slice of a CBCT.

A stroke is (n, dims) points in the mask's pixels; `axes` are the two axes on screen.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree

from sts_napari.arrays import Array, Box, Mask, bounding_box, box_around, union, widened
from sts_napari.errors import UserError
from sts_napari.teeth.codes import teeth_in
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.survey import Survey, box_of

REDRAWN = 0.6  # a loop around this share of a tooth is its new outline
EXTENDED = 0.25  # a loop with this share on one tooth adds to that tooth


def tooth_near(mask: Mask, point: Sequence[float] | Array, reach: float, rather: int) -> int:
    """The tooth under a point; else `rather` if it is within reach; else the nearest that is."""
    box = box_around(point, [reach] * mask.ndim, mask.shape)
    found = np.argwhere(mask[box])
    if not len(found):
        return 0
    distances = np.linalg.norm(found + [side.start for side in box] - point, axis=1)
    if distances.min() >= 1 and rather and (mask[box] == rather).any():
        return rather
    return int(mask[box][tuple(found[distances.argmin()])])


def swept(
    shape: Sequence[int], ends: Array, axes: Sequence[int], radii: Sequence[float]
) -> tuple[Box, Array]:
    """What a round brush covers on its way between two points; `radii` are along `axes`."""
    reach = np.zeros(len(shape))
    reach[list(axes)] = np.maximum(radii, 0.71)  # never so thin that it slips between pixels
    start, way = ends[0], ends[1] - ends[0]
    middle = np.where(reach > 0, start + way / 2, np.rint(start))
    box = box_around(middle, (abs(way) / 2 + reach) * (reach > 0), shape)
    grid = np.ogrid[box]
    (y, dy), (x, dx) = (((grid[a] - start[a]) / reach[a], way[a] / reach[a]) for a in axes)
    along = np.clip((y * dy + x * dx) / (dy * dy + dx * dx + 1e-9), 0, 1)
    covered = np.hypot(y - along * dy, x - along * dx) <= 1
    return box, np.broadcast_to(covered, [side.stop - side.start for side in box])


def brushed(mask: Mask, box: Box, covered: Array, code: int) -> Edit:
    """Paint a tooth where no other is; `code` 0 erases."""
    paints = covered & (mask[box] == 0) if code else covered
    return Edit(box, np.where(paints, np.uint8(code), mask[box]), code)


def outline(
    mask: Mask, teeth: Survey, stroke: Array, axes: Sequence[int], new: int, *, force_new: bool
) -> Edit:
    """Redraw the tooth that a loop goes round, add to the one it overlaps, or make tooth `new`."""
    rows, columns = sorted(axes)
    box = _reached(mask, teeth, stroke, axes)
    content, points = mask[box].copy(), np.rint(stroke) - [side.start for side in box]
    sheet = Image.new("1", (content.shape[columns], content.shape[rows]))
    if len(stroke) > 2:
        ImageDraw.Draw(sheet).polygon(points[:, [columns, rows]].ravel().tolist(), fill=1)
    loop = np.asarray(sheet).reshape(content.shape) > 0
    if loop.sum() < 9:
        raise UserError("Hold the mouse button and draw round the tooth.")
    code, covered = _commonest(content[loop])
    if force_new or not code:
        # On a CBCT a tooth that is missing from this slice may be there in the next ones.
        beside = widened(box, [2 * (axis not in axes) for axis in range(mask.ndim)], mask.shape)
        nearby = _commonest(mask[beside][np.broadcast_to(loop, mask[beside].shape)])[0]
        code = new if force_new else nearby or new
    else:
        near = bounding_box(content == code)
        pieces, _ = ndimage.label(content[near] == code)
        touched = np.isin(pieces, pieces[loop[near]]) & (pieces > 0)
        if covered >= REDRAWN * touched.sum():
            content[near][touched] = 0
        elif covered < EXTENDED * loop.sum():
            code = new
    content[loop & (content == 0)] = code
    return Edit(box, content, code)


def split(
    mask: Mask, teeth: Survey, stroke: Array, axes: Sequence[int], new: int
) -> tuple[Edit, int]:
    """Cut the tooth that a stroke runs through, on every slice. The smaller side becomes `new`.

    Returns the edit and the code of the tooth that was cut.
    """
    path = _densified(stroke)
    code = _commonest(_values_at(mask, path))[0] or _on_both_sides(mask, path, axes)
    if not code or len(path) < 3:
        raise UserError("Draw a line through the tooth that should be split.")
    box = box_of(mask, teeth, code)
    content = mask[box].copy()
    # Sides are decided on the screen's plane, once for all slices.
    tooth, unseen = content == code, tuple(a for a in range(mask.ndim) if a not in axes)
    shadow = tooth.any(axis=unseen, keepdims=True)
    line, places = path[:, axes], (np.argwhere(shadow) + [side.start for side in box])[:, axes]
    # Smoothed, so that a shaky hand does not decide the side of far-away pixels.
    heading = ndimage.uniform_filter1d(np.gradient(line, axis=0), len(line) // 3 + 1, axis=0)
    nearest = KDTree(line).query(places)[1]
    offset, left = places - line[nearest], np.zeros_like(shadow)
    left[shadow] = heading[nearest, 0] * offset[:, 1] > heading[nearest, 1] * offset[:, 0]
    smaller = min(tooth & left, tooth & ~left, key=np.count_nonzero)
    if not smaller.any():
        raise UserError("Draw a line through the tooth that should be split.")
    content[smaller] = new
    return Edit(box, content, new), code


def _on_both_sides(mask: Mask, path: Array, axes: Sequence[int]) -> int:
    """The tooth whose two parts a line runs between without touching either."""
    across = np.zeros(mask.ndim)
    across[[*axes]] = (path[-1] - path[0])[[*axes]][::-1] * [0.2, -0.2]
    shifts = np.linspace(0, 1, 6)[:, None, None] * across
    left, right = (
        np.bincount(_values_at(mask, (path + side * shifts).reshape(-1, mask.ndim)), minlength=256)[
            1:
        ]
        for side in (1, -1)
    )
    both = np.minimum(left, right)
    return int(both.argmax()) + 1 if both.any() else 0


def _reached(mask: Mask, teeth: Survey, stroke: Array, axes: Sequence[int]) -> Box:
    """The part of its plane that a stroke covers, with the whole of each tooth there."""
    points = np.rint(stroke).astype(int).clip(0, np.subtract(mask.shape, 1))
    drawn = tuple(map(slice, points.min(axis=0).tolist(), (points.max(axis=0) + 1).tolist()))
    boxes = [drawn, *(teeth[code].box for code in teeth_in(mask[drawn]))]
    return tuple(side if axis in axes else drawn[axis] for axis, side in enumerate(union(*boxes)))


def _densified(stroke: Array) -> Array:
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(stroke, axis=0), axis=1))])
    steps = np.arange(0, travelled[-1] + 0.5)
    return np.stack([np.interp(steps, travelled, axis) for axis in stroke.T], axis=1)


def _values_at(mask: Mask, points: Array) -> Array:
    pixels = np.rint(points).astype(int)
    values: Array = mask[tuple(pixels[((pixels >= 0) & (pixels < mask.shape)).all(axis=1)].T)]
    return values


def _commonest(values: Array) -> tuple[int, int]:
    """The most frequent tooth and its count; (0, 0) if there is none."""
    counts = np.bincount(values, minlength=1)
    counts[0] = 0
    return int(counts.argmax()), int(counts.max())
