"""Whether two scans are one image, and how alike they look."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.transform import resize_local_mean

from sts_napari.arrays import Array, thinned
from sts_napari.scans.scan import Scan

SMALL = {2: (40, 80), 3: (18, 18, 18)}
TINY = {2: (6, 12), 3: (4, 4, 4)}
SAME_IMAGE = 0.9  # the least correlation of two fingerprints


@dataclass(frozen=True)
class Likeness:
    # The fine pattern, which survives another format, size, contrast and compression.
    fingerprint: bytes
    # The broad one and the proportions, which tell devices, poses and dentitions apart.
    look: bytes

    @classmethod
    def of(cls, scan: Scan) -> "Likeness":
        array, dims = scan.array, scan.kind.dims
        if dims == 2:
            picture = Image.fromarray(array.astype(np.float32))
            small = np.asarray(picture.resize([*SMALL[2][::-1]], Image.Resampling.BOX))
        else:
            small = resize_local_mean(thinned(array, 2_000_000).astype(np.float32), SMALL[3])
        small = (small - small.mean()) / (small.std() or 1)
        fine = small - ndimage.gaussian_filter(small, 1.2)
        # Evened out, or the edges of the field, which a device's scans all share, would decide.
        fine /= np.sqrt(ndimage.gaussian_filter(fine**2, 2) + 1e-4)
        extent = np.log(np.multiply(array.shape, scan.geometry.spacing))
        sizes = 6 * (extent - (extent.mean() if dims == 2 else 4.4))
        look = np.append(resize_local_mean(small, TINY[dims]), sizes)
        return cls(_packed(fine[(slice(3, -3),) * dims]), _packed(look))


def same_images(fingerprint: bytes, others: list[bytes], dims: int) -> Array:
    """Which of `others` are this image, be it inverted or mirrored."""
    own = unpacked([fingerprint]).reshape([side - 6 for side in SMALL[dims]])
    rows, ways = unpacked(others), np.stack([own.ravel(), own[..., ::-1].ravel()], axis=1)
    lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(own)
    return np.asarray(abs(rows @ ways).max(axis=1) > SAME_IMAGE * lengths)


def unpacked(vectors: list[bytes]) -> Array:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32)


def _packed(values: Array) -> bytes:
    return bytes(np.rint(values * 30).clip(-127, 127).astype(np.int8).tobytes())
