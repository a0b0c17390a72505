"""The few real volumes that can be had, made ready to be measured on."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sts_napari.arrays import Mask
from sts_napari.phantom.cbct import Scanner, treated_head
from sts_napari.phantom.fields import resampled
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.jaws import extract, framed
from sts_napari.scans import Scan, read_mask, read_scan
from sts_napari.scans.orientation import standard_geometry

SPINE_ROW = 225  # in the Visible Human, the last tooth ends before this row and the spine after
# The codes in STS 2024's two demo masks that anatomy rules out (a model-labelled judgement). In
# the first, 11 and 14 are specks, 12 is the central incisor, and 26 and 36 are premolars. In the
# second, 46 lies in the upper jaw, in front of 16. The teeth behind each are one place off.
IMPOSSIBLE = {11, 12, 13, 14, 25, 26, 27, 35, 36}, {16, 46, 47, 48}


def real_scan(data: Path) -> Scan:
    return read_scan(data / "cbct/real/dentition.nii.gz")


def in_a_head(
    real: Scan, voxel: float = 0.2, shape: tuple[int, int, int] = (450, 620, 620), seed: int = 0
) -> Scan:
    """The real scan, which is cropped to its teeth, set into a simulated head with a spine."""
    rng, extent = np.random.default_rng(seed), np.multiply(shape, voxel)
    low = -np.array([0.55 * extent[0], 15, extent[2] / 2])
    jaws = generate_jaws(rng, 0.6)
    jaws = framed(extract(jaws, jaws.teeth > 0), 0.6, low.tolist(), (low + extent).tolist())
    # The real scan has air at 10 and dentine at about 105; both get the scale of a 12-bit scanner.
    scanner = replace(Scanner.random(0.6, rng), gain=95 * 20, offset=10 * 20, round_field=False)
    head = scanner.scan(*treated_head(jaws, rng), 0.6, rng)[0].astype(np.float32)
    volume = resampled(head, shape).astype(np.int16)
    volume += rng.integers(-60, 60, shape, np.int16)
    size = np.rint(np.multiply(real.array.shape, real.geometry.spacing) / voxel).astype(int)
    corner = np.rint((-low - (27, 5, 36)) / voxel).astype(int)
    volume[*map(slice, corner, corner + size)] = resampled(
        real.array * np.float32(20), size.tolist()
    )
    return Scan(volume, standard_geometry(shape, (voxel,) * 3))


def visible_human(data: Path) -> Scan:
    """A medical CT of axial 1 mm slices."""
    return read_scan(data / "cbct/visible-human-jaws.zip")


def true_masks(data: Path) -> Iterator[tuple[Mask, tuple[float, ...]]]:
    """STS 2024's two demo masks. Their headers put quadrant 1 on the left, so they are mirrored."""
    for path in sorted((data / "cbct/sts2024-demo/gts").iterdir()):
        mask = read_mask(path)
        yield np.ascontiguousarray(mask.array[..., ::-1], np.uint8), mask.geometry.spacing
