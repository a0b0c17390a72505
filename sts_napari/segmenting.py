"""Drafting masks for loose files, outside any project."""

import io
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from sts_napari.arrays import Mask
from sts_napari.drafters import Drafter, OwnModel, load_drafter
from sts_napari.drafters.nnunet_folder import models_in
from sts_napari.errors import UnreadableError
from sts_napari.files import atomic_write
from sts_napari.kinds import Kind
from sts_napari.learning.model import shipped_model
from sts_napari.progress import Outcome, Progress, Report, counted, silent
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.finding import find_scans
from sts_napari.scans.formats import encode_mask
from sts_napari.scans.names import MASK_SUFFIX, distinct
from sts_napari.scans.source import Given, Source


def segment(scan: Scan, model: Drafter | None = None) -> Mask:
    """The teeth of one scan, in the standard orientation."""
    model = model or OwnModel(shipped_model(scan.kind))
    if model.kind is not scan.kind:
        raise UnreadableError(
            f"it is a {scan.kind.words} scan, and the model is for {model.kind.words} scans"
        )
    return model.draft(scan).mask


def segment_files(
    inputs: Sequence[Path],
    folder: Path,
    *,
    model: Path | None = None,
    binary: bool = False,
    overwrite: bool = False,
    given: Given | None = None,
    report: Report = silent,
) -> Outcome:
    """Write <name>.png or .nii.gz for each scan. `model`: weights, a project or an nnU-Net."""
    outcome, written = Outcome(), 0
    models = cache(lambda kind: _choose_model(model, kind))
    targets = _plan(inputs, folder, outcome)
    sources = list(targets)
    scans = {source.path.resolve() for source in sources}
    # The next file is decoded while this one is in the network.
    with ThreadPoolExecutor(1) as reader:
        ahead: dict[Source, Future[Scan]] = {}
        for index, source in enumerate(sources):
            report(Progress(f"Drafting scan {index + 1} of {len(sources)}", index / len(sources)))
            for coming in sources[index : index + 2]:
                if coming not in ahead:
                    ahead[coming] = reader.submit(read_scan, coming, given)
            try:
                scan, target = ahead.pop(source).result(), targets[source]
                if target.resolve() in scans:
                    raise UnreadableError(f"its mask would replace the scan {target}")
                buffer = io.BytesIO()
                encode_mask(buffer, segment(scan, models(scan.kind)), scan.geometry, binary=binary)
                if target.exists() and not overwrite and target.read_bytes() != buffer.getvalue():
                    raise UnreadableError(
                        f"another {target} already exists; --overwrite replaces it"
                    )
            except UnreadableError as error:
                outcome.problems.append(f"{source}: {error}")
                continue
            with atomic_write(target) as file:
                file.write(buffer.getvalue())
            written += 1
            outcome.notes += [f"{source}: {scan.note}"] if scan.note else []
    outcome.summary = f"Wrote {counted(written, 'mask')} to {folder}."
    return outcome


def _plan(inputs: Sequence[Path], folder: Path, outcome: Outcome) -> dict[Source, Path]:
    """Each scan's output file. Masks of an earlier run inside an input folder are no scans."""
    found, out = find_scans(*inputs), folder.resolve()
    outcome.problems += found.problems
    outcome.notes += found.notes
    nested = any(source.is_dir() and source.resolve() in out.parents for source in inputs)
    scans = {
        (pair.scan.path.resolve(), pair.scan.members): pair.scan
        for pair in found.pairs
        if not (nested and out in pair.scan.path.resolve().parents)
    }
    holding = {
        parent for pair in found.pairs for file in pair.scan.files for parent in file.parents
    }
    empty = [source for source in inputs if source.is_dir() and source not in holding]
    outcome.problems += [f"{source}: it holds no scans" for source in empty]
    if not (found.pairs or outcome.problems):
        outcome.problems.append(f"{inputs[0]}: it is no scan")
    targets = dict.fromkeys(scans.values(), folder)
    for kind in Kind:
        alike = [scan for scan in targets if scan.kind is kind]
        for scan, name in zip(alike, distinct(scan.name for scan in alike), strict=True):
            targets[scan] = folder / (name + MASK_SUFFIX[kind])
            if name != scan.name:
                outcome.notes.append(
                    f"{scan}: another scan has its name, so its mask is {targets[scan].name}"
                )
    return targets


def _choose_model(source: Path | None, kind: Kind) -> Drafter | None:
    if source is None:
        return None
    if not source.is_dir() or models_in(source):
        return load_drafter(source)
    from sts_napari.project.home import existing_project  # late: SQLAlchemy is slow to import
    from sts_napari.project.versions import model_in_use

    project = existing_project(source)
    return load_drafter(project.model_file(model_in_use(project, kind).digest))
