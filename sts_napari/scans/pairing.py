"""Telling masks from scans by their names and folders, and giving each mask to its scan."""

import operator
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from sts_napari.kinds import Kind
from sts_napari.scans.found import Found, Pair
from sts_napari.scans.names import case_key, natural
from sts_napari.scans.source import Form, MaskFile, Source

# A folder such as "no_label" or "with masks" holds scans.
MASK_FOLDER = re.compile(
    r"(?!(.*[ _-])?(no|un|with|without)[ _-])(.*[ _-])?"
    r"(masks?|labels?(tr|ts)?|gts?|segs?|segmentations?|infers)",
    re.I,
)
SCAN_FOLDER = re.compile(r"(.*[ _-])?(images?(tr|ts)?|imgs?|scans?)", re.I)
NNUNET_SCANS = re.compile(r"images(tr|ts)", re.I)


@dataclass(frozen=True)
class Offer:
    """A mask in search of its scan."""

    mask: MaskFile
    names: tuple[str, ...]  # what its scan may be called, the likeliest first
    kind: Kind | None  # None if it could be either's
    near: Path  # of equally named scans, it belongs to the one nearest to this


def in_mask_folder(path: Path, root: Path) -> bool:
    """The innermost folder whose name says what it holds decides."""
    for name in reversed(path.relative_to(root).parts[:-1]):
        if MASK_FOLDER.fullmatch(name) or SCAN_FOLDER.fullmatch(name):
            return MASK_FOLDER.fullmatch(name) is not None
    return False


class Namesakes:
    def __init__(self, scans: Iterable[Source]) -> None:
        self.groups: dict[str, list[Source]] = defaultdict(list)
        for scan in scans:
            numbered = NNUNET_SCANS.fullmatch(scan.path.parent.name)  # as its first channel
            self.groups[
                case_key(scan.name.removesuffix("_0000") if numbered else scan.name)
            ].append(scan)

    def owners(self, offer: Offer) -> list[Source]:
        for name in offer.names:
            fitting = [
                s for s in self.groups.get(case_key(name), []) if offer.kind in (None, s.kind)
            ]
            if fitting:
                return _nearest(offer.near, fitting)
        return []


def pair_up(scans: list[Source], offers: list[Offer], found: Found) -> None:
    namesakes, data_sets = Namesakes(scans), defaultdict(set)
    for offer in offers:
        data_sets[case_key(offer.names[0])].add(offer.mask.path.parent.parent)
    renderings: set[Path] = set()
    for key, group in namesakes.groups.items():
        kept = _without_renderings(group, data_sets[key])
        renderings |= {scan.path.parent for scan in group if scan not in kept}
        group[:] = kept
    for folder in sorted(renderings):
        found.notes.append(
            f"{folder}: pictures named like the scans in the image folder beside it were left out"
        )

    claims: dict[Source, list[MaskFile]] = defaultdict(list)
    for offer in offers:
        if len(owners := namesakes.owners(offer)) == 1:
            claims[owners[0]].append(offer.mask)
        elif (
            offer.mask.path.name.lower().endswith(".seg.nrrd")
            and len(beside := [s for s in scans if s.path.parent == offer.near.parent]) == 1
        ):  # Slicer calls it Segmentation, whatever the scan's name
            claims[beside[0]].append(offer.mask)
        else:
            found.problems.append(
                f"{offer.mask}: it is a mask, and {len(owners) or 'no'} scans have its name"
            )
    kept = [scan for group in namesakes.groups.values() for scan in group]
    for scan in sorted(kept, key=lambda scan: natural(scan.path / scan.name)):
        masks = claims[scan]
        if len(masks) > 1:
            names = ", ".join(os.path.relpath(mask.path, scan.path.parent) for mask in masks)
            found.problems.append(f"{scan}: it has several masks ({names}), so none was taken")
        found.pairs.append(Pair(scan, masks[0] if len(masks) == 1 else None))


def _without_renderings(namesakes: list[Source], with_masks: set[Path]) -> list[Source]:
    """Beside `image` and `mask`, data sets keep overlays and other renderings under equal names."""
    proper = [scan for scan in namesakes if SCAN_FOLDER.fullmatch(scan.path.parent.name)]
    data_sets = {scan.path.parent.parent for scan in proper} & with_masks
    return [
        scan
        for scan in namesakes
        if scan in proper
        or scan.form is not Form.PICTURE
        or scan.path.parent.parent not in data_sets
    ]


def _nearest(mask: Path, scans: list[Source]) -> list[Source]:
    """Of equally named scans, those whose folders have most in common with the mask's."""
    if len(scans) == 1:
        return scans
    theirs = mask.absolute().parts

    def closeness(scan: Source) -> tuple[int, int]:
        ours = scan.path.absolute().parts
        shared = sum(accumulate(map(operator.eq, theirs, ours), min))
        return shared, len(set(theirs[shared:-1]) & set(ours[shared:-1]))

    best = max(map(closeness, scans))
    nearest = [scan for scan in scans if closeness(scan) == best]
    return [scan for scan in nearest if SCAN_FOLDER.fullmatch(scan.path.parent.name)] or nearest
