"""Scans of the sizes that are timed. They are made once, and kept in models/build/inputs."""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

from common import data, large_cbct
from PIL import Image, ImageOps

from sts_napari.project.drafting import draft_all
from sts_napari.project.importing import import_scans
from sts_napari.project.project import Project
from sts_napari.scans import read_scan

KEPT = Path(__file__).parents[1] / "models/build/inputs"


def _panoramics(size: tuple[int, int], count: int, folder: Path) -> None:
    """Real ones of every device, resized. Each time round they are cropped a little more."""
    paths = sorted(data().glob("pxi/**/image/*"), key=lambda path: path.name[::-1])
    for index, path in zip(range(count), cycle(paths)):
        image = ImageOps.crop(Image.fromarray(read_scan(path).array), 20 * (index // len(paths)))
        image.resize(size).save(folder / f"{index}.png")


def _volumes(shape: tuple[int, int, int], voxel: float, count: int, folder: Path) -> None:
    for seed in range(count):
        large_cbct(folder / f"{seed}.nii.gz", seed, voxel, shape)


SIZES: dict[str, Callable[[Path], None]] = {
    "640x320": partial(_panoramics, (640, 320), 200),
    "4000x2000": partial(_panoramics, (4000, 2000), 40),
    "200x266x266": partial(_volumes, (200, 266, 266), 0.33, 8),
    "640x640x400": partial(_volumes, (400, 640, 640), 0.25, 3),
    "1067x1067x841": partial(_volumes, (841, 1067, 1067), 0.15, 2),
}


def scans(size: str) -> Path:
    return _kept(KEPT / size, SIZES[size])


def drafted_project(size: str, scratch: Path) -> Path:
    """A project of those scans in which every case has its draft, free to be changed."""

    def make(folder: Path) -> None:
        import_scans(project := Project(folder, create=True), scans(size))
        draft_all(project)

    return Path(shutil.copytree(_kept(KEPT / f"{size}-project", make), scratch / size))


def _kept(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}-unfinished")
        unfinished.mkdir(parents=True, exist_ok=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder
