"""Keeping the drafting worker on the cases that the dentist will open next."""

from typing import Any

from qtpy.QtCore import QObject, Signal

from sts_napari.gui.office import Office
from sts_napari.gui.worker import Worker
from sts_napari.progress import Outcome


class Drafts(QObject):
    drafted = Signal(int)
    failed = Signal(int, str)
    waiting = Signal(int)

    def __init__(self, office: Office) -> None:
        super().__init__()
        self._office = office
        self._first: list[int] = []
        self._sent: object = None
        self.paused = False
        self.failures: dict[int, str] = {}
        office.entered.connect(self._reset)
        office.changed.connect(self._instruct)
        office.job_started.connect(self._started)
        office.job_ended.connect(self._ended)

    def ask(self, first: list[int]) -> None:
        """Draft these before all others; the first one even if a person has worked on it."""
        self._first = first
        self._office.start("draft")
        self._instruct()

    def pause(self, paused: bool) -> None:
        """Leave the rest of the worklist alone; the coming cases are still drafted."""
        self.paused = paused
        self._instruct()

    def _reset(self) -> None:
        self.paused = False
        self.failures.clear()
        self.ask([])  # importing torch takes seconds, so start before any case is known

    def _instruct(self) -> None:
        office = self._office
        if "draft" not in office.jobs:
            return
        rest = not self.paused and "train" not in office.jobs
        untouched = sum(row.untouched for row in office.overview.rows)
        models = [office.overview.in_use(kind) for kind in office.overview.versions]
        state = self._first, rest, untouched, [model and model.id for model in models]
        if state != self._sent:
            self._sent = state
            office.jobs["draft"].send(first=self._first, rest=rest)

    def _started(self, worker: Worker) -> None:
        if worker.job == "draft":
            self._sent = None
            worker.message.connect(self._hear)
        self._instruct()

    def _hear(self, message: dict[str, Any]) -> None:
        if "drafted" in message:
            self.failures.pop(message["drafted"], None)
            self.drafted.emit(message["drafted"])
            self._office.refresh_soon()
        if "undraftable" in message:
            self._fail(message["undraftable"], message["cause"])
        if "waiting" in message:
            self.waiting.emit(message["waiting"])

    def _ended(self, job: str, outcome: Outcome) -> None:
        """A dead worker is started again by the next case, but no longer sent through them all."""
        if job in ("train", "bring", "import"):  # a new model or new scans need drafts
            self.pause(False)
        elif job == "draft":
            self.paused = True
            self.waiting.emit(0)
            for case_id in self._first[:1]:
                self._fail(case_id, " ".join(outcome.problems))

    def _fail(self, case_id: int, cause: str) -> None:
        self.failures[case_id] = cause
        self.failed.emit(case_id, cause)
