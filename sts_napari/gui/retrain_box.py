"""Retraining, and saying when it is due."""

from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from sts_napari.gui.commands import push_button
from sts_napari.gui.curve import Curve
from sts_napari.gui.desk import Desk
from sts_napari.gui.models_box import ModelsBox
from sts_napari.gui.parts import choice, column, row, text_label
from sts_napari.gui.recipe_box import RecipeBox
from sts_napari.gui.worker import Worker
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome
from sts_napari.project.unfinished import USUAL

BUDGETS = {
    "15 seconds": 0.25,
    "2 minutes": 2,
    "5 minutes": 5,
    "15 minutes": 15,
    "1 hour": 60,
    "8 hours": 480,
}


class RetrainBox(QWidget):
    """It follows the kind of the open case."""

    due = Signal(bool)  # whether enough is new to retrain

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self._kind: Kind | None = None
        self.ready, self.result = text_label(wrap=True), text_label(wrap=True)
        self.budget = choice("How long retraining may take", list(BUDGETS))
        self.budget.setCurrentText("5 minutes")
        self.start = push_button(
            "Retrain",
            "Teach the model from the accepted cases. You can go on working.",
            self._start,
        )
        self.curve = Curve()
        self.models = ModelsBox(self._office)
        self.advanced = RecipeBox()
        top = row(self.start, self.budget, self.advanced.opener, stretch=self.start)
        parts = self.ready, top, self.advanced, self.curve, self.result, self.models
        self.setLayout(column(*parts, stretch=self.models))
        self.models.use.clicked.connect(self.result.clear)
        self._office.changed.connect(self._show)
        self._office.entered.connect(self._reset)
        self._office.job_started.connect(self._started)
        self._office.job_ended.connect(self._ended)
        desk.opened.connect(self._show)
        self.advanced.changed.connect(self._reset)  # its words need the last round's room
        self._show()

    def _reset(self) -> None:
        self.curve.clear()
        self.result.clear()
        self._show()

    def _show(self) -> None:
        overview = self._office.overview
        self._kind = next(
            (case.kind for case in overview.rows if case.id == self._desk.case_id), None
        )
        ready = overview.readiness.get(self._kind) if self._kind else None
        self.ready.setText(ready.words if ready else "Open some scans first.")
        running = "train" in self._office.jobs
        words = f"Retrain the {self._kind.words} model" if self._kind else "Retrain"
        stopped = overview.unfinished.get(self._kind) if self._kind else None
        self.advanced.show_kind(self._kind, stopped.asked if stopped else USUAL)
        if stopped and stopped.progress and stopped.asked == self.advanced.asked and not running:
            words = f"Go on retraining from {stopped.progress:.0%}"
        self.start.setText(words)
        self.advanced.setEnabled(not running)
        self.advanced.opener.setEnabled(not running)
        self.start.setEnabled(bool(ready and not ready.missing and not running))
        self.models.show_kind(self._kind)
        self.due.emit(bool(ready and ready.due and not running))

    def _start(self) -> None:
        self._desk.autosave.flush()
        self.advanced.about.hide()  # the curve needs its room
        minutes, (recipe, full) = BUDGETS[self.budget.currentText()], self.advanced.asked
        self._office.start("train", recipe=recipe or self._kind, full=full, minutes=minutes)

    def _started(self, worker: Worker) -> None:
        if worker.job == "train":
            worker.message.connect(self._hear)
            self._reset()

    def _hear(self, message: dict[str, Any]) -> None:
        progress = message["progress"]
        if progress["loss"] is not None:
            self.curve.add(progress["fraction"], progress["loss"])

    def _ended(self, job: str, outcome: Outcome) -> None:
        if job == "train":
            self.curve.setHidden(self.advanced.isVisibleTo(self) or not self.curve.points)
            self.result.setText(outcome.summary or " ".join(outcome.problems))
            self._show()
