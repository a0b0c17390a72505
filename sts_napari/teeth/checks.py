"""What is anatomically off in a mask."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sts_napari.arrays import Mask
from sts_napari.teeth.codes import FDI, ROWS, is_left, is_upper
from sts_napari.teeth.survey import ISLAND, Survey, survey, usual_size

# Distances are shares of a usual tooth's girth: the square or cube root of its size.
FAR_APART = 0.35
OUT_OF_ORDER = 0.25
PAST_THE_MIDLINE = 1.0
SWAPPED = "left and right swapped"


@dataclass(frozen=True)
class Finding:
    code: int
    problem: str  # follows the tooth's name
    position: tuple[int, ...]


def findings(mask: Mask, spacing: Sequence[float]) -> list[Finding]:
    """Wrong numbers first, then teeth in pieces and stray islands."""
    teeth = survey(mask)
    if not teeth:
        return []
    usual = usual_size(teeth)
    girth = float(usual * np.prod(spacing)) ** (1 / mask.ndim)
    numbers = {f.code: f for f in reversed(list(_numbers(teeth, mask.shape, spacing, girth)))}
    return [*reversed(numbers.values()), *_pieces(mask, teeth, spacing, usual, girth)]


def swapped_jaws(mask: Mask, spacing: Sequence[float]) -> list[str]:
    """The jaws whose numbers run from the patient's left to the right."""
    if not (teeth := survey(mask)):
        return []
    girth = float(usual_size(teeth) * np.prod(spacing)) ** (1 / mask.ndim)
    swapped = (f.code for f in _numbers(teeth, mask.shape, spacing, girth) if SWAPPED in f.problem)
    return sorted({"upper" if is_upper(code) else "lower" for code in swapped}, reverse=True)


def _numbers(
    teeth: Survey, shape: Sequence[int], spacing: Sequence[float], girth: float
) -> Iterator[Finding]:
    centres = {code: np.multiply(teeth[code].centre, spacing) for code in teeth if code in FDI}
    if not centres:
        return
    incisors = [centre[-1] for code, centre in centres.items() if code % 10 <= 2]
    midline = median(incisors) if len(incisors) >= 3 else shape[-1] * spacing[-1] / 2
    along = {code: centre[-1] - midline for code, centre in centres.items()}
    if len(shape) == 3:  # the arch bends back, so go by the angle seen from behind it
        back = max(centre[1] for centre in centres.values()) + girth
        along = {c: 4 * girth * np.arctan2(along[c], back - centres[c][1]) for c in centres}
    # A small field's centre says nothing about the patient's midline.
    sided = len(incisors) >= 3 or len(shape) == 2
    slack = PAST_THE_MIDLINE * girth * (1 if len(incisors) >= 3 else 2)

    def found(code: int, problem: str) -> Finding:
        return Finding(code, problem, teeth[code].centre)

    for row in ROWS:
        present = [code for code in row if code in centres]
        pairs = list(combinations(present, 2))
        crossed = [(a, b) for a, b in pairs if along[a] - along[b] > OUT_OF_ORDER * girth]
        if len(present) > 2 and len(crossed) > len(pairs) / 2:
            jaw = "upper" if is_upper(row[0]) else "lower"
            yield found(present[0], f"and the other {jaw} teeth have {SWAPPED}")
            continue
        for code in present:
            if sided and along[code] * (1 if is_left(code) else -1) < -slack:
                yield found(code, "is in the wrong quadrant: it lies on the other side")
                crossed = [pair for pair in crossed if code not in pair]
        while crossed:
            worst = max(present, key=lambda code: sum(code in pair for pair in crossed))
            yield found(worst, "is out of order")
            crossed = [pair for pair in crossed if worst not in pair]
    for code, centre in centres.items():
        facing = [other for other in centres if is_upper(other) != is_upper(code)]
        facing = sorted(facing, key=lambda other: abs(along[other] - along[code]))[:3]
        facing = [other for other in facing if abs(along[other] - along[code]) < 3 * girth]
        sign = 1 if is_upper(code) else -1
        if facing and median(sign * (centres[o][0] - centre[0]) for o in facing) < girth / 2:
            yield found(code, "is in the wrong quadrant: it lies in the other jaw")


def _pieces(
    mask: Mask, teeth: Survey, spacing: Sequence[float], usual: int, girth: float
) -> Iterator[Finding]:
    for code, tooth in teeth.items():
        if tooth.size < ISLAND * usual:
            yield Finding(code, "is only a stray island", tooth.centre)
            continue
        pieces, count = ndimage.label(mask[tooth.box] == code, np.ones((3,) * mask.ndim))
        if count == 1:
            continue
        corner = [side.start for side in tooth.box]
        points = [
            np.stack(at, axis=1) + corner
            for at in ndimage.value_indices(pieces, ignore_value=0).values()
        ]
        main, *others = sorted(points, key=len, reverse=True)
        tree = KDTree(main * spacing, balanced_tree=False)
        gaps = [tree.query(piece[:: 1 + len(piece) // 500] * spacing)[0].min() for piece in others]
        for piece, gap in zip(others, gaps, strict=True):
            island = len(piece) < ISLAND * usual
            # Specks right at the outline are what a brush or an overlap leaves, and harmless.
            if gap > FAR_APART * girth / (2 if island else 1):
                problem = "has a stray island" if island else "is in pieces that lie far apart"
                yield Finding(code, problem, tuple(piece[len(piece) // 2].tolist()))
                break
