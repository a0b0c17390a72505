"""Which part of the scan is on screen."""

from collections.abc import Sequence

import numpy as np
from napari import Viewer
from qtpy.QtCore import QObject, Signal

from sts_napari.arrays import Array, Box, box_around, whole
from sts_napari.gui.frame import PLANES, Frame, fitted
from sts_napari.scans.scan import Geometry
from sts_napari.teeth.survey import Survey

# Shares of a panoramic: the margin round the teeth, wide enough to show a missed wisdom tooth,
# and the least that is ever shown. A CBCT has its margin in mm.
MARGIN, LEAST, MARGIN_MM = 0.09, 0.7, 10.0
CLOSE_MM = 16.0


class View(QObject):
    moved = Signal()  # the cursor, the camera or the large plane
    framed = Signal()  # `shown` is new, and every plane should show it

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self._geometry = Geometry((1, 1), (1.0, 1.0))
        self.home = self.shown = whole(self._geometry.shape)  # `home` is what Fit shows
        camera, dims = viewer.scene.camera.events, viewer.dims.events
        for event in (camera.zoom, camera.center, dims.point, dims.order, dims.ndisplay):
            event.connect(self._moved)

    @property
    def shown_axes(self) -> list[int]:
        """The scan's axes that run down and across napari's canvas."""
        extra = self._viewer.dims.ndim - len(self._geometry.shape)
        return [axis - extra for axis in self._viewer.dims.displayed[-2:]]

    @property
    def cursor(self) -> tuple[int, ...]:
        shape, spacing = self._geometry.shape, self._geometry.spacing
        point = (0, 0, 0, *self._viewer.dims.point)[-len(shape) :]
        pixel = np.rint(np.divide(point, spacing)).clip(0, np.subtract(shape, 1))
        return tuple(pixel.astype(int).tolist())

    @property
    def frame(self) -> Frame:
        camera = self._viewer.scene.camera
        return self.frame_of(self.shown_axes, np.array(camera.center[-2:]), camera.zoom, self._size)

    def frame_of(self, axes: list[int], centre: Array, zoom: float, size: Array) -> Frame:
        return Frame(axes, centre, zoom, size, np.array(self._geometry.spacing), self.cursor)

    @property
    def plane(self) -> str:
        cut = self._viewer.dims.order[0]
        return next((name for name, axes in PLANES.items() if axes[0] == cut), "Axial")

    def begin(self, geometry: Geometry, teeth: Survey) -> None:
        self._geometry = geometry
        self.home = whole(geometry.shape)
        self._viewer.scene.camera.orientation2d = ("down", "right")  # whatever napari is set to
        if self._viewer.dims.ndim == 3:
            self._viewer.dims.axis_labels = tuple(PLANES)
        if teeth:
            self.frame_teeth(teeth)
        else:
            self.go_to([side // 2 for side in geometry.shape])
            self.fit()

    def frame_teeth(self, teeth: Survey) -> None:
        """Make the dentition the home view, and go to a lower tooth."""
        if not teeth or self.home != whole(self._geometry.shape):
            return
        shape = np.array(self._geometry.shape)
        edges = np.array([[(s.start, s.stop) for s in tooth.box] for tooth in teeth.values()])
        low, high = edges[..., 0].min(axis=0), edges[..., 1].max(axis=0)
        if len(shape) == 2:
            low = np.minimum(low - MARGIN * shape, shape * (1 - LEAST) / 2)
            high = np.maximum(high + MARGIN * shape, shape * (1 + LEAST) / 2)
        margin = MARGIN_MM / np.array(self._geometry.spacing) * (len(shape) == 3)
        self.home = box_around((low + high) / 2, (high - low) / 2 + margin, self._geometry.shape)
        self.go_to(sorted(tooth.centre for tooth in teeth.values())[len(teeth) * 3 // 4])
        self.fit()

    def set_plane(self, name: str) -> None:
        if self._viewer.dims.ndim == 3:
            self._viewer.dims.order = PLANES[name]
            self.show(self.shown)

    def fit(self) -> None:
        self.show(self.home)

    def refit(self) -> None:
        """After the canvas has changed its size, unless the dentist has moved the picture."""
        centre, _ = fitted(self.shown, self.shown_axes, self._geometry.spacing, self._size)
        if np.allclose(centre, self._viewer.scene.camera.center[-2:], atol=0.01):
            self._aim()

    def toggle_whole(self) -> None:
        camera = self._viewer.scene.camera
        before = camera.zoom, *camera.center
        self.fit()
        if np.allclose(before, (camera.zoom, *camera.center)):
            self.show(whole(self._geometry.shape))

    def go_to(self, position: Sequence[float] | Array) -> None:
        """Put all three planes of a CBCT through a voxel."""
        if len(position) == 3:
            voxel = np.rint(position).clip(0, np.subtract(self._geometry.shape, 1))
            self._viewer.dims.set_point(range(-3, 0), voxel * self._geometry.spacing)

    def zoom_to(self, position: Sequence[int], box: Box | None = None) -> None:
        """Centre on a pixel, close enough to judge a tooth and see its neighbours."""
        spacing = self._geometry.spacing
        reach = CLOSE_MM if len(spacing) == 3 else self._geometry.shape[-1] * spacing[-1] / 12
        if box is not None and len(spacing) == 2:
            reach = max(reach, *(side.stop - side.start for side in box))
        self.go_to(position)
        sides = zip(position, spacing, strict=True)
        self.show(tuple(slice(at - reach / step, at + reach / step) for at, step in sides))

    def show(self, box: Box) -> None:
        self.shown = box
        self._aim()
        self.framed.emit()

    def look(self, centre: Array, zoom: float) -> None:
        camera = self._viewer.scene.camera
        camera.center, camera.zoom = (0, *centre), zoom

    @property
    def _size(self) -> Array:
        return np.array(self._viewer.canvas.size, float)

    def _aim(self) -> None:
        self.look(*fitted(self.shown, self.shown_axes, self._geometry.spacing, self._size))

    def _moved(self, _: object) -> None:
        self.moved.emit()
