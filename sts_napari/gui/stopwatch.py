"""Counting the time and the edits that the open case takes."""

import time
from functools import partial

from qtpy.QtCore import QObject, QTimer
from qtpy.QtGui import QCursor
from qtpy.QtWidgets import QApplication

from sts_napari.gui.canvas import Canvas
from sts_napari.gui.office import Office
from sts_napari.project.payoff import add_effort

AWAY_SECONDS = 45  # with no move of the mouse or the view for this long, the dentist has left
SAVE_SECONDS = 30


class Stopwatch(QObject):
    def __init__(self, office: Office, canvas: Canvas) -> None:
        super().__init__()
        self._office = office
        self._case_id: int | None = None
        self._seconds, self._edits = 0.0, 0
        self._counted = self._active = time.monotonic()
        self._mouse = QCursor.pos()
        self._timer = QTimer(self, interval=1000, timeout=self._tick)
        canvas.stepped.connect(self._edited)
        canvas.redrawn.connect(self._stir)

    def time(self, case_id: int | None) -> None:
        """From now on count for this case, or for none."""
        self.flush()
        self._case_id = case_id
        self._stir()
        self._timer.stop() if case_id is None else self._timer.start()

    def flush(self) -> None:
        self._count()
        if (project := self._office.project) and self._case_id is not None:
            save = partial(add_effort, project, self._case_id, self._seconds, self._edits)
            self._office.clerk.do(save, failed=lambda _: None)  # the autosave tells of a full disk
        self._seconds, self._edits = 0.0, 0

    def _tick(self) -> None:
        self._count()
        if self._seconds > SAVE_SECONDS:
            self.flush()

    def _count(self) -> None:
        now, mouse = time.monotonic(), QCursor.pos()
        if QApplication.activeWindow() is not None and now < self._active + AWAY_SECONDS:
            self._seconds += now - self._counted
        if mouse != self._mouse:
            self._stir()
        self._counted, self._mouse = now, mouse

    def _stir(self) -> None:
        self._active = time.monotonic()

    def _edited(self) -> None:
        self._edits += 1
