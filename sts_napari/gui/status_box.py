"""The foot of the panel: what is running, and how the last thing ended."""

from collections.abc import Callable
from html import escape
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QProgressBar, QWidget

from sts_napari.gui.commands import push_button
from sts_napari.gui.desk import Desk
from sts_napari.gui.dialogs import show_text
from sts_napari.gui.parts import column, row, text_label
from sts_napari.gui.worker import Worker
from sts_napari.progress import Outcome, counted

STEPS = 1000
TITLES = {
    "import": "Adding scans",
    "demo": "Making the demo",
    "train": "Retraining",
    "export": "Exporting",
    "bring": "Adding the model",
}


class JobBar(QWidget):
    def __init__(self, cancel: Callable[[], object]) -> None:
        super().__init__()
        self.bar, self.label = QProgressBar(textVisible=False, maximum=STEPS), text_label()
        self.bar.setFixedSize(70, 12)
        self.cancel = push_button("Cancel", "Stop this. Nothing is lost.", cancel)
        self.setLayout(row(self.bar, self.label, self.cancel, stretch=self.label))
        self.hide()

    def report(self, text: str, fraction: float) -> None:
        self.label.setText(text)
        self.label.setToolTip(text)
        self.bar.setValue(round(fraction * STEPS))
        self.show()

    def hear(self, message: dict[str, Any]) -> None:
        self.report(message["progress"]["text"], message["progress"]["fraction"])


class StatusBox(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, office = desk, desk.office
        self._most_waiting = 0
        self._trouble = ""
        self.problems: list[
            str
        ] = []  # kept until they are read: a later message must not hide them
        self.message = text_label(wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self.details = push_button("", "See which files were left out, and why", self._show_details)
        self.details.hide()
        self.bars = {job: JobBar(lambda job=job: office.jobs[job].cancel()) for job in TITLES}  # type: ignore[misc]
        self.bars["draft"] = JobBar(lambda: desk.drafts.pause(True))
        self.jobs = column(*self.bars.values())
        self.setLayout(row(self.message, self.details, stretch=self.message))
        office.told.connect(self._tell)
        office.entered.connect(self._reset)
        office.job_started.connect(self._started)
        office.job_ended.connect(self._ended)
        desk.drafts.waiting.connect(self._drafting)
        desk.autosave.trouble.connect(self._saving)

    def showEvent(self, _: object) -> None:
        """Two lines whatever it says. Only now is napari's font known."""
        self.message.setFixedHeight(2 * self.message.fontMetrics().lineSpacing() + 4)

    def _tell(self, outcome: Outcome) -> None:
        failed = bool(self._trouble or (outcome.problems and not outcome.summary))
        text = self._trouble or outcome.summary or " ".join(outcome.problems)
        self.message.setText(text)
        self.message.setToolTip(f"<p>{escape(text)}</p>")
        self.message.setStyleSheet("color: #ff6b6b;" if failed else "")

    def _saving(self, trouble: str) -> None:
        self._trouble = trouble
        self._tell(Outcome("Everything is saved again."))

    def _reset(self) -> None:
        for bar in self.bars.values():
            bar.hide()
        self.problems.clear()
        self.details.hide()
        self._tell(Outcome())

    def _started(self, worker: Worker) -> None:
        if worker.job in TITLES:
            self.bars[worker.job].report(f"{TITLES[worker.job]}…", 0)
            worker.message.connect(self.bars[worker.job].hear)

    def _ended(self, job: str, outcome: Outcome) -> None:
        if job in TITLES:
            self.bars[job].hide()
            self._tell(outcome)
            self.problems += outcome.problems + outcome.notes
            self.details.setText(counted(len(self.problems), "remark"))
            self.details.setVisible(bool(self.problems))

    def _drafting(self, waiting: int) -> None:
        self._most_waiting = max(self._most_waiting, waiting) if waiting else 0
        if waiting and not self._desk.drafts.paused:
            self.bars["draft"].report(
                f"Drafting: {counted(waiting, 'case')} to go", 1 - waiting / self._most_waiting
            )
        else:
            self.bars["draft"].hide()

    def _show_details(self) -> None:
        show_text(self, "What was left out or changed", "\n\n".join(self.problems))
        self.problems.clear()
        self.details.hide()
