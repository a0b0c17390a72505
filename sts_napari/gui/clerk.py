"""Running file and database work off the window's thread."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Qt, Signal

from sts_napari.errors import UserError

BRIEF_SECONDS = 0.03
T = TypeVar("T")
Failed = Callable[[BaseException], None]


class Clerk(QObject):
    """One thread, so work is done in the order it was asked for: a read sees every earlier save."""

    _finished = Signal(object, object, object)

    def __init__(self, failed: Failed) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1)
        self._failed = failed
        self._open = True
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def do(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        *,
        brief: bool = False,
    ) -> Future[T]:
        """Queue `work`. `then` gets its result, or `failed` its error, on the window's thread.

        `brief` work is given a moment, since drawing the window meanwhile would take longer.
        """
        if not self._open:  # a timer or a second close event can still arrive
            late: Future[T] = Future()
            late.cancel()
            return late
        future, told = self._thread.submit(work), Event()
        self.watch(future, then, failed)
        if brief:
            future.add_done_callback(lambda _: told.set())
            told.wait(BRIEF_SECONDS)
        return future

    def watch(
        self, future: Future[T], then: Callable[[T], object] | None, failed: Failed | None
    ) -> None:
        # Naming `future` here would make a cycle, and keep each scan until the collector came.
        future.add_done_callback(
            lambda done: self._open and self._finished.emit(done, then, failed)
        )

    def close(self, *, finish: bool) -> None:
        """Deliver nothing more. With `finish`, first wait for all that is queued."""
        self._open = False
        self._thread.shutdown(wait=finish, cancel_futures=not finish)

    def _deliver(
        self, future: Future[Any], then: Callable[[Any], object] | None, failed: Failed | None
    ) -> None:
        if not self._open or future.cancelled():
            return
        if (error := future.exception()) is not None:
            if not isinstance(error, UserError | OSError):
                logging.getLogger(__name__).error("background work failed", exc_info=error)
            (failed or self._failed)(error)
        elif then is not None:
            then(future.result())
