"""Whether training's memory grows with the project: python benchmarks/memory.py

The pools have the challenge's numbers of scans. Each scan is a small file of noise that is as large
as a real one once it is on the network's grid. `compare` is run because, unlike a short round of
`train`, it prepares every scan.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import borrow, command, table

from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.project import Project
from sts_napari.scans import Scan
from sts_napari.scans.formats import write_scan
from sts_napari.scans.orientation import standard_geometry

making = borrow("tests", "making")
POOLS = {Kind.PXI: (30, 3000), Kind.CBCT: (12, 312)}


def add_noise(kind: Kind, folder: Path, seed: int) -> None:
    if kind is Kind.PXI:
        making.save_png(folder / f"{seed}.png", making.grain(seed))
    else:
        volume = making.grain(seed, (36, 40, 40)).astype(np.int16)
        write_scan(
            folder / f"{seed}.nii", Scan(volume, standard_geometry(volume.shape, (1.6,) * 3))
        )


if __name__ == "__main__":
    rows = []
    for kind, sizes in POOLS.items():
        with tempfile.TemporaryDirectory() as folder:
            root, added = Path(folder), 0
            project = Project(root / "project", create=True)
            import_scans(
                project,
                making.clinic(root / "done", kind, range(5), np.copy),
                how=Import(accept=True),
            )
            for size in sizes:
                for seed in range(added, added := size):
                    add_noise(kind, root / f"pool-{size}", seed)
                import_scans(project, root / f"pool-{size}")
                words = "compare", project.folder, kind, "--minutes", 0.15, "-o", root / str(size)
                rows.append([kind.words, size, command(*words)[1]])
    table(["kind", "unlabelled scans", "most GB"], rows)
