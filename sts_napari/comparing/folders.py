"""Entries from folders of predictions."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from sts_napari.comparing.entries import Entry
from sts_napari.errors import UnreadableError, UserError
from sts_napari.progress import Outcome, Progress, Report
from sts_napari.scans import Scan, read_scan
from sts_napari.scoring.folders import Namesakes, Truth, truths_in


def entries_of_folders(
    truths: Path,
    folders: Sequence[Path],
    images: Path | None,
    outcome: Outcome,
    report: Report,
    *,
    names: bool = False,
) -> dict[str, Entry]:
    """Unless `names`, the cases are numbered in the order of their files."""
    for folder in (truths, *folders, *([images] if images else [])):
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder.")
    offered = dict(zip(distinct_names(folders), map(Namesakes, folders), strict=True))
    entries, scans = {name: Entry() for name in offered}, Namesakes(images) if images else None
    for number, truth in enumerate(truths_in(truths, outcome.problems), 1):
        report(Progress(f"Scoring case {number}", 0))
        case, scan = (
            truth.name if names else str(number),
            cache(partial(_scan, truth, scans, outcome)),
        )
        for name, files in offered.items():
            prediction = files.prediction(truth, outcome.problems)
            entries[name].add(case, prediction, truth.label, truth.stored.geometry.spacing, scan)
    return entries


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """As few of each path's last parts as tell them apart."""
    parts = [path.resolve().parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        if len({*(names := ["/".join(one[-depth:]) for one in parts])}) == len(names):
            return names
    raise UserError("The same entry is given twice.")


def _scan(truth: Truth, scans: Namesakes | None, outcome: Outcome) -> Scan:
    """Black, where there is no image to draw on."""
    if scans:
        try:
            if len(found := scans.of(truth)) != 1:
                raise UnreadableError(f"{len(found) or 'no'} images have its name")
            if (scan := read_scan(found[0])).array.shape != truth.label.mask.shape:
                raise UnreadableError("its image has another size")
            return scan
        except UnreadableError as error:
            outcome.notes.append(f"{truth.path} is shown on black: {error}.")
    return Scan(np.zeros_like(truth.label.mask), truth.stored.geometry)
