"""Varying a numbered dentition's outlines the way patients, devices and drafts vary."""

from dataclasses import replace

import numpy as np

from sts_napari.arrays import Array
from sts_napari.teeth.codes import is_upper, mirrored, row_of
from sts_napari.teeth.outlines import POINTS, Outline, Piece


def vary(
    teeth: dict[int, Outline], shape: Array, rng: np.random.Generator
) -> tuple[list[Piece], Array]:
    """Another dentition like this one, and the size of its image."""
    length = float(np.median([np.ptp(outline.points[:, 0]) for outline in teeth.values()]))
    pieces = _redrawn(teeth, length, rng)
    child = rng.random() < 0.15
    pieces = _as_child(pieces, length, rng) if child else _with_losses(pieces, rng)
    pieces = _with_mistakes(pieces, length, rng)
    return _rephotographed(pieces, shape, length, rng)


def _redrawn(teeth: dict[int, Outline], length: float, rng: np.random.Generator) -> list[Piece]:
    """Tighter or looser outlines, each tooth a little changed."""
    points = np.stack([outline.points for outline in teeth.values()])
    along = np.roll(points, -2, axis=1) - np.roll(points, 2, axis=1)
    outward = along[..., ::-1] * [1, -1] / (np.linalg.norm(along, axis=-1, keepdims=True) + 1e-6)
    points = points + outward * length * (
        rng.uniform(-0.003, 0.03) + rng.normal(0, 0.004, (len(points), 1, 1))
    )
    smoothed = (points + np.roll(points, 1, axis=1) + np.roll(points, -1, axis=1)) / 3
    points += rng.random() * (smoothed - points)
    centres = points.mean(axis=1, keepdims=True)
    change = np.eye(2) + rng.normal(0, 0.04, (len(points), 2, 2))
    points = (points - centres) @ change + centres + rng.normal(0, 0.012 * length, centres.shape)
    following = np.roll(points, -1, axis=1)
    areas = (
        abs((points[..., 0] * following[..., 1] - following[..., 0] * points[..., 1]).sum(axis=1))
        / 2
    )
    return [
        Piece(Outline(p, float(area) + 1), (code,))
        for code, p, area in zip(teeth, points, areas, strict=True)
    ]


def _with_losses(pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    chance = rng.choice([0, 0.05, 0.15, 0.4, 0.7], p=[0.35, 0.25, 0.2, 0.14, 0.06])
    gone = {piece.codes[0] for piece in pieces if rng.random() < chance}
    if rng.random() < 0.07:  # a jaw with a full denture
        upper = rng.random() < 0.7
        gone |= {piece.codes[0] for piece in pieces if is_upper(piece.codes[0]) == upper}
    left = [piece for piece in pieces if piece.codes[0] not in gone] or pieces[:1]
    if rng.random() < 0.12:  # bridges, whose pontics a draft may take for teeth
        for piece in pieces:
            if piece.codes[0] in gone and piece.codes[0] % 10 < 8 and rng.random() < 0.5:
                share, height = rng.uniform(0.28, 0.42), np.ptp(piece.outline.points[:, 0])
                to_bite = (1 - share) * height / 2 * (1 if is_upper(piece.codes[0]) else -1)
                left.append(piece.moved([share, 1], piece.centre + np.array([to_bite, 0]), ()))
    return left


def _as_child(pieces: list[Piece], length: float, rng: np.random.Generator) -> list[Piece]:
    """Primary teeth with the germs of their successors behind them. Neither gets a number."""
    by_code, young, result = {piece.codes[0]: piece for piece in pieces}, rng.random() < 0.3, []
    shed = 0 if young else rng.uniform(0, 0.6)
    for code, piece in by_code.items():
        place, away = code % 10, np.array([-1.0 if is_upper(code) else 1.0, 0])
        height, width = np.ptp(piece.outline.points, axis=0)
        if (place in (3, 4, 5) and rng.random() >= shed) or (young and place <= 2):
            model = by_code.get(code - place + 6, piece) if place >= 4 else piece
            tall = rng.uniform(0.4, 0.75) * height
            size = np.array([tall, width * (rng.uniform(0.95, 1.3) if place >= 4 else 0.8)])
            scale = size / np.ptp(model.outline.points, axis=0)
            result.append(model.moved(scale, piece.centre - away * (height - tall) / 2, ()))
            if rng.random() < 0.9:
                deep = piece.centre + away * length * rng.uniform(0.35, 0.6)
                germ = piece.moved([rng.uniform(0.4, 0.75), 1], deep, ())
                # Drafts often run a primary tooth and its germ together.
                together = rng.random() < 0.3 and _union(result[-1], germ, length)
                result[-1:] = [together] if together else [result[-1], germ]
        elif place == 7 or (young and place == 6):
            deep = piece.centre + away * length * rng.uniform(0, 0.35)
            result.append(piece.moved([rng.uniform(0.45, 0.8), 0.95], deep, piece.codes))
        elif place != 8:
            result.append(piece)
    return result or pieces


def _with_mistakes(pieces: list[Piece], length: float, rng: np.random.Generator) -> list[Piece]:
    """What drafts get wrong: merged neighbours, a tooth in two parts, and false teeth."""
    merging = rng.choice([0, 0.04, 0.15], p=[0.45, 0.4, 0.15])
    in_order = sorted(
        (p for p in pieces if p.codes),
        key=lambda p: (is_upper(p.codes[0]), row_of(p.codes[0]).index(p.codes[0])),
    )
    result: list[Piece] = []
    for piece in in_order:
        if result and rng.random() < merging and (union := _union(result[-1], piece, length)):
            result[-1] = union
        else:
            result.append(piece)
    result += [piece for piece in pieces if not piece.codes]
    for _ in range(rng.poisson(0.6)):
        index = int(rng.integers(len(result)))
        piece, share = result[index], rng.uniform(0.15, 0.4)
        down = np.array([np.ptp(piece.outline.points[:, 0]), 0]) * rng.choice([-1, 1])
        if rng.random() < 0.5:
            result[index] = piece.moved(
                [1 - share, 1], piece.centre - down * share / 2, piece.codes
            )
            result.append(
                piece.moved([share, rng.uniform(0.5, 1)], piece.centre + down * (1 - share) / 2, ())
            )
        else:
            result.append(
                piece.moved(
                    [share, rng.uniform(0.4, 1.1)], piece.centre + rng.normal(0, length, 2), ()
                )
            )
    return result


def _union(one: Piece, other: Piece, length: float) -> Piece | None:
    distances = np.linalg.norm(one.outline.points[:, None] - other.outline.points, axis=-1)
    if distances.min() > 0.06 * length or len(set(map(is_upper, one.codes + other.codes))) > 1:
        return None
    outer = np.concatenate([distances.min(axis=1), distances.min(axis=0)]) > 0.05 * length
    points = np.vstack([one.outline.points, other.outline.points])[
        outer if outer.sum() > 8 else ...
    ]
    chosen = points[np.linspace(0, len(points) - 1, POINTS).astype(int)]
    return Piece(Outline(chosen, one.outline.area + other.outline.area), one.codes + other.codes)


def _rephotographed(
    pieces: list[Piece], shape: Array, length: float, rng: np.random.Generator
) -> tuple[list[Piece], Array]:
    """Another head position, magnification and crop, and half the time mirrored."""
    points = (np.stack([piece.outline.points for piece in pieces]) - shape / 2) / length
    x = points[..., 1].copy()
    points[..., 0] += rng.normal(0.012, 0.022) * x**2 + rng.normal(0, 0.03) * x
    wide, front, skew = np.exp(rng.normal(0, 0.1)), rng.uniform(-0.2, 0.25), rng.normal(0, 0.012)
    points[..., 1] = wide * (x + front * np.tanh(x) + skew * x**2) + rng.normal(
        0, 0.05
    ) * x * np.clip(points[..., 0], -1.5, 1.5)
    stretch = abs(wide * (1 + front / np.cosh(x.mean(axis=1)) ** 2 + 2 * skew * x.mean(axis=1)))
    points += rng.normal(0, [0.25, 1.0 if rng.random() < 0.08 else 0.08])
    mirror = rng.random() < 0.5
    points = points * [length, -length if mirror else length] + shape / 2
    return [
        replace(
            piece,
            outline=Outline(moved, piece.outline.area * float(more)),
            codes=tuple(map(mirrored, piece.codes)) if mirror else piece.codes,
        )
        for piece, moved, more in zip(pieces, points, stretch, strict=True)
    ], shape
