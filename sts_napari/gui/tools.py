"""What the left mouse button does, in whichever plane it is pressed."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Labels
from qtpy.QtCore import QObject, QPointF, Signal

from sts_napari.arrays import Array, Mask
from sts_napari.gui.brush import Between, Brush
from sts_napari.gui.clicks import Clicks
from sts_napari.gui.desk import Desk
from sts_napari.gui.frame import Frame
from sts_napari.project.review import Remark
from sts_napari.teeth import edits, strokes
from sts_napari.teeth.codes import free_code
from sts_napari.teeth.neighbours import with_number
from sts_napari.teeth.survey import Survey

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


@dataclass(frozen=True)
class _Gesture:
    """From press to release. It stays with the tool, slice and zoom that it began with."""

    tool: Tool
    frame: Frame
    pixels: list[Array]
    code: int  # what the brush paints


class Tools(QObject):
    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._canvas = desk, desk.canvas
        self.clicks, self.brush, self.between = Clicks(desk), Brush(desk.canvas), Between(desk)
        self.tool = Tool.SELECT
        self._gesture: _Gesture | None = None
        self._canvas.mask_shown.connect(self._attach)
        desk.changed.connect(self._configure)

    def use(self, tool: Tool) -> None:
        self.tool = tool
        self._configure()
        if self._canvas.labels is not None:
            self._canvas.viewer.layers.selection.active = self._canvas.labels
        self.changed.emit()

    def set_brush(self, size: int) -> None:
        self.brush.size = min(max(size, 1), 60)
        self.changed.emit()

    def new_tooth(self) -> None:
        """The next stroke or click starts a tooth, even right beside another."""
        if self._canvas.labels is not None:
            self._desk.select(free_code(self._desk.teeth))
            if self.tool not in (Tool.CLICK, Tool.BRUSH, Tool.OUTLINE):
                self.use(Tool.OUTLINE)

    def undo(self, *, redo: bool = False) -> None:
        if self._desk.editable:
            self._drop()
            self.clicks.forget()
            self._canvas.undo(redo=redo)

    def line_in(self, frame: Frame) -> list[Array]:
        """The line that is being drawn in this plane."""
        now = self._gesture
        drawn = now and now.tool in (Tool.OUTLINE, Tool.SPLIT) and now.frame.axes == frame.axes
        return now.pixels if now and drawn else []

    def press(self, frame: Frame, place: QPointF) -> None:
        self._drop()
        if (mask := self._canvas.mask) is None or not self._desk.editable:
            return
        pixel, code = frame.to_pixel(place), 0
        if self.tool is Tool.BRUSH:
            reach = self.brush.radius / frame.spacing.min() + 2
            near = strokes.tooth_near(mask, pixel, reach, self._desk.selected)
            # In a CBCT, a root that the draft cut short is drawn far beyond its stump.
            goes_on = self._desk.selected if self._canvas.volume else 0
            code = self._awaited() or near or goes_on or free_code(self._desk.teeth)
            self._desk.select(code)
        if self.tool in (Tool.BRUSH, Tool.ERASER, Tool.OUTLINE):
            self.between.note(frame, mask)
        self._gesture = _Gesture(self.tool, frame, [pixel], code)
        self.move(place)

    def move(self, place: QPointF) -> None:
        if (now := self._gesture) is None or (mask := self._canvas.mask) is None:
            return
        now.pixels.append(now.frame.to_pixel(place))
        if now.tool in (Tool.BRUSH, Tool.ERASER):
            ends = np.array(now.pixels[-2:])
            box, covered = self.brush.reach(now.frame, ends, erases=not now.code)
            self._canvas.continue_stroke(strokes.brushed(mask, box, covered, now.code))

    def release(self, place: QPointF) -> None:
        self.move(place)
        now, mask = self._gesture, self._canvas.mask
        self._drop()
        if now is None or mask is None or now.tool in (Tool.BRUSH, Tool.ERASER):
            return
        stroke, pixel = np.array(now.pixels), np.rint(now.pixels[0]).astype(int)
        moved = np.ptp(stroke * now.frame.spacing, axis=0).max() * now.frame.zoom
        if now.tool in (Tool.OUTLINE, Tool.SPLIT):
            self._desk.edit(partial(self._stroke_edit, now, stroke))
        elif ((pixel >= 0) & (pixel < mask.shape)).all() and (
            moved < DRAG_PIXELS or now.tool is not Tool.SELECT
        ):
            self._canvas.view.go_to(pixel)
            self._click(now.tool, mask, tuple(pixel.tolist()))

    def _drop(self) -> None:
        self._gesture = None
        self._canvas.end_stroke()

    def _attach(self) -> None:
        self._drop()  # a stroke must not go on into the next case
        if (labels := self._canvas.labels) is not None:
            if self._on_canvas not in labels.mouse_drag_callbacks:
                labels.mouse_drag_callbacks.insert(0, self._on_canvas)
                labels.events.mode.connect(self._keep_mode)
            self._configure()

    def _configure(self) -> None:
        if not self._desk.editable:
            self._drop()
        if (labels := self._canvas.labels) is not None:
            labels.mode = self._mode()
            labels.help = ""  # napari's hint names its own keys, and here its 1 accepts the case

    def _mode(self) -> str:
        """The tools ride on napari's pick mode, which changes nothing, and in which Space pans."""
        return "pick" if self._desk.editable and self.tool is not Tool.SELECT else "pan_zoom"

    def _keep_mode(self, event: Any) -> None:
        """napari's own keys reach modes that flood or move the mask."""
        if str(event.mode) not in ("pan_zoom", self._mode()):
            self._configure()

    def _on_canvas(self, labels: Labels, event: Any) -> Iterator[None]:
        if self._canvas.flat and labels.mode == self._mode() and event.button == 1:
            self.press(self._canvas.view.frame, QPointF(*event.pos))
            yield
            while event.type == "mouse_move":
                self.move(QPointF(*event.pos))
                yield
            self.release(QPointF(*event.pos))

    def _awaited(self) -> int:
        """The selected code, if that tooth is still to be drawn."""
        code, sheet = self._desk.selected, self._desk.sheet
        absent = code and sheet and code not in sheet.teeth and code not in self._desk.teeth
        return code if absent else 0

    def _stroke_edit(self, now: _Gesture, stroke: Array, mask: Mask, teeth: Survey) -> edits.Edit:
        awaited, axes, spacing = self._awaited(), now.frame.axes, self._canvas.spacing
        new = awaited or free_code(teeth)
        if now.tool is Tool.SPLIT:
            return with_number(teeth, *strokes.split(mask, teeth, stroke, axes, new), spacing)
        edit = strokes.outline(mask, teeth, stroke, axes, new, force_new=bool(awaited))
        if edit.code == new and self._canvas.volume and self._desk.selected:
            return edit.recoded({new: self._desk.selected})  # as with the brush
        return with_number(teeth, edit, 0, spacing) if edit.code == new else edit

    def _click(self, tool: Tool, mask: Mask, pixel: tuple[int, ...]) -> None:
        desk, code = self._desk, int(mask[pixel])
        if tool is Tool.CLICK:
            self.clicks.click(pixel, self._awaited())
        elif tool is Tool.MISSED and desk.sheet:
            desk.set_review(desk.sheet.review.adding(Remark.missed(pixel)))
            self.use(Tool.SELECT)
        elif tool is Tool.MERGE and code and desk.selected not in (0, code, self._awaited()):
            desk.edit(partial(edits.merge, one=desk.selected, other=code))
            self.use(Tool.SELECT)  # or the next click would merge a third
        else:
            desk.select(code)
