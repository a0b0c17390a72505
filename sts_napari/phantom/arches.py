"""Varying a CBCT's numbered teeth the way patients, fields and drafts vary. All is in mm."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sts_napari.teeth.codes import LOWER, UPPER, is_upper, mirrored
from sts_napari.teeth.outlines import SURFACE_POINTS, Outline, Piece

Teeth = dict[int, Outline]


def vary(teeth: Teeth, donors: Sequence[Teeth], rng: np.random.Generator) -> list[Piece]:
    """Another dentition like this one. Some of its teeth take their shape from the `donors`."""
    teeth = _with_losses(_reshaped(teeth, donors, rng), rng)
    pieces = [Piece(o, (code,) if code < 50 else ()) for code, o in teeth.items()]
    pieces = _in_field(_posed(_with_mistakes(pieces, rng), rng), rng)
    return [
        Piece(Outline(rng.choice(p.outline.points, SURFACE_POINTS), p.outline.area), p.codes)
        for p in pieces
    ]


def _reshaped(teeth: Teeth, donors: Sequence[Teeth], rng: np.random.Generator) -> Teeth:
    borrowed, result = rng.choice([0, 0.3, 0.8]), {}
    size, length, disorder = np.exp(rng.normal(0, 0.05)), np.exp(rng.normal(0, 0.07)), rng.random()
    for code, own in teeth.items():
        shape = (
            donors[int(rng.integers(len(donors)))].get(code, own)
            if rng.random() < borrowed
            else own
        )
        # Crowded teeth turn on the spot; wisdom teeth lie any way.
        angles = rng.normal(0, [0.3 * disorder, 0.08, 0.08]) * (2 if code % 10 == 8 else 1)
        scales = np.exp(rng.normal(0, 0.05, 3)) * [length, size, size]
        change = Rotation.from_rotvec(angles).as_matrix() * scales
        points = (shape.points - shape.points.mean(axis=0)) @ change.T
        place = own.points.mean(axis=0) + rng.normal(0, 0.3 + 0.7 * disorder, 3)
        result[code] = Outline(points + place, shape.area * scales.prod() * rng.uniform(0.8, 1.15))
    return result


def _with_losses(teeth: Teeth, rng: np.random.Generator) -> Teeth:
    """The teeth behind a gap drift into it, all the way if an orthodontist made it."""
    chance = rng.choice([0, 0.05, 0.15, 0.4, 0.7], p=[0.35, 0.27, 0.2, 0.13, 0.05])
    drifts = {
        code: rng.choice([0, rng.uniform(0, 0.55)]) for code in teeth if rng.random() < chance
    }
    if rng.random() < 0.1:
        drifts |= {code: rng.uniform(0.8, 1) for code in (14, 24, 34, 44) if rng.random() < 0.85}
    if rng.random() < 0.5:
        drifts |= {code: 0 for code in (18, 28, 38, 48) if rng.random() < 0.8}
    if rng.random() < 0.08:
        drifts |= dict.fromkeys(UPPER if rng.random() < 0.6 else LOWER, 0)
    centres, result = {code: o.points.mean(axis=0) for code, o in teeth.items()}, {}
    for code, outline in teeth.items():
        if code not in drifts:
            gaps = [c for c in range(code - code % 10 + 1, code) if c in centres and c in drifts]
            way = (centres.get(code - 1, centres[code]) - centres[code]) * [0, 1, 1]
            far = max((drifts[c] * (10 if c % 10 > 5 else 7) for c in gaps), default=0)
            moved = outline.points + way * far / (np.linalg.norm(way) + 1e-6)
            result[code] = Outline(moved, outline.area)
    return result or teeth


def _with_mistakes(pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    """Merged neighbours, roots cut short or come loose, and bits of bone."""
    trouble = rng.choice([0, 0.03, 0.1], p=[0.5, 0.35, 0.15])
    result: list[Piece] = []
    for piece in pieces:
        points, volume = piece.outline.points, piece.outline.area
        last = result[-1] if result else piece
        beside = piece.codes and last.codes and piece.codes[0] == last.codes[-1] + 1
        if beside and rng.random() < trouble:
            both = Outline(np.vstack([last.outline.points, points]), last.outline.area + volume)
            result[-1] = Piece(both, last.codes + piece.codes)
        elif piece.codes and rng.random() < trouble:
            rootward, share = (
                points[:, 0] * (-1 if is_upper(piece.codes[0]) else 1),
                rng.uniform(0.1, 0.4),
            )
            root = rootward > np.quantile(rootward, 1 - share)
            if rng.random() < 0.4:
                result.append(Piece(Outline(points[root], volume * share * 0.6), ()))
            result.append(Piece(Outline(points[~root], volume * (1 - share * 0.6)), piece.codes))
        else:
            result.append(piece)
    for _ in range(rng.poisson(0.3)):
        model, scale = pieces[rng.integers(len(pieces))], rng.uniform(0.2, 0.6, 3)
        result.append(model.moved(scale, model.centre + rng.normal(0, 9, 3), ()))
    return result


def _posed(pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    """Another arch form, bite and head position, and half the time mirrored."""
    middle = np.mean([piece.centre for piece in pieces], axis=0)
    scales = np.exp(rng.normal(0, 0.04, 3) + rng.normal(0, 0.04))
    mirror, taper = rng.random() < 0.5, rng.normal(0, 0.004)
    turn = Rotation.from_rotvec(rng.normal(0, [0.09, 0.06, 0.17])).as_matrix()
    change = turn * scales * [1, 1, -1 if mirror else 1]
    bite, result = [rng.choice([0, rng.uniform(0, 8)]), rng.normal(0, 2.5), rng.normal(0, 1.2)], []
    for piece in pieces:
        points, (_, back, aside) = piece.outline.points - middle, piece.centre - middle
        points[:, 2] += taper * back * aside
        if piece.codes and not is_upper(piece.codes[0]):
            points += bite
        codes = tuple(map(mirrored, piece.codes)) if mirror else piece.codes
        result.append(Piece(Outline(points @ change.T, piece.outline.area * scales.prod()), codes))
    return result


def _in_field(pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    """A field may hold a few teeth, or one jaw and the crowns of the other."""
    if rng.random() < 0.62:
        return pieces
    centre = pieces[rng.integers(len(pieces))].centre + rng.normal(0, [5, 4, 4])
    radius, half = (
        rng.choice([rng.uniform(12, 30), 80]),
        rng.choice([rng.uniform(14, 28), 80], p=[0.75, 0.25]),
    )
    result = []
    for piece in pieces:
        z, y, x = (piece.outline.points - centre).T
        seen = (abs(z) < half) & (np.hypot(y, x) < radius)
        if seen.sum() > 3:
            volume = piece.outline.area * seen.mean() ** 1.2
            result.append(Piece(Outline(piece.outline.points[seen], volume), piece.codes))
    return result or pieces
