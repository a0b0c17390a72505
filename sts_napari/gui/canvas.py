"""One case on napari's canvas: the scan and its mask."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer
from napari.utils.colormaps import DirectLabelColormap
from qtpy.QtCore import QObject, Signal

from sts_napari.arrays import Array, Box, Mask
from sts_napari.gui.pictures import TEETH_OPACITY
from sts_napari.gui.plugin import GRID
from sts_napari.gui.view import View
from sts_napari.scans import Scan
from sts_napari.scans.preview import Greys, grey_window
from sts_napari.teeth.codes import CODES
from sts_napari.teeth.colours import tooth_colour
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.survey import Survey


class Canvas(QObject):
    touched = Signal()  # the mask may have changed
    stepped = Signal()  # a correction, which is one undo step, has begun
    preset_used = Signal()
    lost = Signal()  # something else has removed the scan or the mask from napari
    redrawn = Signal()  # anything that the other planes show too
    mask_shown = Signal()  # `labels` holds another mask, or is None

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.view = View(viewer)
        self.scan: Scan | None = None
        self.labels: Labels | None = None  # None while the scan has no mask
        self._stroke: ExitStack | None = None  # holds one undo step open
        self._mask_layer: Labels | None = None
        self.outline_only = self.doubt_shown = False
        self._image: Image | None = None
        self._preview: Labels | None = None
        self.doubt: tuple[Array, Box] | None = None  # the map, and the box that it covers
        self.greys: Greys | None = None  # a CBCT's, once it has a mask
        self.preset = "bone"
        self.window = self._auto_window = 0.0, 1.0
        self._level, self._width = 0.0, 1.0
        self._quiet = False
        self._slice: object = None
        self.version = 0  # counts the changes to the mask, and the masks
        viewer.layers.events.removed.connect(self._removed)

    @property
    def spacing(self) -> tuple[float, ...]:
        return self.scan.geometry.spacing if self.scan else ()

    @property
    def volume(self) -> bool:
        return len(self.spacing) == 3

    @property
    def flat(self) -> bool:
        """Whether napari shows one plane of the scan, and not its 3D view or a grid of layers."""
        viewer = self.viewer
        alone = viewer.dims.ndisplay == 2 and not viewer.canvas.grid.enabled
        return alone and self._image is not None and viewer.dims.ndim == len(self.spacing)

    @property
    def mask(self) -> Mask | None:
        """What is on screen, which may be an earlier revision."""
        layer = self.labels if self._preview is None else self._preview
        return None if layer is None else layer.data

    def show_scan(self, scan: Scan, mask: Mask | None, teeth: Survey) -> None:
        """Layers are used again from case to case, because napari takes long to make one."""
        self.show_doubt_map(None)
        if self.scan is not None and self.scan.kind is not scan.kind:
            dims = self.viewer.dims
            dims.order = tuple(range(dims.ndim))  # or a panoramic may be turned
        self.put_back()
        self.scan, self._auto_window, self.greys = scan, grey_window(scan.array), None
        self._forget_mask()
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
            self._image.data = scan.array
            self._rescale(self._image)
        if mask is None:
            self._hide_mask()
            self.set_window(self._level, self._width)
        else:
            self.show_mask(mask)
        self.view.begin(scan.geometry, teeth)

    def show_mask(self, mask: Mask) -> None:
        self._forget_mask()
        if (layer := self._mask_layer) is None:
            layer = self._mask_layer = Labels(
                mask, name="Teeth", scale=self.spacing, colormap=_colours()
            )
            self.viewer.layers.insert(self.viewer.layers.index(self._image) + 1, layer)
            # Undo and redo send only `set_data`; a stroke under way sends only `labels_update`.
            for name in ("paint", "labels_update", "set_data"):
                getattr(layer.events, name).connect(self._touched)
        else:
            layer.data = mask
            self._rescale(layer)
        layer.metadata[GRID] = asdict(self.scan.geometry) if self.scan else None
        self.labels = layer
        if self.scan is not None and self.volume:
            self.greys = Greys.of(self.scan.array, mask)
        self.set_window(self._level, self._width)
        self.set_outline_only(self.outline_only)
        if not layer.visible:
            with self._unchanged():
                layer.visible = True
        self.viewer.layers.selection.active = layer
        self.mask_shown.emit()

    def show_doubt_map(self, doubt: tuple[Array, Box] | None) -> None:
        self.doubt = doubt
        self.redrawn.emit()

    def preview(self, mask: Mask | None) -> None:
        """Show another mask in place of the present one, which keeps its undo history."""
        layer, self._preview = self._preview, None
        self.remove(layer)
        if mask is not None:
            self._preview = Labels(mask, name="Revision", scale=self.spacing, colormap=_colours())
            self.viewer.layers.append(self._preview)
        if self.labels is not None:
            self.viewer.layers.selection.active = self.labels
            with self._unchanged():
                self.labels.visible = mask is None
        self.set_outline_only(self.outline_only)

    def clear(self) -> None:
        self.show_doubt_map(None)
        image, self._image, self.scan = self._image, None, None
        self._forget_mask()
        mask, self._mask_layer = self._mask_layer, None
        for layer in (mask, image):
            self.remove(layer)
        self.mask_shown.emit()

    def apply(self, edit: Edit) -> None:
        """One undo step."""
        self.end_stroke()
        if self.labels is not None:
            with self.labels.block_history():
                self.labels.data_setitem(*edit.changes(self.labels.data))
            self.stepped.emit()

    def undo(self, *, redo: bool) -> None:
        if self.labels is not None:
            self.labels.redo() if redo else self.labels.undo()
            self._changed()

    def continue_stroke(self, edit: Edit) -> None:
        """All until `end_stroke` is one undo step."""
        if self.labels is not None:
            if self._stroke is None:
                self._stroke = ExitStack()
                self._stroke.enter_context(self.labels.block_history())
                self.stepped.emit()
            self.labels.data_setitem(*edit.changes(self.labels.data))

    def end_stroke(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke is not None:
            stroke.close()

    def use_preset(self, name: str) -> None:
        self.preset = name
        self.preset_used.emit()
        self.set_window(0, 1)

    def set_window(self, level: float, width: float) -> None:
        """Relative to the scan's own window, so that a setting suits the next scan too."""
        self._level, self._width = level, width
        if self._image is not None:
            low, high = self.greys.window(self.preset) if self.greys else self._auto_window
            middle, half = (low + high) / 2 + level * (high - low), width * (high - low) / 2
            self._image.contrast_limits = self.window = middle - half, middle + half
            self.redrawn.emit()

    def set_outline_only(self, on: bool) -> None:
        """`Marks` then draws the outlines, and napari nothing."""
        self.outline_only = on
        for layer in (self._mask_layer, self._preview):
            if layer is not None and layer.opacity != (opacity := 0 if on else TEETH_OPACITY):
                layer.opacity = opacity
        self.redrawn.emit()

    def set_doubt_shown(self, on: bool) -> None:
        self.doubt_shown = on
        self.redrawn.emit()

    def put_back(self) -> None:
        """One of napari's own keys deletes the active layer, which would leave a dead panel."""
        for index, layer in enumerate((self._image, self._mask_layer)):
            if layer is not None and layer not in self.viewer.layers:
                self.viewer.layers.insert(index, layer)

    def remove(self, layer: Layer | None) -> None:
        if layer is not None and layer in self.viewer.layers:
            self.viewer.layers.remove(layer)

    def _forget_mask(self) -> None:
        """Let go of the mask, and of the undo history that would write it into the next one."""
        self.end_stroke()
        shown, self.labels, self.version = self.labels, None, self.version + 1
        self.preview(None)
        if shown is not None:
            shown.editable = False  # locking is what makes napari forget
            shown.editable = True

    def _hide_mask(self) -> None:
        if (layer := self._mask_layer) is not None and self.scan is not None:
            layer.visible = False
            layer.data = np.zeros(self.scan.array.shape, np.uint8)
            self._rescale(layer)

    def _rescale(self, layer: Layer) -> None:
        if tuple(layer.scale) != self.spacing:
            layer.scale = self.spacing

    def _touched(self, event: Any) -> None:
        before, dims = self._slice, self.viewer.dims
        if event.type == "set_data":  # which another slice sends too
            self._slice = dims.point, dims.order, dims.ndisplay
        if self._slice == before and not self._quiet and event.source is self.labels:
            self._changed()

    def _changed(self) -> None:
        self.version += 1
        self.touched.emit()
        self.redrawn.emit()

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def _removed(self, event: Any) -> None:
        if event.value is self._mask_layer or event.value is self._image:
            self.lost.emit()


@cache
def _colours() -> DirectLabelColormap:
    colours: dict[int | None, object] = {code: (*tooth_colour(code), 1) for code in CODES}
    return DirectLabelColormap(color_dict=colours | dict.fromkeys((0, None), (0, 0, 0, 0)))
