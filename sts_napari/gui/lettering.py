"""What is written and drawn over the scan: numbers, R and L, and the stroke under way."""

import numpy as np
from napari.layers import Points, Vectors
from qtpy.QtCore import QTimer

from sts_napari.arrays import Array
from sts_napari.gui.canvas import Canvas
from sts_napari.gui.colours import DOUBT, GRADES
from sts_napari.gui.desk import Desk
from sts_napari.project.terms import Grade
from sts_napari.teeth.codes import FDI, is_upper

# The letters at the screen's left and right, by the array's axis that runs across it.
SIDES = {-1: ("R", "L"), -2: ("A", "P")}


# A dark disc of this size on screen, whatever the zoom, keeps a number legible on bright bone.
BADGE, BADGE_COLOUR = (19, 19), "#000000b0"


class Lettering:
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        self._desk, self._canvas = desk, canvas
        self._words: Points | None = None
        self._trace: Vectors | None = None
        self._written: object = None
        self.numbers_shown = True
        # One action sends several signals, and napari lays text out slowly, so they are gathered.
        self._timer = QTimer(desk, singleShot=True, timeout=self.rewrite)
        desk.teeth_changed.connect(self._timer.start)
        desk.changed.connect(self._timer.start)
        canvas.viewer.dims.events.point.connect(self._slice_changed)
        canvas.viewer.dims.events.order.connect(self._slice_changed)

    def show_numbers(self, on: bool) -> None:
        self.numbers_shown = on
        self.rewrite()

    def rewrite(self) -> None:
        canvas = self._canvas
        if canvas.scan is None or not canvas.viewer.layers:
            return
        places, words, colours = zip(*self._labels(canvas.scan.array.shape), strict=True)
        text = {"string": list(words), "color": {"array": list(colours)}, "size": 8}
        where = np.array(places) * np.take(canvas.spacing, canvas.view.shown_axes)
        where = self._on_screen(where)
        written = where.tolist(), text
        if written == self._written and self._words in canvas.viewer.layers:
            return
        self._written = written
        if self._words is None or self._words not in canvas.viewer.layers:
            self._words = Points(
                where,
                name="Numbers",
                size=10,
                canvas_size_limits=BADGE,
                border_width=0,
                face_color=BADGE_COLOUR,
                border_color=BADGE_COLOUR,
                text=text,
            )
            canvas.add_overlay(self._words)
        else:
            self._words.data = where
            self._words.text = text

    def trace(self, stroke: Array | None) -> None:
        """Show the line that the mouse is drawing, or with None hide it."""
        canvas = self._canvas
        if stroke is None or len(stroke) < 2:
            if self._trace is not None:
                self._trace.data = self._trace.data[:0]
            return
        world = stroke * canvas.spacing
        segments = np.stack([world[:-1], np.diff(world, axis=0)], axis=1)
        if self._trace is None or self._trace not in canvas.viewer.layers:
            self._trace = Vectors(segments, name="Stroke", edge_color="yellow", vector_style="line")
            canvas.add_overlay(self._trace)
        self._trace.edge_width = 2 / canvas.viewer.scene.camera.zoom
        self._trace.data = segments

    def _labels(self, shape: tuple[int, ...]) -> list[tuple[tuple[float, float], str, str]]:
        """Place on screen in pixels, text and colour."""
        rows, columns = self._canvas.view.shown_axes
        left, right = SIDES.get(columns - len(shape), ("S", "I"))
        home = self._canvas.view.home
        middle, inset = (home[rows].start + home[rows].stop) / 2, shape[columns] / 100
        labels = [
            ((middle, home[columns].start + inset), left, "yellow"),
            ((middle, home[columns].stop - inset), right, "yellow"),
        ]
        sheet = self._desk.sheet
        if sheet is None or sheet.previewed or self._canvas.labels is None:
            return labels
        here = np.rint(self._canvas.labels.world_to_data(self._canvas.viewer.dims.point))
        doubtful = sheet.doubtful
        hidden = [axis for axis in range(len(shape)) if axis not in (rows, columns)]
        for code, tooth in sheet.teeth.items() if self.numbers_shown else ():
            if all(tooth.box[axis].start <= here[axis] < tooth.box[axis].stop for axis in hidden):
                colour = DOUBT if code in doubtful else "white"
                row: float = tooth.centre[rows]
                if len(shape) == 2 and code in FDI:
                    # Past the root tip it hides no outline; the narrow front teeth take turns.
                    clear = shape[0] / 55 * (2.2 if code in (31, 42) else 1)
                    row = (
                        tooth.box[0].start - clear if is_upper(code) else tooth.box[0].stop + clear
                    )
                number = self._desk.notation.brief(code) if code in FDI else "?"
                labels.append(((row, tooth.centre[columns]), number, colour))
        for remark in (*sheet.review.remarks, *sheet.to_correct):
            at = remark.position
            if (
                remark.code is None
                and at
                and all(abs(at[axis] - here[axis]) < 8 for axis in hidden)
            ):
                labels.append(((at[rows], at[columns]), "✕", GRADES[Grade.POOR]))
        return labels

    def _on_screen(self, places: Array) -> Array:
        """World coordinates in the slice that is showing."""
        canvas = self._canvas
        world = np.tile(canvas.viewer.dims.point[-len(canvas.spacing) :], (len(places), 1)).astype(
            float
        )
        world[:, canvas.view.shown_axes] = places
        return world

    def _slice_changed(self, _: object) -> None:
        if self._canvas.labels is not None and len(self._canvas.spacing) == 3:
            self._desk.redraw_soon()
