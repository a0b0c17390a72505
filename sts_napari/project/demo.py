"""A project of simulated scans, on which the whole loop works at once."""

from sts_napari.kinds import Kind
from sts_napari.phantom.examples import example
from sts_napari.progress import Outcome, Progress, Report, silent
from sts_napari.project.importing import Import, import_found
from sts_napari.project.project import Project
from sts_napari.project.splits import LEAST_CHECK_CASES, LEAST_TRAINING_CASES
from sts_napari.scans import write_mask
from sts_napari.scans.finding import source_at
from sts_napari.scans.formats import write_scan
from sts_napari.scans.found import Found, Pair
from sts_napari.scans.names import MASK_SUFFIX
from sts_napari.scans.source import MaskFile

UNLABELLED = {Kind.PXI: 8, Kind.CBCT: 4}
# Enough come accepted that Retrain can be tried straight away.
ACCEPTED = LEAST_TRAINING_CASES + LEAST_CHECK_CASES


def fill_demo(project: Project, report: Report = silent) -> Outcome:
    """Add the demo's cases that are not there yet, the ones to work on first."""
    plan = [(kind, n) for kind, count in UNLABELLED.items() for n in range(1, count + 1)]
    plan += [
        (kind, count + n) for kind, count in UNLABELLED.items() for n in range(1, ACCEPTED + 1)
    ]
    outcome = Outcome("The demo's scans are simulated. Open a folder to work on your own.")
    for index, (kind, number) in enumerate(plan):
        report(Progress(f"Making demo scan {index + 1} of {len(plan)}", index / len(plan)))
        name = f"simulated-{kind.words.lower()}-{number:02d}{MASK_SUFFIX[kind]}"
        scan_file = project.folder / "scans" / "image" / name
        mask_file = project.folder / "scans" / "mask" / name if number > UNLABELLED[kind] else None
        if not scan_file.exists():
            scan, mask = example(kind, number)
            if mask_file is not None:
                write_mask(mask_file, mask, scan.geometry)
            write_scan(scan_file, scan)
        found = Found([Pair(source_at(scan_file), MaskFile(mask_file) if mask_file else None)])
        how = Import(accept=True, simulated=True)
        outcome.problems += import_found(project, found, how).problems
    return outcome
