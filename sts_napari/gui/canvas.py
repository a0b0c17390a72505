"""One case on napari's canvas: the scan, its mask, and the model's doubt."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer
from napari.utils.colormaps import Colormap, DirectLabelColormap
from qtpy.QtCore import QObject, Signal

from sts_napari.arrays import Array, Mask
from sts_napari.gui.colours import DOUBT, tooth_colour
from sts_napari.gui.plugin import GRID
from sts_napari.gui.view import View
from sts_napari.scans import Scan
from sts_napari.scans.preview import grey_window
from sts_napari.teeth.edits import Edit

TOOTH_COLOURS = np.array([(*tooth_colour(code), 0.55) for code in range(256)], np.float32)


class Canvas(QObject):
    touched = Signal()  # the mask may have changed
    lost = Signal()  # something else has removed the scan or the mask from napari
    mask_shown = Signal()  # `labels` is a new layer

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.view = View(viewer)
        self.scan: Scan | None = None
        self.labels: Labels | None = None
        self.outline_only = self.doubt_shown = False
        self._image: Image | None = None
        self._doubt: Image | None = None
        self._preview: Labels | None = None
        self._doubt_map: Array | None = None
        self._auto_window, self._level, self._width = (0.0, 1.0), 0.0, 1.0
        self._overlays: list[Layer] = []
        self._highlighted = 0
        self._quiet = False
        viewer.layers.events.removed.connect(self._removed)

    @property
    def spacing(self) -> tuple[float, ...]:
        return self.scan.geometry.spacing if self.scan else ()

    def show_scan(self, scan: Scan) -> None:
        self.show_doubt_map(None)
        self._remove_mask()
        self.put_back()
        if self.scan is not None and self.scan.kind is not scan.kind:
            self.clear()
        self.scan, self._auto_window = scan, grey_window(scan.array)
        if self._image is None:
            image = Image(
                scan.array,
                name="Scan",
                rgb=False,
                scale=self.spacing,
                contrast_limits=self._auto_window,
            )
            image.interpolation2d = "linear"
            self._image = image
            self.viewer.layers.insert(0, image)
        else:
            self._image.data, self._image.scale = scan.array, self.spacing
        self.set_window(self._level, self._width)
        self.view.begin(scan.geometry)

    def show_mask(self, mask: Mask) -> None:
        """Always a new layer: assigning `data` would keep another mask's undo history."""
        self._remove_mask()
        labels = Labels(mask, name="Teeth", scale=self.spacing, colormap=self._colours())
        labels.metadata[GRID] = asdict(self.scan.geometry) if self.scan else None
        self.labels = labels
        self.viewer.layers.insert(self.viewer.layers.index(self._image) + 1, labels)
        self.viewer.layers.selection.active = labels
        self.set_outline_only(self.outline_only)
        # Undo and redo send no `paint`, only `set_data`; a stroke under way sends `labels_update`.
        for name in ("paint", "labels_update", "set_data"):
            getattr(labels.events, name).connect(self._touched)
        self.mask_shown.emit()

    def show_doubt_map(self, doubt_map: Array | None) -> None:
        self._doubt_map = doubt_map
        self.set_doubt_shown(self.doubt_shown)

    def preview(self, mask: Mask | None) -> None:
        """Show another mask in place of the present one, which keeps its undo history."""
        layer, self._preview = self._preview, None
        self.remove(layer)
        if mask is not None:
            self._preview = Labels(
                mask, name="Revision", scale=self.spacing, colormap=self._colours(), opacity=0.55
            )
            self.add_overlay(self._preview)
        if self.labels is not None:
            with self._unchanged():
                self.labels.visible = mask is None

    def clear(self) -> None:
        self.show_doubt_map(None)
        self._remove_mask()
        image, self._image, self.scan = self._image, None, None
        for layer in (image, *self._overlays):
            self.remove(layer)
        self.mask_shown.emit()

    def apply(self, edit: Edit) -> None:
        """One undo step."""
        if self.labels is not None:
            with self.labels.block_history():
                self.labels.data_setitem(*edit.changes(self.labels.data), refresh=False)
            self.labels.refresh()

    def highlight(self, code: int) -> None:
        if code != self._highlighted:
            self._highlighted = code
            if self.labels is not None:
                with self._unchanged():
                    self.labels.colormap = self._colours()

    def set_window(self, level: float, width: float) -> None:
        """Relative to the scan's own window, so that a setting suits the next scan too."""
        self._level, self._width = level, width
        if self._image is not None:
            low, high = self._auto_window
            middle, half = (low + high) / 2 + level * (high - low), width * (high - low) / 2
            self._image.contrast_limits = middle - half, middle + half

    def set_outline_only(self, on: bool) -> None:
        self.outline_only = on
        if self.labels is not None:
            thickness = max(round(max(self.labels.data.shape) / 900), 1) if on else 0
            with self._unchanged():
                self.labels.opacity = 1.0 if on else 0.55
                if self.labels.contour != thickness:
                    self.labels.contour = thickness

    def set_doubt_shown(self, on: bool) -> None:
        self.doubt_shown = on
        layer, self._doubt = self._doubt, None
        self.remove(layer)
        if on and self._doubt_map is not None and self.scan is not None:
            step = np.divide(self.scan.array.shape, self._doubt_map.shape)
            self._doubt = Image(
                self._doubt_map,
                name="The model's doubt",
                rgb=False,
                scale=step * self.spacing,
                translate=(step - 1) / 2 * self.spacing,
                colormap=Colormap([f"{DOUBT}00", f"{DOUBT}ff"], name="sts doubt"),
                contrast_limits=(90, 220),
                interpolation2d="linear",
            )
            self.add_overlay(self._doubt)

    def put_back(self) -> None:
        """One of napari's own keys deletes the active layer, which would leave a dead panel."""
        for index, layer in enumerate((self._image, self.labels)):
            if layer is not None and layer not in self.viewer.layers:
                self.viewer.layers.insert(index, layer)

    def add_overlay(self, layer: Layer) -> None:
        self._overlays = [*(old for old in self._overlays if old in self.viewer.layers), layer]
        self.viewer.layers.append(layer)
        if self.labels is not None:
            self.viewer.layers.selection.active = self.labels

    def remove(self, layer: Layer | None) -> None:
        if layer is not None and layer in self.viewer.layers:
            self.viewer.layers.remove(layer)

    def _remove_mask(self) -> None:
        labels, self.labels = self.labels, None
        self.preview(None)
        if labels is not None:
            labels.events.disconnect(self._touched)
            self.remove(labels)

    def _colours(self) -> DirectLabelColormap:
        colours: dict[int | None, Array] = dict(enumerate(TOOTH_COLOURS.copy()))
        colours[self._highlighted][3] = 1.0
        colours[0] = colours[None] = np.zeros(4, np.float32)
        return DirectLabelColormap(color_dict=colours)

    def _touched(self, _: Any) -> None:
        if not self._quiet:
            self.touched.emit()

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def _removed(self, event: Any) -> None:
        if event.value is self.labels or event.value is self._image:
            self.lost.emit()
