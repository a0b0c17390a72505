"""Retraining, and going back to an earlier model."""

from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QWidget

from sts_napari.gui.commands import push_button
from sts_napari.gui.curve import Curve
from sts_napari.gui.desk import Desk
from sts_napari.gui.parts import choice, column, row, text_label
from sts_napari.gui.worker import Worker
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome
from sts_napari.project.versions import in_words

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

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self._kind: Kind | None = None
        self._listed: object = None
        self.ready, self.result = text_label(wrap=True), text_label(wrap=True)
        self.budget = choice("How long retraining may take", list(BUDGETS))
        self.budget.setCurrentText("5 minutes")
        self.start = push_button(
            "Retrain",
            "Teach the model from the accepted cases. You can go on working.",
            self._start,
        )
        self.curve = Curve()
        self.models = QListWidget(
            toolTip="Every model so far, with its Dice on the check cases: 1 is perfect.",
            wordWrap=True,
            focusPolicy=Qt.FocusPolicy.NoFocus,
            minimumHeight=50,
        )
        self.models.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.use = push_button(
            "Use the selected model", "Draft with this model from now on", self._use
        )
        self.bring = push_button(
            "Add an nnU-Net…",
            "Draft CBCT scans with a trained nnU-Net v2 folder, such as DentalSegmentator",
            self._bring,
        )
        top = row(self.start, self.budget, stretch=self.start)
        self.setLayout(
            column(
                self.ready,
                top,
                self.curve,
                self.result,
                self.models,
                row(self.use, self.bring),
                stretch=self.models,
            )
        )
        self._office.changed.connect(self._show)
        self._office.entered.connect(self._reset)
        self._office.job_started.connect(self._started)
        self._office.job_ended.connect(self._ended)
        desk.opened.connect(self._show)
        self._show()

    def _reset(self) -> None:
        self._listed = None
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
        self.start.setText(f"Retrain the {self._kind.words} model" if self._kind else "Retrain")
        self.start.setEnabled(
            bool(ready and not ready.missing and "train" not in self._office.jobs)
        )
        models = overview.versions.get(self._kind, []) if self._kind else []
        self.bring.setVisible(self._kind is Kind.CBCT)
        self.use.setEnabled(len(models) > 1)
        if (listed := [(model.id, model.in_use) for model in models]) != self._listed:
            self._listed = listed
            self.models.clear()
            for model in reversed(models):
                QListWidgetItem(in_words(model), self.models).setData(
                    Qt.ItemDataRole.UserRole, model.number
                )

    def _start(self) -> None:
        self._desk.autosave.flush()
        self._office.start("train", kind=self._kind, minutes=BUDGETS[self.budget.currentText()])

    def _use(self) -> None:
        if self._kind and (chosen := self.models.selectedItems()):
            self._office.use_model(self._kind, chosen[0].data(Qt.ItemDataRole.UserRole))
            self.result.clear()
        else:
            self._office.say("Select a model in the list first.")

    def _bring(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose the folder of an nnU-Net"):
            self._office.start("bring", source=folder)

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
            self.result.setText(outcome.summary or " ".join(outcome.problems))
            self._show()
