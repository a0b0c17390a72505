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
from sts_napari.scans.names import MASK_SUFFIX, distinct, kind_of, name_of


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
    report: Report = silent,
) -> Outcome:
    """Write <name>.png or .nii.gz for each scan. `model`: weights, a project or an nnU-Net."""
    outcome, written = Outcome(), 0
    models = cache(lambda kind: _choose_model(model, kind))
    targets = _plan(inputs, folder, outcome)
    paths = list(targets)
    sources = {path.resolve() for path in paths}
    # The next file is decoded while this one is in the network.
    with ThreadPoolExecutor(1) as reader:
        ahead: dict[Path, Future[Scan]] = {}
        for index, path in enumerate(paths):
            report(Progress(f"Drafting scan {index + 1} of {len(paths)}", index / len(paths)))
            for coming in paths[index : index + 2]:
                if coming not in ahead:
                    ahead[coming] = reader.submit(read_scan, coming)
            try:
                scan, target = ahead.pop(path).result(), targets[path]
                if target.resolve() in sources:
                    raise UnreadableError(f"its mask would replace the scan {target}")
                buffer = io.BytesIO()
                encode_mask(buffer, segment(scan, models(scan.kind)), scan.geometry, binary=binary)
                if target.exists() and not overwrite and target.read_bytes() != buffer.getvalue():
                    raise UnreadableError(
                        f"another {target} already exists; --overwrite replaces it"
                    )
            except UnreadableError as error:
                outcome.problems.append(f"{path}: {error}")
                continue
            with atomic_write(target) as file:
                file.write(buffer.getvalue())
            written += 1
            outcome.notes += [f"{path}: {scan.note}"] if scan.note else []
    outcome.summary = f"Wrote {counted(written, 'mask')} to {folder}."
    return outcome


def _plan(inputs: Sequence[Path], folder: Path, outcome: Outcome) -> dict[Path, Path]:
    """Each scan's output file. Masks of an earlier run inside an input folder are no scans."""
    scans: dict[Path, Path] = {}
    for source in inputs:
        found = find_scans(source)
        outcome.problems += (
            found.problems if found.pairs else [f"{source}: it holds no scans", *found.problems]
        )
        outcome.notes += found.notes
        nested = source.is_dir() and source.resolve() in folder.resolve().parents
        for pair in found.pairs:
            if not (nested and folder.resolve() in pair.scan.resolve().parents):
                scans.setdefault(pair.scan.resolve(), pair.scan)
    targets = dict.fromkeys(scans.values(), folder)
    for kind in Kind:
        paths = [path for path in targets if kind_of(path) is kind]
        for path, name in zip(paths, distinct(map(name_of, paths)), strict=True):
            targets[path] = folder / (name + MASK_SUFFIX[kind])
            if name != name_of(path):
                outcome.notes.append(
                    f"{path}: another scan has its name, so its mask is {targets[path].name}"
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
