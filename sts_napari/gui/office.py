"""The open project: its worklist, its models and the jobs that run on it."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

from sts_napari.errors import explain
from sts_napari.gui.clerk import Clerk
from sts_napari.gui.worker import Worker
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome
from sts_napari.project import home
from sts_napari.project.holding import let_go
from sts_napari.project.opening import Overview, open_for_work, overview
from sts_napari.project.project import DATABASE, TEAM, Lock, LoginError, Project
from sts_napari.project.spool import save_what_waits
from sts_napari.project.versions import use_version

REFRESH_MS, TEAM_MS = 300, 8000


class Office(QObject):
    leaving = Signal()  # the project is about to be closed
    entered = Signal()
    changed = Signal()  # `overview` is new
    job_started = Signal(object)
    job_ended = Signal(str, object)
    asked = Signal(list, list)  # an import's questions, and its sources
    login_needed = Signal(str, object)  # a database, and what to call when it has been given
    told = Signal(object)  # an Outcome for the user

    def __init__(self) -> None:
        super().__init__()
        self.clerk = Clerk(self.complain)
        self.project: Project | None = None
        self.title = ""
        self.overview = Overview([], {}, {})
        self.jobs: dict[str, Worker] = {}
        self._reading: Future[Overview] | None = None
        self._lock: Lock | None = None
        self._to_add: list[dict[str, Any]] = []  # the first is being added
        self._timer = QTimer(self, singleShot=True, interval=REFRESH_MS, timeout=self.refresh)
        # What the others do, and the models that they promote, show up by themselves.
        self._team_timer = QTimer(self, interval=TEAM_MS, timeout=self.refresh)

    @property
    def is_demo(self) -> bool:
        return self.project is not None and self.project.folder == home.demo_folder()

    @property
    def refreshing(self) -> bool:
        return bool(self._timer.isActive())

    def say(self, text: str) -> None:
        self.told.emit(Outcome(text))

    def complain(self, error: BaseException) -> None:
        self.told.emit(Outcome(problems=[explain(error)]))

    def open(self, path: Path, also: Sequence[Path] = ()) -> None:
        """Open a project, or the project of a folder or a file, and add the scans that are new."""
        if self.project is not None and self.project.folder == home.project_folder_for(path):
            self._fill_from(path, also)
        elif "train" in self.jobs:
            self.say("Let retraining finish, or cancel it, before opening another project.")
        else:
            self.clerk.do(
                lambda: open_for_work(path),
                lambda opened: self._enter(path, also, *opened),
                partial(self._not_opened, path, also),
            )

    def take(self, dropped: Sequence[Path]) -> None:
        """Files join the open project, if it is the user's own; a folder opens as its own."""
        if (
            self.project is None
            or self.is_demo
            or dropped[0].is_dir()
            or dropped[0].name in (DATABASE, TEAM)
        ):
            self.open(dropped[0], dropped[1:])
        else:
            self.add(*dropped)

    def add(self, *sources: Path, answers: dict[str, Any] | None = None) -> None:
        """Imports wait their turn. `answers` are to an earlier one's questions."""
        if self.project is None:
            return
        self._to_add.append({"sources": [*map(str, sources)], "answers": answers or {}})
        if "import" not in self.jobs:
            self.start("import", **self._to_add[0])

    def start(self, job: str, **details: Any) -> None:
        if self.project is None or job in self.jobs:
            return
        worker = self.jobs[job] = Worker(self.project, job, **details)
        if job in ("import", "demo"):
            worker.message.connect(self.refresh_soon)
        worker.ended.connect(lambda outcome: self._end(job, outcome))
        self.job_started.emit(worker)

    def use_model(self, kind: Kind, number: int) -> None:
        if (project := self.project) is not None:
            self.clerk.do(lambda: use_version(project, kind, number))
            self.refresh()

    def refresh(self) -> None:
        """Asked for again while the server is away, the old requests must not queue up."""
        if (project := self.project) is not None:
            if self._reading is not None:
                self._reading.cancel()
            self._reading = self.clerk.do(lambda: overview(project), partial(self._show, project))

    def refresh_soon(self, *_: object) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def close(self) -> None:
        self._leave()
        self.clerk.close(finish=True)

    def _not_opened(self, path: Path, also: Sequence[Path], error: BaseException) -> None:
        if isinstance(error, LoginError):
            self.login_needed.emit(error.database, partial(self.open, path, also))
        else:
            self.complain(error)

    def _enter(self, path: Path, also: Sequence[Path], project: Project, lock: Lock) -> None:
        self._leave()
        self.project, self._lock = project, lock
        self.title = "Demo" if self.is_demo else path.resolve().name
        self.entered.emit()
        self.clerk.do(partial(save_what_waits, project), self._tell_if_any)
        if project.is_team:
            self._team_timer.start()
        self.refresh()
        self._fill_from(path, also)

    def _tell_if_any(self, outcome: Outcome) -> None:
        if outcome.summary or outcome.problems:
            self.told.emit(Outcome(problems=outcome.problems) if outcome.problems else outcome)

    def _fill_from(self, path: Path, also: Sequence[Path]) -> None:
        if self.is_demo:
            self.start("demo")
        elif (
            self.project is not None
            and not self.project.is_team
            and self.project.folder
            not in (
                path.resolve(),
                path.resolve().parent,
            )
        ):
            also = [path.resolve(), *also]
        if also:
            self.add(*also)

    def _leave(self) -> None:
        if self.project is None:
            return
        self.leaving.emit()
        self._timer.stop()
        self._team_timer.stop()
        self.clerk.do(partial(let_go, self.project), failed=lambda _: None)  # or it runs out
        for worker in self.jobs.values():
            worker.kill()
        self.jobs.clear()
        self._to_add.clear()
        if self._lock is not None:
            self.clerk.do(self._lock.release)  # after the saves that are still queued
        self.project, self.overview = None, Overview([], {}, {})

    def _show(self, project: Project, read: Overview) -> None:
        if project is self.project:
            self.overview = read
            self.changed.emit()

    def _end(self, job: str, outcome: Outcome) -> None:
        # Deleting the worker inside its own signal would crash Qt.
        worker = self.jobs.pop(job)
        worker.setParent(self)
        worker.deleteLater()
        self.job_ended.emit(job, outcome)
        self.refresh()
        if job == "import":
            sources = self._to_add.pop(0)["sources"]
            if self._to_add:
                self.start("import", **self._to_add[0])
            if outcome.questions:
                self.asked.emit(outcome.questions, [*map(Path, sources)])
