"""What the mouse does on the canvas."""

from collections.abc import Generator, Iterator
from enum import StrEnum
from typing import Any

import numpy as np
from napari.layers import Labels
from qtpy.QtCore import QObject, Signal

from sts_napari.arrays import Array, Mask
from sts_napari.gui.clicks import Clicks
from sts_napari.gui.desk import Desk
from sts_napari.gui.lettering import Lettering
from sts_napari.project.review import Remark
from sts_napari.teeth import edits, strokes
from sts_napari.teeth.codes import free_code, teeth_in
from sts_napari.teeth.neighbours import with_number

DRAG_PIXELS = 4  # on screen; a shorter move is a click


class Tool(StrEnum):
    SELECT = "select"
    CLICK = "click"
    BRUSH = "brush"
    ERASER = "eraser"
    OUTLINE = "outline"
    SPLIT = "split"
    MERGE = "merge"
    MISSED = "missed"


# Our own tools ride on napari's pick mode, which neither paints nor pans, and in which Space pans.
MODES = {Tool.SELECT: "pan_zoom", Tool.BRUSH: "paint", Tool.ERASER: "erase"}


class Tools(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, lettering: Lettering) -> None:
        super().__init__()
        self._desk, self._canvas, self._lettering = desk, desk.canvas, lettering
        self.clicks = Clicks(desk)
        self.tool = Tool.SELECT
        self.brush = 12  # thousandths of the scan's width, so that it suits any resolution
        self._canvas.mask_shown.connect(self._attach)
        desk.changed.connect(self._configure)

    def use(self, tool: Tool) -> None:
        self.tool = tool
        self._configure()
        if self._canvas.labels is not None:
            self._canvas.viewer.layers.selection.active = self._canvas.labels
        self.changed.emit()

    def set_brush(self, size: int) -> None:
        self.brush = min(max(size, 1), 60)
        self._configure()
        self.changed.emit()

    def new_tooth(self) -> None:
        """The next stroke or click starts a tooth, even right beside another."""
        if (labels := self._canvas.labels) is not None:
            self._desk.select(free_code(teeth_in(labels.data)))
            if self.tool not in (Tool.CLICK, Tool.BRUSH, Tool.OUTLINE):
                self.use(Tool.OUTLINE)

    def undo(self, *, redo: bool = False) -> None:
        if (labels := self._canvas.labels) is not None and self._desk.editable:
            self.clicks.forget()
            labels.redo() if redo else labels.undo()

    def _attach(self) -> None:
        if (labels := self._canvas.labels) is not None:
            if self._press not in labels.mouse_drag_callbacks:
                labels.mouse_drag_callbacks.insert(0, self._press)
                labels.events.mode.connect(self._keep_mode)
            self._configure()

    def _configure(self) -> None:
        if (labels := self._canvas.labels) is None:
            return
        if self.tool is Tool.CLICK and labels.ndim == 3:
            self.use(Tool.SELECT)
        labels.mode = self._mode()
        labels.help = ""  # napari's hint names its own keys, and here its 1 accepts the case
        labels.brush_size = max(round(self.brush * labels.data.shape[-1] / 1000), 1)
        labels.preserve_labels = self.tool is not Tool.ERASER  # the brush spares the neighbours

    def _mode(self) -> str:
        return MODES.get(self.tool, "pick") if self._desk.editable else "pan_zoom"

    def _keep_mode(self, event: Any) -> None:
        """napari's own keys reach modes that flood or move the mask."""
        if str(event.mode) not in ("pan_zoom", self._mode()):
            self._configure()

    def _press(self, labels: Labels, event: Any) -> Iterator[None]:
        usable = self._desk.editable and self._canvas.viewer.dims.ndisplay == 2
        if (
            not usable
            or labels.mode != self._mode()
            or (event.button != 1 and self.tool is not Tool.BRUSH)
        ):
            return
        mask, point = labels.data, np.array(labels.world_to_data(event.position))
        if self.tool is Tool.BRUSH:
            # This runs before napari's brush, which then paints the tooth chosen here.
            reach = labels.brush_size / 2 + 2
            code = self._awaited(mask) or strokes.tooth_near(
                mask, point, reach, self._desk.selected
            )
            labels.selected_label = code = code or free_code(teeth_in(mask))
            self._desk.select(code)
        if self.tool in (Tool.BRUSH, Tool.ERASER):
            yield from self._follow(labels, event, shown=False)
        elif self.tool in (Tool.OUTLINE, Tool.SPLIT):
            stroke = yield from self._follow(labels, event, shown=True)
            if labels is self._canvas.labels:
                self._desk.edit(lambda mask: self._stroke_edit(mask, stroke))
        else:
            stroke = yield from self._follow(labels, event, shown=False)
            moved = (
                np.ptp(stroke * labels.scale, axis=0).max() * self._canvas.viewer.scene.camera.zoom
            )
            pixel = np.rint(point).astype(int)
            inside = ((pixel >= 0) & (pixel < mask.shape)).all()
            if (
                labels is self._canvas.labels
                and inside
                and (moved < DRAG_PIXELS or self.tool is not Tool.SELECT)
            ):
                self._click(mask, tuple(pixel.tolist()))

    def _follow(self, labels: Labels, event: Any, *, shown: bool) -> Generator[None, None, Array]:
        points = [labels.world_to_data(event.position)]
        self._canvas.painting = True
        yield
        while event.type == "mouse_move":
            points.append(labels.world_to_data(event.position))
            if shown:
                self._lettering.trace(np.array(points))
            yield
        self._lettering.trace(None)
        self._canvas.painting = False
        return np.array([*points, labels.world_to_data(event.position)])

    def _awaited(self, mask: Mask) -> int:
        """The selected code, if that tooth is still to be drawn."""
        code, sheet = self._desk.selected, self._desk.sheet
        return (
            code if code and sheet and code not in sheet.teeth and code not in teeth_in(mask) else 0
        )

    def _stroke_edit(self, mask: Mask, stroke: Array) -> edits.Edit:
        awaited, axes = self._awaited(mask), self._canvas.view.shown_axes
        new = awaited or free_code(teeth_in(mask))
        if self.tool is Tool.SPLIT:
            return with_number(mask, *strokes.split(mask, stroke, axes, new))
        edit = strokes.outline(mask, stroke, axes, new, force_new=bool(awaited))
        return with_number(mask, edit) if edit.code == new else edit

    def _click(self, mask: Mask, pixel: tuple[int, ...]) -> None:
        desk, code = self._desk, int(mask[pixel])
        if self.tool is Tool.CLICK:
            self.clicks.click(pixel, self._awaited(mask))
        elif self.tool is Tool.MISSED and desk.sheet:
            desk.set_review(desk.sheet.review.adding(Remark.missed(pixel)))
            self.use(Tool.SELECT)
        elif (
            self.tool is Tool.MERGE and code and desk.selected not in (0, code, self._awaited(mask))
        ):
            desk.edit(lambda mask: edits.merge(mask, desk.selected, code))
            self.use(Tool.SELECT)  # or the next click would merge a third
        else:
            desk.select(code)
