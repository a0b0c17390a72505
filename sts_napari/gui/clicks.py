"""Sending clicks to the click model, and applying what it answers."""

from typing import Any

from qtpy.QtCore import QObject, QTimer

from sts_napari.gui.desk import Desk
from sts_napari.gui.worker import Worker
from sts_napari.progress import Outcome
from sts_napari.project.store import Packed
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.neighbours import with_number


class Clicks(QObject):
    """Clicks go one at a time, each with the mask that the one before has left."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self._waiting: list[tuple[tuple[int, ...], int]] = []
        self._asked: tuple[int, str] | None = None  # the case and mask of the click under way
        self._selected = 0  # when that click was sent
        self._memory: object = None  # the worker's record of the clicks on this tooth so far
        self._left: str | None = None  # the digest of the mask that the last click left
        self._slow = QTimer(self, singleShot=True, interval=700, timeout=self._excuse)
        desk.canvas.mask_shown.connect(self._prepare)
        self._office.entered.connect(self._reset)
        self._office.job_started.connect(self._started)
        self._office.job_ended.connect(self._ended)

    @property
    def idle(self) -> bool:
        return self._asked is None and not self._waiting

    def click(self, pixel: tuple[int, ...], new_code: int) -> None:
        self._waiting.append((pixel, new_code))
        self._slow.start()
        self._send()

    def forget(self) -> None:
        self._waiting.clear()
        self._memory = None

    def _excuse(self) -> None:
        if not self.idle:
            self._office.say("The click tool is still starting. Your click will be applied.")

    def _reset(self) -> None:
        self.forget()
        self._asked = None

    def _prepare(self) -> None:
        """The worker reads the scan as the case opens, so the first click does not wait."""
        self.forget()
        sheet = self._desk.sheet
        if sheet is not None:
            self._office.start("click")
            self._office.jobs["click"].send(case=sheet.id)

    def _send(self) -> None:
        sheet, labels = self._desk.sheet, self._desk.canvas.labels
        if self._asked is not None or not self._waiting or sheet is None or labels is None:
            return
        packed = Packed.of(labels.data)
        (pixel, new_code), self._asked = self._waiting.pop(0), (sheet.id, packed.digest)
        self._selected = self._desk.selected
        memory = self._memory if packed.digest == self._left else None
        self._office.start("click")
        self._office.jobs["click"].send(
            case=sheet.id, pixel=pixel, new_code=new_code, mask=packed.to_json(), memory=memory
        )

    def _started(self, worker: Worker) -> None:
        if worker.job == "click":
            worker.message.connect(self._hear)

    def _hear(self, answer: dict[str, Any]) -> None:
        asked, self._asked, labels = self._asked, None, self._desk.canvas.labels
        if "refused" in answer:
            self._office.told.emit(Outcome(problems=[answer["refused"]]))
        # An answer about a mask that has changed meanwhile would undo that change.
        elif labels is not None and asked == (self._desk.case_id, Packed.of(labels.data).digest):
            content = Packed.from_json(answer["content"])
            edit = Edit(content.box, content.inside, answer["code"])
            selected = self._desk.selected
            spacing = self._desk.canvas.spacing
            self._desk.edit(
                lambda mask: with_number(mask, edit, 0, spacing) if answer["new"] else edit
            )
            if selected != self._selected:  # the dentist has moved on, and Del must hit their tooth
                self._desk.select(selected)
            self._memory, self._left = answer["memory"], Packed.of(labels.data).digest
        self._send()

    def _ended(self, job: str, outcome: Outcome) -> None:
        if job == "click":
            if self._asked is not None:
                self._office.told.emit(outcome)
            self._reset()
