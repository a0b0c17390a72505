"""Working the real window with the mouse and the keyboard."""

import gc
import time

import numpy as np
from qtpy.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QWheelEvent,
)
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QWidget

from sts_napari.gui.app import start_app

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class Dentist:
    def __init__(self, path):
        self.panel = start_app(path)
        self.desk, self.office = self.panel.desk, self.panel.office
        self.viewer, self.window = self.panel.canvas.viewer, self.panel.window()
        self.screen = next(
            w for w in self.window.findChildren(QWidget) if "CanvasBackend" in type(w).__name__
        )
        QTest.qWaitForWindowExposed(self.window)
        self.focus()

    def focus(self):
        self.window.activateWindow()
        self.screen.setFocus()
        self.until(self.window.isActiveWindow)

    def quit(self):
        self.office.jobs.get("train") and self.office.jobs.pop("train").kill()
        self.window.close()
        self.desk.close()
        self.viewer.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.unfreeze()

    def until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"still waiting; the panel says {self.says!r}"
            self.pause(0.01)
        return result

    def pause(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            QApplication.processEvents()
            time.sleep(0.002)

    def settle(self):
        """Wait for the open case, and for all that is being read or written."""
        self.until(
            lambda: self.desk.editable and self.panel.tools.clicks.idle and self.desk.autosave.clean
        )
        self.until(
            lambda: not self.office.refreshing or self.office.jobs.keys() & {"import", "demo"}
        )
        for _ in range(2):
            done = []
            self.office.clerk.do(lambda: None, done.append)
            self.until(done.copy)

    @property
    def says(self):
        return f"{self.panel.notice.label.text()} | {self.panel.status.message.text()}"

    @property
    def mask(self):
        return self.panel.canvas.labels.data

    def row(self, case_id):
        return next(row for row in self.office.overview.rows if row.id == case_id)

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.screen, QKeySequence(keys))
        QApplication.processEvents()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.press("Return")

    def push(self, widget, point=None, button=LEFT):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, button, pos=point or widget.rect().center())
        QApplication.processEvents()

    def choose(self, words):
        """From the More menu."""
        self.panel.bar.menu.aboutToShow.emit()
        next(action for action in self.panel.bar.menu.actions() if action.text() == words).trigger()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(200, 200), *how))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(200, 200), *how))

    def tab(self, index):
        bar = self.panel.tabs.tabBar()
        self.push(bar, bar.tabRect(index).center())

    def pick(self, view, line):
        index = view.model().index(line, 0)
        view.scrollTo(index)
        self.push(view.viewport(), view.visualRect(index).center())

    def open_case(self, case_id):
        rows = self.panel.worklist.cases
        self.until(lambda: any(row.id == case_id for row in rows.rows))
        self.pick(self.panel.worklist.view, [row.id for row in rows.rows].index(case_id))
        assert self.desk.case_id == case_id
        self.settle()

    def grade(self, key):
        """Grade, going ahead if the panel has a doubt."""
        sheet = self.desk.sheet
        self.until(lambda: time.monotonic() > sheet.redrafted_at + 1)
        for _ in range(3):
            self.press(key)
            self.until(lambda: self.desk.sheet is not sheet or self.desk.editable)
            if self.desk.sheet is not sheet:
                return self.settle()
        raise AssertionError(f"not graded: {self.says}")

    def chart_point(self, code):
        return self.panel.teeth.chart.cells()[code].center().toPoint()

    @property
    def lettering(self):
        return {text for _, text, _ in self.panel.marks.labels(self.panel.canvas.view.frame)}

    def marked(self, *pixel, reach=0):
        """The greatest opacity of what is drawn over napari's canvas at a pixel of the scan."""
        picture = QImage(self.screen.size(), QImage.Format.Format_ARGB32)
        picture.fill(0)
        with QPainter(picture) as painter:
            self.panel.marks.paint(painter, self.panel.canvas.view.frame, None)
        at = self._on_screen(pixel, self.screen)
        return max(picture.pixelColor(at + QPoint(x, 0)).alpha() for x in range(-reach, reach + 1))

    def pane(self, plane):
        """The widget that shows a plane of a CBCT."""
        return next((pane for pane in self.panel.volume.planes if pane.plane == plane), self.screen)

    def stroke(self, *pixels, midway=lambda: None, on=None, button=LEFT):
        """Press at the first pixel of the scan, move through the others, and let go."""
        on = on or self.screen
        points = [self._on_screen(pixel, on) for pixel in pixels]
        self.drag(on, points, button, midway)

    def drag(self, on, points, button=LEFT, midway=lambda: None):
        self.mouse(on, QEvent.Type.MouseButtonPress, points[0], button, button)
        midway()
        for point in points[1:]:
            self.mouse(on, QEvent.Type.MouseMove, point, NONE, button)
        self.mouse(on, QEvent.Type.MouseButtonRelease, points[-1], button, NONE)

    def wheel(self, on, notches, held=Qt.KeyboardModifier.NoModifier):
        at, turn = QPointF(on.rect().center()), QPoint(0, 120 * notches)
        phase = Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(on, QWheelEvent(at, at, QPoint(), turn, NONE, held, phase, False))
        QApplication.processEvents()

    def mouse(self, on, kind, point, button, held, pause=0.04):
        place = QPointF(on.mapToGlobal(point))
        event = QMouseEvent(
            kind, QPointF(point), place, button, held, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(on, event)
        self.pause(pause)  # napari thins out moves that come faster

    def _on_screen(self, pixel, on):
        if on is self.screen:
            canvas, camera = self.panel.canvas, self.viewer.scene.camera
            world = np.multiply(pixel, canvas.spacing)[canvas.view.shown_axes]
            y, x = (world - camera.center[-2:]) * camera.zoom
            point = QPoint(round(on.width() / 2 + x), round(on.height() / 2 + y))
        else:
            point = on.frame.to_screen(pixel).toPoint()
        assert on.rect().contains(point), f"{pixel} is not on screen"
        return point
