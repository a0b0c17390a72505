"""From a volume's header, in any format, to a scan or a mask in the standard orientation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from nibabel.affines import voxel_sizes

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans import orientation
from sts_napari.scans.scan import Geometry, Scan, check_size, size_in_words
from sts_napari.scans.source import Given, IncompleteError

# A header that has lost its voxel size says 1 mm, which makes a CBCT far larger than a head.
LARGEST_VOXEL_MM, LARGEST_FIELD_LITRES = 5.0, 27.0
SMALLEST_VOXEL_MM = 0.01


@dataclass(frozen=True)
class Volume:
    """A file's header. No voxel is read until the header has been found good."""

    shape: tuple[int, ...]
    affine: Array
    sized: bool  # whether the file gives the affine's lengths
    oriented: bool  # and its directions
    # Gets the geometry that was settled on, and returns the voxels in their stored order.
    voxels: Callable[[Geometry], Array]
    what: str = "its header"
    notes: tuple[str, ...] = ()
    patient: str = field(default="", repr=False)
    tags: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_size(self.shape, Kind.CBCT)

    @property
    def usable(self) -> bool:
        return bool(
            np.isfinite(self.affine).all() and np.linalg.matrix_rank(self.affine[:3, :3]) == 3
        )

    @property
    def blank(self) -> bool:
        """Scripts write the identity when they know no better."""
        return not self.usable or np.allclose(np.abs(self.affine), np.eye(4))


def one_volume(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) < 3 or any(side != 1 for side in shape[3:]):
        raise UnreadableError(f"it is {size_in_words(shape)}, not one volume")
    return shape[:3]


def scan_from(volume: Volume, given: Given) -> Scan:
    affine, notes = _completed(volume, given), [*volume.notes]
    if (
        volume.blank
        and volume.sized
        and volume.oriented
        and not (given.spacing and given.orientation)
    ):
        notes.append("its header is the identity matrix, so check its size and its sides")
    if (tilt := orientation.tilt_degrees(affine)) > 0.5:
        notes.append(f"its slices are tilted by {tilt:.0f} degrees, and it is shown leaning so")
    geometry = orientation.geometry_from(volume.shape, affine)
    return Scan(_standard(volume, geometry), geometry, "; ".join(notes), volume.patient)


def mask_from(volume: Volume, on: Geometry | None, *, cropped: bool = False) -> Scan:
    """With `on`, it must lie on that grid in any axis order; with `cropped`, on a part of it."""
    if on is None:
        geometry = orientation.geometry_from(
            volume.shape, volume.affine if volume.usable else np.eye(4)
        )
        return Scan(_standard(volume, geometry), geometry)
    if on.affine is None:
        raise UnreadableError("it is a volume where a picture is needed")
    # A mask with a blank header means "in the scan's voxel order".
    blank = volume.blank or not volume.oriented
    own = orientation.geometry_from(volume.shape, np.array(on.affine) if blank else volume.affine)
    if own.shape != on.shape and (blank or not cropped):
        wanted = size_in_words(orientation.stored_shape(on))
        raise UnreadableError(f"it is {size_in_words(volume.shape)} where {wanted} is needed")
    ours = orientation.standard_affine(on)
    places = (orientation.corners(own) - ours[:3, 3]) @ np.linalg.inv(ours[:3, :3]).T
    corner = np.rint(places[0]).astype(int)
    apart = abs(places - corner - np.vstack([[0, 0, 0], np.diag(own.shape)])).max()
    if apart > 0.4 or (corner < 0).any() or (corner + own.shape > on.shape).any():
        raise UnreadableError("its header puts it elsewhere in the patient, or at another scale")
    values, after = _standard(volume, own), on.shape - corner - own.shape
    return Scan(
        values if own.shape == on.shape else np.pad(values, np.stack([corner, after], 1)), on
    )


def _standard(volume: Volume, geometry: Geometry) -> Array:
    standard = orientation.to_standard(volume.voxels(geometry), np.array(geometry.affine))
    return np.ascontiguousarray(standard, standard.dtype.newbyteorder("="))


def _completed(volume: Volume, given: Given) -> Array:
    affine = volume.affine.copy() if volume.usable else np.eye(4)
    sizes = voxel_sizes(affine)
    directions = affine[:3, :3] / sizes
    sized = volume.usable and volume.sized and _plausible(sizes, volume.shape)
    oriented = volume.usable and volume.oriented
    if given.spacing and (volume.blank or not sized):
        sizes, sized = np.array(given.spacing), True
        if not _plausible(sizes, volume.shape):
            raise IncompleteError(_implausible("you give", sizes), spacing=True, orientation=False)
    if given.orientation and (volume.blank or not oriented):
        directions, oriented = orientation.directions_of(given.orientation), True
    if not (sized and oriented):
        lacking = " and no ".join(["voxel size"] * (not sized) + ["orientation"] * (not oriented))
        cause = f"{volume.what} gives no {lacking}"
        if not sized and volume.sized and volume.usable:
            cause = _implausible(f"{volume.what} gives", sizes)
        raise IncompleteError(cause, spacing=not sized, orientation=not oriented)
    affine[:3, :3] = directions * sizes
    return affine


def _plausible(sizes: Array, shape: tuple[int, ...]) -> bool:
    litres = np.prod(sizes * shape) / 1e6
    return bool(
        sizes.min() >= SMALLEST_VOXEL_MM
        and sizes.max() <= LARGEST_VOXEL_MM
        and litres <= LARGEST_FIELD_LITRES
    )


def _implausible(who: str, sizes: Array) -> str:
    size, way = (
        " x ".join(f"{side:g}" for side in sizes),
        "small" if sizes.min() < SMALLEST_VOXEL_MM else "large",
    )
    return f"{who} voxels of {size} mm, too {way} for a dental scan of its size"
