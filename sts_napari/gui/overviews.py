"""Keeping a CBCT's surface and unrolled picture in step with its mask, off the window's thread."""

from dataclasses import dataclass
from functools import partial

from qtpy.QtCore import QObject, QTimer, Signal

from sts_napari.arrays import Mask
from sts_napari.gui.clerk import Clerk
from sts_napari.gui.desk import Desk
from sts_napari.scans import Scan
from sts_napari.teeth.surface import Surface
from sts_napari.teeth.survey import Survey
from sts_napari.teeth.unrolled import Unrolled

WAIT_MS = 350


@dataclass(frozen=True)
class Made:
    scan: Scan
    teeth: Survey
    surface: Surface
    unrolled: Unrolled
    labels: Mask  # on the unrolled picture


class Overviews(QObject):
    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._clerk = Clerk(desk.office.complain)  # its own, so that no save waits for a picture
        self.made: Made | None = None
        self.busy = False
        # A new case is drawn first: making these holds Python's lock much of the time.
        self._soon = QTimer(self, singleShot=True, interval=WAIT_MS, timeout=self._update)
        desk.teeth_changed.connect(self._update)
        desk.canvas.mask_shown.connect(self._soon.start)
        desk.closed.connect(partial(self._clerk.close, finish=False))

    def _update(self) -> None:
        sheet, made = self._desk.sheet, self.made
        shown = sheet is not None and sheet.teeth and self._desk.canvas.volume
        if made is not None and not (sheet and shown and made.scan is sheet.scan):
            self.made = made = None
            self.changed.emit()
        if (
            sheet
            and sheet.work
            and shown
            and not (self.busy or self._soon.isActive())
            and (made and made.teeth) != sheet.teeth
        ):
            self.busy = True
            make = partial(_make, sheet.scan, sheet.work.mask, sheet.teeth, made)
            self._clerk.do(make, self._take, self._failed)

    def _take(self, made: Made) -> None:
        self.made, self.busy = made, False
        self._update()
        self.changed.emit()

    def _failed(self, error: BaseException) -> None:
        self.busy = False
        self._desk.office.complain(error)


def _make(scan: Scan, mask: Mask, teeth: Survey, before: Made | None) -> Made:
    spacing = scan.geometry.spacing
    fits = before is not None and before.unrolled.suits(teeth)
    unrolled = before.unrolled if before and fits else Unrolled(scan.array, spacing, teeth)
    surface = Surface(mask, spacing, teeth, before.surface if before else None)
    return Made(scan, teeth, surface, unrolled, unrolled.labels(mask))
