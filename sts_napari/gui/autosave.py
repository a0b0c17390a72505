"""Saving every edit without a Save button."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import QObject, QTimer, Signal

from sts_napari.errors import explain
from sts_napari.gui.clerk import Clerk
from sts_napari.project import spool
from sts_napari.project.masks import Work
from sts_napari.project.project import Project
from sts_napari.project.review import Review
from sts_napari.project.saving import ConflictError

DELAY_MS = 400
RETRY_MS = 2000
Key = tuple[Project, int, type]


class Autosave(QObject):
    """Holds on to what is not on disk yet, so a failed save is tried again and loses nothing."""

    saved = Signal()
    conflicted = Signal(int, object)  # a case that somebody else has changed, and the error
    trouble = Signal(str)  # empty when saving works again

    def __init__(self, clerk: Clerk) -> None:
        super().__init__()
        self._clerk = clerk
        self._unsaved: dict[Key, tuple[Work | Review, object]] = {}
        self._queued: set[object] = set()
        self._failing = False
        self._timer = QTimer(self, singleShot=True, timeout=self.flush)

    @property
    def clean(self) -> bool:
        return not self._unsaved

    def keep(self, project: Project, case_id: int, item: Work | Review) -> None:
        """Save soon. The mask is not copied: a later stroke on it calls this again."""
        self._unsaved[project, case_id, type(item)] = item, object()
        # Not restarted by each call, so that a long stroke is saved as it goes.
        if not self._timer.isActive():
            self._timer.start(DELAY_MS)

    def unsaved(self, project: Project, case_id: int) -> tuple[Work | None, Review | None]:
        work, review = (
            self._unsaved.get((project, case_id, kind), (None,))[0] for kind in (Work, Review)
        )
        return work if isinstance(work, Work) else None, review if isinstance(
            review, Review
        ) else None

    def forget(self, project: Project, case_id: int, *kinds: type) -> None:
        """A revision now holds this, so a late retry must not put it back."""
        for kind in kinds:
            self._unsaved.pop((project, case_id, kind), None)
            self._clerk.do(partial(spool.forget, project, case_id, kind))
        self._recover()

    def flush(self) -> None:
        self._timer.stop()
        for key, (item, stamp) in self._unsaved.items():
            if stamp not in self._queued:
                self._queued.add(stamp)
                self._clerk.do(
                    _save(key, item),
                    partial(self._done, key, stamp),
                    partial(self._failed, key, stamp),
                )

    def finish(self) -> bool:
        """Save everything now and wait; returns whether it all reached some disk."""
        saves = [self._clerk.do(_save(key, item)) for key, (item, _) in self._unsaved.items()]
        errors = (save.exception() for save in saves if not save.cancelled())
        return all(isinstance(error, spool.PutByError | ConflictError | None) for error in errors)

    def _done(self, key: Key, stamp: object, _: None) -> None:
        self._queued.discard(stamp)
        if self._unsaved.get(key, (None, None))[1] is stamp:
            del self._unsaved[key]
        self._recover()
        self.saved.emit()

    def _recover(self) -> None:
        if self._failing and self.clean:
            self._failing = False
            self.trouble.emit("")

    def _failed(self, key: Key, stamp: object, error: BaseException) -> None:
        if isinstance(error, ConflictError):
            self._done(key, stamp, None)
            self.conflicted.emit(key[1], error)
            return
        self._queued.discard(stamp)
        self._failing = True
        safe = isinstance(error, spool.PutByError)
        advice = "Your edits are kept on this computer" if safe else "Keep the window open"
        self.trouble.emit(f"Not saved yet: {explain(error)} {advice}; saving is being retried.")
        self._timer.start(RETRY_MS)


def _save(key: Key, item: Work | Review) -> Callable[[], None]:
    return partial(spool.save, *key[:2], item)
