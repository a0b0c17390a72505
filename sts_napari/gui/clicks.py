"""Sending clicks to the click model, and applying what it answers."""

from functools import partial
from typing import Any

from qtpy.QtCore import QObject, QTimer

from sts_napari.gui.clerk import Clerk
from sts_napari.gui.desk import DRAWN_MS, Desk
from sts_napari.gui.worker import Worker
from sts_napari.progress import Outcome
from sts_napari.project.store import Packed
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.neighbours import with_number

FORGOTTEN = -1


class Clicks(QObject):
    """Clicks go one at a time, each with the mask that the one before has left."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._office, self._canvas = desk, desk.office, desk.canvas
        self._packer = Clerk(desk.office.complain)  # its own, so that no click waits for a save
        self._waiting: list[tuple[tuple[int, ...], int]] = []  # the first may be under way
        self._asked: int | None = None  # the version of the mask that it went with
        self._selected = 0  # when that click was sent
        self._memory: object = None  # the worker's record of the clicks on this tooth so far
        self._left: int | None = None  # the version of the mask that the last click left
        self._slow = QTimer(self, singleShot=True, interval=700, timeout=self._excuse)
        self._drawn = QTimer(self, singleShot=True, interval=DRAWN_MS, timeout=self._prepare)
        desk.canvas.mask_shown.connect(self.forget)
        desk.canvas.mask_shown.connect(self._drawn.start)
        desk.closed.connect(partial(self._packer.close, finish=False))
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
        self._asked = self._asked and FORGOTTEN

    def _excuse(self) -> None:
        if not self.idle:
            self._office.say("The click tool is still starting. Your click will be applied.")

    def _reset(self) -> None:
        self.forget()
        self._asked = None

    def _prepare(self) -> None:
        """The worker reads the scan as the case opens, so the first click does not wait."""
        if sheet := self._desk.sheet:
            self._tell_worker(case=sheet.id)

    def _send(self) -> None:
        sheet, labels = self._desk.sheet, self._canvas.labels
        if self._asked is not None or not self._waiting or sheet is None or labels is None:
            return
        (pixel, new_code), self._asked = self._waiting[0], self._canvas.version
        self._selected, project, mask = self._desk.selected, self._office.project, labels.data
        memory = self._memory if self._asked == self._left else None

        def send(packed: dict[str, Any]) -> None:
            if project is self._office.project:
                self._tell_worker(
                    case=sheet.id, pixel=pixel, new_code=new_code, mask=packed, memory=memory
                )

        self._packer.do(lambda: Packed.of(mask).to_json(), send, self._failed)

    def _failed(self, error: BaseException) -> None:
        self._office.complain(error)
        self._reset()

    def _tell_worker(self, **message: Any) -> None:
        self._office.start("click")
        self._office.jobs["click"].send(**message)

    def _started(self, worker: Worker) -> None:
        if worker.job == "click":
            worker.message.connect(self._hear)

    def _hear(self, answer: dict[str, Any]) -> None:
        """An answer about a mask that has changed would undo that change, so it is asked again."""
        asked, self._asked = self._asked, None
        if asked == self._canvas.version:
            self._waiting.pop(0)
            if "refused" in answer:
                self._office.told.emit(Outcome(problems=[answer["refused"]]))
            else:
                self._apply(answer)
        self._send()

    def _apply(self, answer: dict[str, Any]) -> None:
        content, selected = Packed.from_json(answer["content"]), self._desk.selected
        edit, spacing = Edit(content.box, content.inside, answer["code"]), self._canvas.spacing
        self._desk.edit(
            lambda _, teeth: with_number(teeth, edit, 0, spacing) if answer["new"] else edit
        )
        if selected != self._selected:  # the dentist has moved on, and Del must hit their tooth
            self._desk.select(selected)
        self._memory, self._left = answer["memory"], self._canvas.version

    def _ended(self, job: str, outcome: Outcome) -> None:
        if job == "click":
            if self._asked is not None:
                self._office.told.emit(outcome)
            self._reset()
