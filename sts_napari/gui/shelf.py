"""The scans that are in memory: the open case's, and the coming ones, which are read ahead."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import psutil

from sts_napari.gui.clerk import Clerk, Failed
from sts_napari.gui.office import Office
from sts_napari.project.opening import read_case_scan
from sts_napari.scans import Scan

MEMORY_SHARE = 1 / 5  # of the computer's; the workers hold a scan or two as well


class Shelf:
    def __init__(self, office: Office) -> None:
        self._office, self._reader = office, Clerk(office.complain)
        self._scans: dict[int, Future[Scan]] = {}

    @property
    def idle(self) -> bool:
        return all(scan.done() for scan in self._scans.values())

    def fetch(self, case_id: int, then: Callable[[Scan], None], failed: Failed) -> None:
        """Before all others. A scan that could not be read is tried again."""
        if (scan := self._scans.get(case_id)) and scan.done():
            if not (scan.cancelled() or scan.exception()):
                then(scan.result())
                return
            del self._scans[case_id]
        self.keep([case_id])
        self._reader.watch(self._scans[case_id], then, failed)

    def read_ahead(self, cases: list[int], like: Scan) -> None:
        """The open case and those after it, as far as scans of its size fit."""
        room = MEMORY_SHARE * psutil.virtual_memory().total
        self.keep(cases[: max(int(room / like.array.nbytes), 1)])

    def keep(self, wanted: list[int]) -> None:
        """Read these scans, in order, and let go of all others."""
        for case_id in set(self._scans) - set(wanted):
            self._scans.pop(case_id).cancel()
        for case_id in wanted:
            if case_id not in self._scans and (project := self._office.project):
                read = partial(read_case_scan, project, case_id)
                self._scans[case_id] = self._reader.do(read, failed=lambda _: None)

    def close(self) -> None:
        self._reader.close(finish=False)
