"""The two pictures of a whole CBCT. A click in either takes all planes to that place."""

import numpy as np
from qtpy.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter
from qtpy.QtWidgets import QWidget

from sts_napari.gui import pictures
from sts_napari.gui.desk import Desk
from sts_napari.gui.marks import PLANE_COLOURS, Marks, write
from sts_napari.gui.overviews import Made, Overviews
from sts_napari.gui.steering import place_of
from sts_napari.gui.tools import DRAG_PIXELS
from sts_napari.scans.preview import grey_window
from sts_napari.teeth.codes import FDI, is_upper
from sts_napari.teeth.surface import Picture


class _Pane(QWidget):
    OVERHANG = 1.0  # how much higher than the pane the picture may be

    def __init__(self, desk: Desk, overviews: Overviews, tip: str) -> None:
        super().__init__(toolTip=tip, minimumHeight=60)
        self._desk, self._overviews = desk, overviews
        self._key: object = None
        self._image = QImage()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        overviews.changed.connect(self._forget)
        desk.teeth_changed.connect(self.update)

    def paintEvent(self, _: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if (made := self._overviews.made) is not None:
                if (key := self._depends_on()) != self._key:
                    self._key, self._image = key, self._draw(made)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self._target, self._image)
                self._annotate(painter, made)

    def on_screen(self, row: float, column: float) -> QPointF:
        scale = self._target.width() / self._image.width()
        return self._target.topLeft() + QPointF(column + 0.5, row + 0.5) * scale

    @property
    def _target(self) -> QRectF:
        room = QSizeF(self.width(), self.height() * self.OVERHANG)
        size = QSizeF(self._image.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF(self.width() - size.width(), self.height() - size.height()) / 2, size)

    def _pixel_at(self, event: QMouseEvent) -> tuple[int, int] | None:
        if self._key is None or not self._target.width():
            return None
        at = (place_of(event) - self._target.topLeft()) * (
            self._image.width() / self._target.width()
        )
        inside = 0 <= at.y() < self._image.height() and 0 <= at.x() < self._image.width()
        return (int(at.y()), int(at.x())) if inside else None

    def _go(self, voxel: tuple[int, ...], code: int) -> None:
        view = self._desk.canvas.view
        view.go_to(voxel) if view.shown == view.home else view.zoom_to(voxel)
        self._desk.select(code)

    def _forget(self) -> None:
        self._key = None
        self.update()

    def _depends_on(self) -> object:
        raise NotImplementedError

    def _draw(self, made: Made) -> QImage:
        raise NotImplementedError

    def _annotate(self, painter: QPainter, made: Made) -> None:
        raise NotImplementedError


class SurfacePane(_Pane):
    OVERHANG = 1.25  # the picture is square, and jaws are wider than high

    def __init__(self, desk: Desk, overviews: Overviews) -> None:
        super().__init__(desk, overviews, "Drag to turn the teeth. Click one to go there.")
        self.angles = np.array([0.0, 0.15])
        self.picture: Picture | None = None
        self._pressed = self._last = QPointF()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = place_of(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._last = place_of(event) - self._last, place_of(event)
        self.angles = (self.angles + np.array([-moved.x(), moved.y()]) / 90).clip(
            (-99, -1.6), (99, 1.6)
        )
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        made, pixel = self._overviews.made, self._pixel_at(event)
        still = (place_of(event) - self._pressed).manhattanLength() < DRAG_PIXELS
        if made and pixel and still and self.picture and (code := int(self.picture.codes[pixel])):
            point = made.surface.points[self.picture.points[pixel]]
            self._go(tuple(np.rint(point / made.scan.geometry.spacing).astype(int).tolist()), code)

    def _depends_on(self) -> object:
        return self._desk.selected, *self.angles

    def _draw(self, made: Made) -> QImage:
        self.picture = picture = made.surface.picture(*self.angles)
        colours = pictures.RGB * 0.6 + 90
        colours[self._desk.selected] = 255
        return pictures.coloured(colours[picture.codes] * picture.light[..., None])

    def _annotate(self, painter: QPainter, made: Made) -> None:
        # The letter that each side of the screen is nearest to, as the jaws turn.
        quarter = round(self.angles[0] / (np.pi / 2))
        ends = zip((12, self.width() - 12), (quarter, quarter + 2), strict=True)
        write(painter, [(QPointF(x, self.height() / 2), "RALP"[q % 4], "yellow") for x, q in ends])


class UnrolledPane(_Pane):
    def __init__(self, desk: Desk, overviews: Overviews, marks: Marks) -> None:
        super().__init__(desk, overviews, "The scan unrolled along the arch. Click to go there.")
        self._marks = marks
        marks.changed.connect(self.update)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        made, pixel, mask = self._overviews.made, self._pixel_at(event), self._desk.canvas.mask
        if made and pixel and mask is not None:
            voxel = made.unrolled.voxel_at(*pixel, mask)
            self._go(voxel, int(mask[voxel]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _depends_on(self) -> object:
        return self._desk.selected

    def _draw(self, made: Made) -> QImage:
        image = pictures.grey(made.unrolled.image, grey_window(made.unrolled.image))
        image = image.convertToFormat(QImage.Format.Format_RGB32)
        selected = self._desk.selected
        with QPainter(image) as painter:
            filled = made.labels * (made.labels == selected)
            painter.drawImage(0, 0, pictures.teeth(filled, 0.55))
            painter.setOpacity(0.75)
            painter.drawImage(0, 0, pictures.outlines(made.labels))
        return image

    def _annotate(self, painter: QPainter, made: Made) -> None:
        at, target = (
            self.on_screen(*made.unrolled.place_of(self._desk.canvas.view.cursor)),
            self._target,
        )
        painter.setPen(QColor(PLANE_COLOURS[0]))
        painter.drawLine(QLineF(at.x() - 12, at.y(), at.x() + 12, at.y()))
        painter.drawLine(QLineF(at.x(), at.y() - 12, at.x(), at.y() + 12))
        ends = (
            (max(target.left() - 10, 10), "R"),
            (min(target.right() + 10, self.width() - 10), "L"),
        )
        labels = [(QPointF(x, self.height() / 2), letter, "yellow") for x, letter in ends]
        for code, tooth in made.teeth.items() if self._marks.numbers_shown else ():
            place = self.on_screen(*made.unrolled.place_of(tooth.centre))
            if code in FDI:
                inset = 8 + 14 * (code in (32, 41, 43, 34, 12, 22))  # narrow teeth take turns
                place.setY(target.top() + inset if is_upper(code) else target.bottom() - inset)
            labels.append((place, self._marks.number(code), "white"))
        write(painter, labels)
