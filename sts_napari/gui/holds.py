"""In a team: renewing the hold on the open case, and taking it over when its holder has gone."""

from functools import partial

from qtpy.QtCore import QObject, QTimer

from sts_napari.gui.desk import Desk
from sts_napari.gui.sheet import Sheet
from sts_napari.project.holding import RENEW_SECONDS, hold


class Holds(QObject):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._timer = QTimer(self, interval=1000 * RENEW_SECONDS, timeout=self.renew)
        self._timer.start()
        desk.closed.connect(self._timer.stop)

    def renew(self) -> None:
        project, sheet = self._desk.office.project, self._desk.sheet
        if project is not None and project.is_team and sheet is not None:
            held = partial(hold, project, sheet.id)
            # An absent server is told of by the saves and the worklist.
            self._desk.office.clerk.do(held, partial(self._renewed, sheet), lambda _: None)

    def _renewed(self, sheet: Sheet, holder: str | None) -> None:
        if sheet is self._desk.sheet and holder != sheet.record.holder:
            self._desk.open(sheet.id)
