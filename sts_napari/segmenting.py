"""Drafting masks for loose files, outside any project."""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from threading import Semaphore

import torch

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

MOST_AT_ONCE = 8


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
    targets = _plan(inputs, folder, outcome)
    scans = {source.path.resolve() for source in targets}

    def write(source: Source, drafter: Drafter | None, turn: Semaphore) -> str:
        """Returns the scan's note."""
        scan, target, buffer = read_scan(source, given), targets[source], io.BytesIO()
        if target.resolve() in scans:
            raise UnreadableError(f"its mask would replace the scan {target}")
        with turn:
            mask = segment(scan, drafter)
        encode_mask(buffer, mask, scan.geometry, binary=binary)
        if target.exists() and not overwrite and target.read_bytes() != buffer.getvalue():
            raise UnreadableError(f"another {target} already exists; --overwrite replaces it")
        with atomic_write(target) as file:
            file.write(buffer.getvalue())
        return scan.note

    for kind, group in groupby(targets, attrgetter("kind")):
        sources, drafter = [*group], _choose_model(model, kind)
        with _crew(kind, len(sources)) as (pool, turn):
            for source, job in [(one, pool.submit(write, one, drafter, turn)) for one in sources]:
                report(
                    Progress(
                        f"Drafting scan {written + 1} of {len(targets)}", written / len(targets)
                    )
                )
                try:
                    outcome.notes += [f"{source}: {note}"] if (note := job.result()) else []
                    written += 1
                except UnreadableError as error:
                    outcome.problems.append(f"{source}: {error}")
    outcome.summary = f"Wrote {counted(written, 'mask')} to {folder}."
    return outcome


@contextmanager
def _crew(kind: Kind, scans: int) -> Iterator[tuple[ThreadPoolExecutor, Semaphore]]:
    """Threads, and their turns at the network. Panoramics go fastest side by side. A CBCT gets all
    the cores while the next is read, which bounds the memory."""
    cores = torch.get_num_threads()
    at_once = min(cores, scans, MOST_AT_ONCE) if kind is Kind.PXI else 1
    pool = ThreadPoolExecutor(max(at_once, 2), "", torch.set_num_threads, (cores // at_once,))
    try:
        yield pool, Semaphore(at_once)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def _plan(inputs: Sequence[Path], folder: Path, outcome: Outcome) -> dict[Source, Path]:
    """Each scan's output file, by kind. An earlier run's masks in an input folder are no scans."""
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
    targets = {}
    for kind in Kind:
        alike = [scan for scan in scans.values() if scan.kind is kind]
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
