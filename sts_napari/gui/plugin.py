"""napari's reader, writer and sample data. napari imports this at each File > Open."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sts_napari.errors import UnreadableError, UserError
from sts_napari.kinds import Kind

if TYPE_CHECKING:
    from sts_napari.arrays import Array
    from sts_napari.scans import Scan

LayerData = tuple[Any, ...]
GRID = "sts_napari_grid"


def get_reader(path: str | list[str]) -> Callable[[Any], list[LayerData]] | None:
    """A scan becomes layers; a folder or a project opens in the panel."""
    from sts_napari.project.project import DATABASE, TEAM
    from sts_napari.scans.names import DICOM, has_ending, kind_of

    paths = _paths(path)
    if len(paths) == 1 and (
        paths[0].name in (DATABASE, TEAM) or (paths[0].is_dir() and paths[0].suffix != ".zarr")
    ):
        return _open_in_panel
    readable = (kind_of(one) or has_ending(one, *DICOM, ".zip") for one in paths)
    return _read_scans if paths and all(readable) else None


def write_labels(path: str, data: Any, attributes: dict[str, Any]) -> list[str]:
    """Write a mask back onto the grid of the scan that its layer came with."""
    import numpy as np

    from sts_napari.scans import write_mask
    from sts_napari.scans.names import MASK_SUFFIX
    from sts_napari.scans.scan import Geometry

    mask, grid = np.asarray(data), attributes.get("metadata", {}).get(GRID)
    if grid is None and mask.ndim != 2:
        raise UserError("sts-napari did not open this layer's scan, so its orientation is unknown.")
    if mask.min() < 0 or mask.max() > 255:
        raise UserError("A tooth mask holds values from 0 to 255.")
    geometry = Geometry(**grid) if grid else Geometry(mask.shape, (1.0, 1.0))
    if not path.lower().endswith(MASK_SUFFIX[geometry.kind]):
        raise UserError(
            f"The mask of a {geometry.kind.words} scan is saved as {MASK_SUFFIX[geometry.kind]}."
        )
    write_mask(Path(path), mask.astype(np.uint8), geometry)
    return [path]


def sample_panoramic() -> list[LayerData]:
    return _sample(Kind.PXI)


def sample_cbct() -> list[LayerData]:
    return _sample(Kind.CBCT)


def _paths(path: str | list[str]) -> list[Path]:
    return [Path(one) for one in (path if isinstance(path, list) else [path])]


def _open_in_panel(path: str | list[str]) -> list[LayerData]:
    from napari import current_viewer

    from sts_napari.gui.window import panel_of

    panel_of(current_viewer()).open(_paths(path)[0])
    return [(None,)]  # napari's word for "read, and no layers to add"


def _read_scans(path: str | list[str]) -> list[LayerData]:
    """Each scan with an empty mask, which knows the way back to the scan's grid."""
    import numpy as np

    from sts_napari.scans import read_scan
    from sts_napari.scans.finding import scans_at

    layers = []
    for pair in scans_at(*_paths(path)).pairs:
        try:
            scan = read_scan(pair.scan)
        except UnreadableError as error:
            raise UserError(f"{pair.scan}: {error}") from error
        layers += _layers(pair.scan.name, scan, np.zeros(scan.array.shape, np.uint8))
    return layers


def _sample(kind: Kind) -> list[LayerData]:
    from sts_napari.phantom.examples import example

    return _layers(f"Simulated {kind.words}", *example(kind, 0))


def _layers(name: str, scan: "Scan", mask: "Array") -> list[LayerData]:
    from sts_napari.scans.preview import grey_window

    scale = scan.geometry.spacing
    return [
        (
            scan.array,
            {
                "name": name,
                "scale": scale,
                "rgb": False,
                "contrast_limits": grey_window(scan.array),
            },
            "image",
        ),
        (
            mask,
            {"name": f"{name} teeth", "scale": scale, "metadata": {GRID: asdict(scan.geometry)}},
            "labels",
        ),
    ]
