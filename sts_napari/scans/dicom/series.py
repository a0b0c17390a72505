"""Sorting a heap of DICOM files into volumes, radiographs, and what is neither."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from sts_napari.scans.dicom.headers import CAPTURES, RADIOGRAPHS, Header
from sts_napari.scans.stacks import LEAST_SLICES, PANORAMIC_SHAPE

X_RAYS = {"CT", "XA"} | RADIOGRAPHS | CAPTURES
Series = list[Header]


@dataclass
class Sorted:
    volumes: list[Series] = field(default_factory=list)
    radiographs: list[Header] = field(default_factory=list)
    lone_slices: list[Header] = field(default_factory=list)
    others: list[Header] = field(default_factory=list)


def folder_of(header: Header) -> str:
    return str(PurePosixPath(header.member).parent)


def is_slice(header: Header) -> bool:
    """Whether it may be one file of a volume that has many."""
    return (
        len(header.frames) == 1 and not header.auxiliary and (header.placed or _may_stack(header))
    )


def sort_files(headers: list[Header]) -> Sorted:
    result, runs = Sorted(), defaultdict(list)
    for header in headers:
        if header.auxiliary or not header.frames or header.modality not in X_RAYS:
            result.others.append(header)
        else:
            runs[folder_of(header), header.patient, header.series, header.size].append(header)
    groups = [group for run in runs.values() for group in _by_direction(run)]
    for group in _joined(_regrouped(groups)):
        if _is_volume(group):
            result.volumes.append(group)
        elif group[0].modality in RADIOGRAPHS | CAPTURES:
            result.radiographs += group
        else:
            (result.lone_slices if group[0].modality == "CT" else result.others).extend(group)
    return result


def _may_stack(header: Header) -> bool:
    rows, columns = header.size
    return header.modality == "CT" or (
        header.modality in CAPTURES and columns < PANORAMIC_SHAPE * rows
    )


def _positions(group: Series) -> set[object]:
    return {frame.position for header in group for frame in header.frames if frame.position}


def _is_volume(group: Series) -> bool:
    first, count = group[0], sum(len(header.frames) for header in group)
    if len(_positions(group)) >= (2 if first.modality == "CT" else LEAST_SLICES):
        return True
    return count >= (2 if first.modality == "CT" else LEAST_SLICES) and (
        _may_stack(first) or (first.placed and len(first.frames) > 1)
    )


def _parallel(one: Header, other: Header) -> bool:
    ours, theirs = (header.frames[0].directions or (0,) * 6 for header in (one, other))
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) < 2e-3


def _by_direction(run: Series) -> list[Series]:
    """Some devices put a scout or a reformatted picture into the volume's own series."""
    groups: list[Series] = []
    for header in run:
        if (group := next((g for g in groups if _parallel(g[0], header)), None)) is None:
            groups.append(group := [])
        group.append(header)
    return groups


def _regrouped(groups: list[Series]) -> list[Series]:
    """Some anonymisers give each slice a series of its own."""
    singles = defaultdict(list)
    for header, *more in groups:
        if not more and header.placed and len(header.frames) == 1:
            singles[folder_of(header), header.patient, header.size].append(header)
    stacks = [g for run in singles.values() for g in _by_direction(run) if len(g) >= LEAST_SLICES]
    taken = {header.member for stack in stacks for header in stack}
    return [group for group in groups if group[0].member not in taken] + stacks


def _joined(groups: list[Series]) -> list[Series]:
    """A series may be spread over folders. If their slices overlap, they hold copies instead."""
    joined: dict[object, list[Series]] = defaultdict(list)
    for group in groups:
        first = group[0]
        parts = joined[first.patient, first.series, first.size]
        for part in parts if first.placed and first.series else ():
            if _parallel(part[0], first) and _positions(part).isdisjoint(_positions(group)):
                part += group
                break
        else:
            parts.append([*group])
    return [part for parts in joined.values() for part in parts]
