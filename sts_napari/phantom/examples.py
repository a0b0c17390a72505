"""Whole simulated cases, each the same every time."""

import numpy as np

from sts_napari.arrays import Mask
from sts_napari.kinds import Kind
from sts_napari.phantom.cbct import simulate_cbct
from sts_napari.phantom.generated_jaws import generate_jaws
from sts_napari.phantom.panoramic import simulate_panoramic
from sts_napari.scans.orientation import standard_geometry
from sts_napari.scans.scan import Geometry, Scan


def example(kind: Kind, seed: int) -> tuple[Scan, Mask]:
    """A scan and its true FDI mask."""
    rng = np.random.default_rng([kind.dims, seed])
    if kind is Kind.PXI:
        image, mask = simulate_panoramic(rng)
        return Scan(image, Geometry(image.shape, (1.0, 1.0))), mask
    jaws = generate_jaws(rng)
    volume, mask = simulate_cbct(jaws, rng)
    return Scan(volume, standard_geometry(volume.shape, (jaws.step,) * 3)), mask
