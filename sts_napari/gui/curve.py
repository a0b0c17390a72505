"""The live curve of a retraining."""

import numpy as np
from qtpy.QtCore import QEvent, QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

POINTS = 60


class Curve(QWidget):
    def __init__(self) -> None:
        super().__init__(visible=False)
        self.setToolTip("The mistakes that the model makes as it practises. They should fall.")
        self.setMinimumHeight(56)
        self.points: list[tuple[float, float]] = []

    def add(self, fraction: float, loss: float) -> None:
        self.points.append((fraction, loss))
        self.show()
        self.update()

    def clear(self) -> None:
        self.points.clear()
        self.hide()

    def paintEvent(self, _: QEvent) -> None:
        painter, area = QPainter(self), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ink = QColor(self.palette().color(QPalette.ColorRole.WindowText))
        ink.setAlpha(130)
        painter.setPen(ink)
        painter.drawRect(area)
        painter.drawText(
            area.adjusted(4, 0, 0, -2), Qt.AlignmentFlag.AlignBottom, "Mistakes while practising"
        )
        if len(self.points) > 1:
            # Single steps are noisy, so neighbours are averaged.
            groups = np.array_split(
                np.array(self.points), min(max(len(self.points) // 6, 2), POINTS)
            )
            means = np.array([group.mean(axis=0) for group in groups])
            heights = means[:, 1] / (means[:, 1].max() * 1.1 or 1)
            line = [
                QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())
                for x, y in zip(means[:, 0].tolist(), heights.tolist(), strict=True)
            ]
            painter.setPen(QPen(QColor("#3a86d4"), 2))
            painter.drawPolyline(QPolygonF(line))
        painter.end()
