"""What is written and drawn over every plane: numbers, sides, crosshair, scale and the tool."""

from collections.abc import Iterator

import numpy as np
from qtpy.QtCore import QLineF, QObject, QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF

from sts_napari.arrays import Array
from sts_napari.gui import pictures
from sts_napari.gui.desk import Desk
from sts_napari.gui.frame import PLANES, Frame
from sts_napari.gui.overlays import DoubtPainter, paint_teeth
from sts_napari.gui.tools import Tool, Tools
from sts_napari.project.terms import GRADE_COLOURS, Grade
from sts_napari.teeth.codes import FDI, is_upper
from sts_napari.teeth.colours import DOUBT

Label = tuple[QPointF, str, str]  # place, text and colour
# The letters at the start and the end of each axis, counted from the last.
ENDS = {-1: ("R", "L"), -2: ("A", "P"), -3: ("S", "I")}
# Each plane's name has the colour of the line that it makes in the others.
PLANE_COLOURS = "#ff7070", "#70e070", "#70b8ff"
GAP = 9  # screen pixels round the cursor that the crosshair leaves clear


class Marks(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, tools: Tools) -> None:
        super().__init__()
        self._desk, self._tools, self.numbers_shown = desk, tools, True
        canvas, self._doubt = desk.canvas, DoubtPainter()
        for signal in (desk.teeth_changed, tools.changed, canvas.redrawn, canvas.view.moved):
            signal.connect(self.changed)

    def show_numbers(self, on: bool) -> None:
        self.numbers_shown = on
        self.changed.emit()

    def paint(self, painter: QPainter, frame: Frame, mouse: QPointF | None) -> None:
        canvas, selected = self._desk.canvas, self._desk.selected
        if canvas.doubt_shown and canvas.doubt:
            self._doubt.paint(painter, frame, *canvas.doubt)
        if (canvas.outline_only or selected) and (mask := canvas.mask) is not None:
            paint_teeth(painter, frame, mask, selected, outlines=canvas.outline_only)
        if frame.cut is not None:
            _crosshair(painter, frame)
            _scale(painter, frame)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        write(painter, self.labels(frame))
        self._tool(painter, frame, mouse)

    def labels(self, frame: Frame) -> list[Label]:
        (height, width), dims = frame.size, len(frame.spacing)
        left, right = ENDS[frame.axes[1] - dims]
        sides = [(12, height / 2, left), (width - 12, height / 2, right)]
        if frame.cut is not None:
            top, bottom = ENDS[frame.axes[0] - dims]
            sides += [(width / 2, 11, top), (width / 2, height - 11, bottom)]
        letters = [(QPointF(x, y), letter, "yellow") for x, y, letter in sides]
        return [*self._on_teeth(frame), *letters]

    def number(self, code: int) -> str:
        return self._desk.notation.brief(code) if code in FDI else "?"

    def _on_teeth(self, frame: Frame) -> Iterator[Label]:
        sheet, mask, cut = self._desk.sheet, self._desk.canvas.mask, frame.cut
        if sheet is None or sheet.previewed or mask is None:
            return
        doubtful = sheet.doubtful
        for code, tooth in sheet.teeth.items() if self.numbers_shown else ():
            place = np.array(tooth.centre, float)
            if cut is not None:
                box = tuple(frame.plane[a] if a == cut else s for a, s in enumerate(tooth.box))
                inside = np.argwhere(mask[box] == code)
                if not len(inside):
                    continue
                # On a small cut, the number would hide the outline.
                if np.sqrt(len(inside)) * frame.spacing.min() * frame.zoom < 24:
                    continue
                place = inside.mean(axis=0) + [side.start for side in box]
            elif code in FDI:
                # Past the root tip it hides no outline; the narrow front teeth take turns.
                clear, rows = len(mask) / 55 * (2.2 if code in (31, 42) else 1), tooth.box[0]
                place[0] = rows.start - clear if is_upper(code) else rows.stop + clear
            yield frame.to_screen(place), self.number(code), DOUBT if code in doubtful else "white"
        for remark in (*sheet.review.remarks, *sheet.to_correct):
            at = remark.position
            if remark.code is None and at and (cut is None or abs(at[cut] - frame.cursor[cut]) < 8):
                yield frame.to_screen(at), "✕", GRADE_COLOURS[Grade.POOR]

    def _tool(self, painter: QPainter, frame: Frame, mouse: QPointF | None) -> None:
        tools = self._tools
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if len(line := tools.line_in(frame)) > 1:
            painter.setPen(QPen(QColor("yellow"), 2))
            painter.drawPolyline(QPolygonF([frame.to_screen(pixel) for pixel in line]))
        if mouse is None or tools.tool not in (Tool.BRUSH, Tool.ERASER) or not self._desk.editable:
            return
        radius = tools.brush.radius * frame.zoom
        painter.setPen(QPen(QColor("white"), 1))
        painter.drawEllipse(mouse, radius, radius)
        if tools.brush.limit is not None and frame.cut is not None:  # show what it would reach
            ends: Array = np.array([frame.to_pixel(mouse)] * 2)
            box, covered = tools.brush.reach(frame, ends, erases=tools.tool is Tool.ERASER)
            picture = pictures.tint(frame.flat(covered) * np.uint8(110), "yellow")
            painter.drawImage(frame.rectangle(box), picture)


def write(painter: QPainter, labels: list[Label]) -> None:
    """On a dark badge, which keeps a number legible on bright bone."""
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
    for place, text, colour in labels:
        badge = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 6, 15)
        badge.moveCenter(place)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 170))
        painter.drawRoundedRect(badge, 6, 6)
        painter.setPen(QColor(colour))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)


def _crosshair(painter: QPainter, frame: Frame) -> None:
    at, (height, width) = frame.to_screen(frame.cursor), frame.size
    x, y = at.x(), at.y()
    level = QLineF(0, y, x - GAP, y), QLineF(x + GAP, y, width, y)
    upright = QLineF(x, 0, x, y - GAP), QLineF(x, y + GAP, x, height)
    for axis, lines in zip(frame.axes, (level, upright), strict=True):
        colour = QColor(PLANE_COLOURS[axis])
        colour.setAlpha(130)
        painter.setPen(colour)
        for line in lines:
            painter.drawLine(line)
    cut = frame.cut or 0
    write(
        painter,
        [(QPointF(42, 11), f"{[*PLANES][cut]} {frame.cursor[cut]}", PLANE_COLOURS[cut])],
    )


def _scale(painter: QPainter, frame: Frame) -> None:
    height, width = frame.size
    mm = max((mm for mm in (2, 5, 10, 20, 50) if mm * frame.zoom < width / 4), default=1)
    start = QPointF(width - 10 - mm * frame.zoom, height - 6)
    painter.setPen(QPen(QColor("white"), 2, cap=Qt.PenCapStyle.FlatCap))
    painter.drawLine(start, QPointF(width - 10, height - 6))
    write(painter, [(QPointF(width - 32, height - 17), f"{mm} mm", "white")])
