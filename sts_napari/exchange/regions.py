"""Named regions, such as polygons or segments, as one mask."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sts_napari.arrays import Array, Box, Mask, bounding_box, within
from sts_napari.errors import UnreadableError
from sts_napari.progress import counted
from sts_napari.teeth.codes import UNNUMBERED
from sts_napari.teeth.label_names import NOT_TEETH, PARTS, meaning_of
from sts_napari.teeth.values import Label, as_binary, holds_rows_of_teeth


@dataclass(frozen=True)
class Region:
    name: str
    box: Box
    inside: Array
    group: object = None  # regions of one name and group are one tooth

    @classmethod
    def of(cls, name: str, inside: Array, group: object = None, at: Box | None = None) -> "Region":
        """`inside` covers the whole scan, or the box `at`."""
        box = bounding_box(inside)
        return cls(name, within(at, box) if at else box, inside[box] > 0, group)


def label_from(
    regions: list[Region], shape: Sequence[int], spacing: Sequence[float], names: Iterable[str] = ()
) -> Label:
    """`names` are all that the data set uses, which show best what its numbers are."""
    codes, notes = _codes([*dict.fromkeys([*names, *(region.name for region in regions)])]), []
    if left_out := sorted({region.name for region in regions} - set(codes)):
        notes.append(f"left out as no teeth: {', '.join(left_out)}")
    teeth: dict[object, list[Region]] = {}
    for index, region in enumerate(regions):
        if region.name in codes and region.inside.size:
            key = codes[region.name] or (
                region.name,
                index if region.group is None else str(region.group),
            )
            teeth.setdefault(key, []).append(region)
    if sum(not isinstance(key, int) for key in teeth) > len(UNNUMBERED):
        raise UnreadableError(f"it has more than {len(UNNUMBERED)} teeth without a number")
    spare = iter(UNNUMBERED)
    coded = [(key if isinstance(key, int) else next(spare), parts) for key, parts in teeth.items()]
    mask, shared = _painted(coded, shape)
    if holds_rows_of_teeth(mask, spacing):
        return as_binary(mask > 0, "; ".join(notes))
    if shared:
        notes.append(f"{counted(shared, 'pixel')} lay in two teeth, and went to the smaller")
    return Label(mask, separated=True, note="; ".join(notes))


def _codes(names: list[str]) -> dict[str, int]:
    """For each name that means a tooth: its FDI code, or 0."""
    meaning = meaning_of({name: value for value, name in enumerate(names, 1)})
    codes = {names[value - 1]: 0 for value in meaning.teeth}
    whole = {name: 0 for name in codes if not any(part in name.lower() for part in PARTS)}
    numbered = {names[v - 1]: code for code, values in meaning.numbered.items() for v in values}
    if codes:  # beside whole teeth, a "crown" or a "pulp" is a finding on one of them
        return (whole if whole or numbered else codes) | numbered
    others = NOT_TEETH | {"background", "filling", "caries"}
    return {name: 0 for name in names if not any(word in name.lower() for word in others)}


def _painted(teeth: list[tuple[int, list[Region]]], shape: Sequence[int]) -> tuple[Mask, int]:
    mask, shared = np.zeros(shape, np.uint8), 0
    for code, parts in sorted(
        teeth, key=lambda tooth: -sum(part.inside.sum() for part in tooth[1])
    ):
        for part in parts:
            under = mask[part.box][part.inside]
            shared += int(np.count_nonzero(under * (under != code)))
            mask[part.box][part.inside] = code
    return mask, shared
