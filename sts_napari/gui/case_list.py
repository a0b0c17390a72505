"""The worklist's rows for Qt, and how one is drawn."""

from html import escape
from typing import Any

from qtpy.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt
from qtpy.QtGui import QColor, QPainter, QPalette, QPixmap
from qtpy.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from sts_napari.gui.office import Office
from sts_napari.project.terms import GRADE_COLOURS
from sts_napari.project.worklist import Row

DOUBT_MEANS = "Doubt is how much of its draft the model expects to be wrong."
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def describe(row: Row) -> str:
    stage = (
        f"{row.stage}, {'changed since' if row.stage == 'Accepted' else 'begun'}"
        if row.edited
        else row.stage
    )
    who = [f"open for {row.holder}"] if row.holder else ["second opinion"] * row.second
    return " · ".join([stage, *who, row.kind.words, *["simulated"] * row.simulated])


class CaseList(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []

    def show(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return f"<p>{escape(row.name)}</p><p>{DOUBT_MEANS}</p>"
        return row.name if role == Qt.ItemDataRole.DisplayRole else None


class RowPainter(QStyledItemDelegate):
    def __init__(self, cases: CaseList, office: Office) -> None:
        super().__init__(cases)
        self._cases, self._office = cases, office

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(200, 2 * option.fontMetrics.height() + 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        row, area = self._cases.rows[index.row()], option.rect.adjusted(2, 2, -4, -2)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(58, 134, 212, 90))
        frame = QRect(area.left(), area.top(), 2 * area.height(), area.height())
        painter.fillRect(frame, QColor("black"))
        if self._office.project is not None:
            picture = QPixmap(str(self._office.project.thumbnail_file(row.scan_digest)))
            place = QRect(
                frame.topLeft(),
                picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio),
            )
            place.moveCenter(frame.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, picture)

        top = QRect(
            frame.right() + 7, area.top(), area.width() - frame.width() - 7, area.height() // 2
        )
        bottom = top.translated(0, top.height())
        ink = QColor(option.palette.color(QPalette.ColorRole.Text))
        doubt = "" if row.doubt is None or row.revised else f"doubt {row.doubt:.0%}"

        def write(line: QRect, left: str, right: str, badge: str | None = None) -> None:
            width = option.fontMetrics.horizontalAdvance(right) + 8
            end = QRect(line.right() - width, line.top(), width, line.height())
            painter.setPen(ink)
            left = option.fontMetrics.elidedText(
                left, Qt.TextElideMode.ElideMiddle, line.width() - width
            )
            painter.drawText(line, LEFT, left)
            if badge:
                painter.fillRect(end, QColor(badge))
                painter.setPen(QColor("white"))
            painter.drawText(end, Qt.AlignmentFlag.AlignCenter, right)

        write(top, f"{row.id}  {row.name}", row.grade or "", row.grade and GRADE_COLOURS[row.grade])
        ink.setAlpha(175)
        write(bottom, describe(row), doubt)
        painter.restore()
