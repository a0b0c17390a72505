"""Which part of the scan is on screen."""

from collections.abc import Sequence

import numpy as np
from napari import Viewer

from sts_napari.arrays import Box, box_around
from sts_napari.scans.scan import Geometry
from sts_napari.teeth.survey import Survey

PLANES = {"Axial": (0, 1, 2), "Coronal": (1, 0, 2), "Sagittal": (2, 0, 1)}
# Shares of the scan: the margin round the teeth, wide enough to show a missed wisdom tooth, and
# the least that is ever shown.
MARGIN, LEAST = 0.09, 0.7


class View:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._geometry = Geometry((1, 1), (1.0, 1.0))
        self.home: Box = self._whole  # what Fit shows

    @property
    def shown_axes(self) -> list[int]:
        """The scan's axes that run down and across the screen."""
        extra = self._viewer.dims.ndim - len(self._geometry.shape)
        return [axis - extra for axis in self._viewer.dims.displayed[-2:]]

    def begin(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self.home = self._whole
        if self._viewer.dims.ndim == 3:
            self._viewer.dims.axis_labels = tuple(PLANES)
        self.go_to([side // 2 for side in geometry.shape])
        self.fit()

    def frame_teeth(self, teeth: Survey) -> None:
        """Make the dentition the home view, and go to a slice through the lower teeth."""
        if not teeth or self.home != self._whole:
            return
        shape = np.array(self._geometry.shape)
        edges = np.array(
            [[(side.start, side.stop) for side in tooth.box] for tooth in teeth.values()]
        )
        low = np.minimum(edges[..., 0].min(axis=0) - MARGIN * shape, shape * (1 - LEAST) / 2)
        high = np.maximum(edges[..., 1].max(axis=0) + MARGIN * shape, shape * (1 + LEAST) / 2)
        self.home = box_around((low + high) / 2, (high - low) / 2, self._geometry.shape)
        centres = [tooth.centre for tooth in teeth.values()]
        self.go_to(np.quantile(centres, 0.75, axis=0, method="nearest").tolist())
        self.fit()

    def set_plane(self, name: str) -> None:
        if self._viewer.dims.ndim == 3:
            self._viewer.dims.order = PLANES[name]
            self.fit()

    def fit(self) -> None:
        self._show(self.home)

    def toggle_whole(self) -> None:
        camera = self._viewer.scene.camera
        before = camera.zoom, *camera.center
        self.fit()
        if np.allclose(before, (camera.zoom, *camera.center)):
            self._show(self._whole)

    def go_to(self, position: Sequence[float]) -> None:
        """Show the slice through a pixel."""
        if len(position) == 3:
            self._viewer.dims.set_point(range(-3, 0), np.multiply(position, self._geometry.spacing))

    def zoom_to(self, position: Sequence[int], box: Box | None = None) -> None:
        """Centre on a pixel, close enough to judge a tooth and see its neighbours."""
        spacing = self._geometry.spacing
        reach = self._geometry.shape[-1] * spacing[-1] / 12
        if box is not None:
            reach = max(
                reach, *((box[a].stop - box[a].start) * spacing[a] for a in self.shown_axes)
            )
        self.go_to(position)
        self._show(
            tuple(
                slice(at - reach / step, at + reach / step)
                for at, step in zip(position, spacing, strict=True)
            )
        )

    @property
    def _whole(self) -> Box:
        return tuple(slice(0, side) for side in self._geometry.shape)

    def _show(self, box: Box) -> None:
        edges = np.array([(box[axis].start, box[axis].stop) for axis in self.shown_axes]) - 0.5
        edges *= np.take(self._geometry.spacing, self.shown_axes)[:, None]
        camera = self._viewer.scene.camera
        camera.center = (0, *edges.mean(axis=1))
        camera.zoom = 0.98 * float(min(self._viewer.canvas.size / np.ptp(edges, axis=1)))
