"""The tooth chart."""

from html import escape

from qtpy.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPalette, QPen, QPolygonF
from qtpy.QtWidgets import QToolTip, QWidget

from sts_napari.gui.desk import Desk
from sts_napari.gui.sheet import Sheet
from sts_napari.project.review import Remark
from sts_napari.project.terms import GRADE_COLOURS
from sts_napari.teeth.codes import FDI, LOWER, PRIMARY_LOWER, PRIMARY_UPPER, UPPER
from sts_napari.teeth.colours import DOUBT, tooth_colour

COLUMNS, ROWS, MIDLINE = 16, 4, 4
# The corners beside the primary rows hold the teeth that have no number.
SPARE = [(line, place) for line in (0, 3) for place in (0, 1, 2, 13, 14, 15)]
HINT = (
    "Click a tooth to go to it, or an empty place to draw that tooth. "
    "Drag a tooth to renumber it; right-click for more."
)


class Chart(QWidget):
    menu_wanted = Signal(int, QPoint)
    dragged = Signal(int, int)

    def __init__(self, desk: Desk) -> None:
        super().__init__(toolTip=HINT)
        self._desk, self._pressed = desk, 0
        self.setFixedHeight(ROWS * 17 + MIDLINE)
        desk.teeth_changed.connect(self.update)

    def cells(self) -> dict[int, QRectF]:
        places: dict[int, tuple[int, int]] = {}
        for line, codes in enumerate((PRIMARY_UPPER, UPPER, LOWER, PRIMARY_LOWER)):
            first = (COLUMNS - len(codes)) // 2
            places |= {code: (line, first + index) for index, code in enumerate(codes)}
        teeth = self._desk.sheet.teeth if self._desk.sheet else {}
        unnumbered = [code for code in teeth if code not in FDI]
        # With more than fit, show the dozen that the selected one is among.
        page = (
            unnumbered.index(self._desk.selected) // len(SPARE)
            if self._desk.selected in unnumbered
            else 0
        )
        places |= dict(zip(unnumbered[page * len(SPARE) :], SPARE, strict=False))
        width, height = (self.width() - MIDLINE) / COLUMNS, (self.height() - MIDLINE) / ROWS
        return {
            code: QRectF(
                place * width + MIDLINE * (place > 7),
                line * height + MIDLINE * (line > 1),
                width,
                height,
            )
            for code, (line, place) in places.items()
        }

    def state_of(self, code: int) -> str:
        sheet = self._desk.sheet
        if sheet is None or code not in sheet.teeth:
            return "missing"
        if remark := _remark_on(sheet, code):
            return f"{remark.grade}: {remark.feedback}" if remark.feedback else str(remark.grade)
        return (
            f"the model doubts its {sheet.doubtful[code]}" if code in sheet.doubtful else "present"
        )

    def paintEvent(self, _: QEvent) -> None:
        sheet, painter = self._desk.sheet, QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(10)
        painter.setFont(font)
        ink, doubtful = (
            self.palette().color(QPalette.ColorRole.WindowText),
            sheet.doubtful if sheet else {},
        )
        faint = QColor(ink.red(), ink.green(), ink.blue(), 95)
        for code, whole in self.cells().items():
            cell, present = whole.adjusted(1, 1, -1, -1), sheet is not None and code in sheet.teeth
            if present:
                painter.fillRect(cell, QColor.fromRgbF(*tooth_colour(code)).lighter(125))
            if sheet and present and (remark := _remark_on(sheet, code)):
                painter.fillRect(cell, QColor("black"))
                painter.fillRect(
                    cell.adjusted(0, cell.height() - 4, 0, 0), QColor(GRADE_COLOURS[remark.grade])
                )
                painter.setPen(QColor("white"))
            else:
                painter.setPen(QColor("black") if present else faint)
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, self._desk.notation.brief(code))
            if code in doubtful:
                corner = whole.topRight()
                painter.setPen(QColor("black"))
                painter.setBrush(QColor(DOUBT))
                painter.drawPolygon(
                    QPolygonF([corner, corner + QPointF(-9, 0), corner + QPointF(0, 9)])
                )
                painter.setBrush(Qt.BrushStyle.NoBrush)
            if code == self._desk.selected:
                painter.setPen(QPen(ink, 2))
                painter.drawRect(cell)
        painter.end()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and (code := self._at(event.pos())):
            words = f"{self._desk.notation.tooth(code)}: {self.state_of(code)}"
            QToolTip.showText(event.globalPos(), f"<p>{escape(words)}</p><p>{HINT}</p>", self)
            return True
        return bool(super().event(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        code = self._at(event.pos())
        if code and event.button() == Qt.MouseButton.RightButton:
            self.menu_wanted.emit(code, self.mapToGlobal(event.pos()))
        self._pressed = code if event.button() == Qt.MouseButton.LeftButton else 0

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, end, self._pressed = self._pressed, self._at(event.pos()), 0
        if start and start == end:
            self._desk.select(start, zoom=True)
        elif start and end in FDI:
            self.dragged.emit(start, end)

    def _at(self, point: QPoint) -> int:
        return next(
            (code for code, cell in self.cells().items() if cell.contains(QPointF(point))), 0
        )


def _remark_on(sheet: Sheet, code: int) -> Remark | None:
    """This reviewer's grade, or else the one that the case came back with."""
    return sheet.review.remark_on(code) or next(
        (r for r in sheet.to_correct if r.code == code), None
    )
