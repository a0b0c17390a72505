"""Whether two scans are one image, and how alike they look."""

import hashlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.transform import resize_local_mean

from sts_napari.arrays import Array, thinned
from sts_napari.scans.scan import Scan

SMALL = {2: (40, 80), 3: (18, 18, 18)}
TINY = {2: (6, 12), 3: (4, 4, 4)}
BITS = 1024
SAME_IMAGE = 0.9  # the least correlation of two fingerprints


@dataclass(frozen=True)
class Likeness:
    # The fine pattern, which survives another format, size, contrast and compression.
    fingerprint: bytes
    mirrored: bytes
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
        inner = fine[(slice(3, -3),) * dims]
        return cls(_bits(inner), _bits(inner[..., ::-1]), _packed(look))


def same_images(likeness: Likeness, fingerprints: Array) -> Array:
    """Which rows of `fingerprints`, as uint64, are this image, be it inverted or mirrored."""
    ways = np.frombuffer(likeness.fingerprint + likeness.mirrored, np.uint64).reshape(2, 1, -1)
    # The share of bits that differ is the angle between the two patterns, over 180 degrees.
    angles = np.bitwise_count(fingerprints ^ ways).sum(axis=-1) * (np.pi / BITS)
    return np.asarray(abs(np.cos(angles)).max(axis=0) > SAME_IMAGE)


def _bits(pattern: Array) -> bytes:
    """On which side of each of many fixed planes the pattern lies."""
    return np.packbits(np.einsum("ij,j->i", _planes(pattern.size), pattern.ravel()) > 0).tobytes()


@cache
def _planes(size: int) -> Array:
    """From a hash, since stored fingerprints must outlive any change to NumPy's generators."""
    noise = np.frombuffer(hashlib.shake_128(b"sts-napari").digest(BITS * size // 8), np.uint8)
    return np.unpackbits(noise).reshape(BITS, size).astype(np.float32) - 0.5


def unpacked(vectors: list[bytes]) -> Array:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32)


def _packed(values: Array) -> bytes:
    return bytes(np.rint(values * 30).clip(-127, 127).astype(np.int8).tobytes())
