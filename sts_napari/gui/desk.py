"""Opening cases, and keeping the open one, the canvas and the disk in step."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from qtpy.QtCore import QObject, QTimer, Signal

from sts_napari.arrays import Mask
from sts_napari.errors import UserError, explain
from sts_napari.gui.autosave import Autosave
from sts_napari.gui.canvas import Canvas
from sts_napari.gui.drafts import Drafts
from sts_napari.gui.office import Office
from sts_napari.gui.sheet import Sheet
from sts_napari.gui.shelf import Shelf
from sts_napari.gui.stopwatch import Stopwatch
from sts_napari.kinds import Kind
from sts_napari.project.masks import Work
from sts_napari.project.opening import Record, read_record, take_record
from sts_napari.project.project import Project
from sts_napari.project.review import Review
from sts_napari.project.store import Packed
from sts_napari.scans import Scan
from sts_napari.teeth.edits import Edit
from sts_napari.teeth.notation import Notation, chosen_notation, remember_notation
from sts_napari.teeth.survey import Survey, survey

SURVEY_MS, DRAWN_MS = 120, 100


class Desk(QObject):
    opened = Signal()  # another case, or none
    changed = Signal()  # its state, its history or whether it can be edited
    editing = Signal(object)  # the box of its mask that a correction is about to change
    closed = Signal()
    edited = Signal()  # its mask
    teeth_changed = Signal()  # its teeth, their remarks or the selection

    def __init__(self, office: Office, canvas: Canvas) -> None:
        super().__init__()
        self.office, self.canvas = office, canvas
        self.drafts, self.autosave = Drafts(office), Autosave(office.clerk)
        self.stopwatch = Stopwatch(office, canvas)
        self.case_id: int | None = None  # set at once; `sheet` follows when the case is read
        self.sheet: Sheet | None = None
        self.unopenable = ""
        self.selected = 0
        self.notation = chosen_notation()
        self.coming: Callable[[], list[int]] = list
        self._busy, self._open = False, True
        self.shelf = Shelf(office)
        self._surveyed = -1  # the canvas's version that `Sheet.teeth` is of
        # A new case is drawn first, and only then are the coming ones read.
        self._drawn = QTimer(self, singleShot=True, interval=DRAWN_MS, timeout=self._look_ahead)
        self._survey_timer = QTimer(
            self, singleShot=True, interval=SURVEY_MS, timeout=self.resurvey
        )

        office.leaving.connect(self._leave)
        office.entered.connect(partial(self.open, None))
        canvas.touched.connect(self._touched)
        self.drafts.drafted.connect(self._drafted)
        self.drafts.failed.connect(self._undraftable)
        self.autosave.saved.connect(office.refresh_soon)
        self.autosave.conflicted.connect(self.give_way)

    @property
    def editable(self) -> bool:
        sheet = self.sheet
        free = sheet and sheet.record.holder is None and not self._busy
        return bool(free and sheet and sheet.work and sheet.previewed is None)

    @property
    def teeth(self) -> Survey:
        """The mask's teeth as they are now. `Sheet.teeth` may be a moment behind."""
        if (sheet := self.sheet) is None or sheet.work is None:
            return {}
        if self._surveyed != self.canvas.version:
            self._take_survey(sheet, self.canvas.version, survey(sheet.work.mask))
        return sheet.teeth

    def open(self, case_id: int | None) -> None:
        self.autosave.flush()
        self.stopwatch.time(None)
        self.case_id, self.sheet, self.unopenable, self.selected = case_id, None, "", 0
        self._busy = False
        project = self.office.project
        if case_id is None or project is None:
            self.canvas.clear()
        else:
            self.drafts.ask([case_id, *self.coming()])
            failed = partial(self._cannot_open, case_id)
            self.shelf.fetch(case_id, partial(self._scan_read, project, case_id), failed)
        self.opened.emit()
        self._tell()

    def reload(self, then: Callable[[], None] = lambda: None) -> None:
        """Read the open case's record again. Only an untouched draft gives way to a newer one."""
        project, sheet = self.office.project, self.sheet

        def take(record: Record) -> None:
            if project and sheet is not None and sheet is self.sheet:
                old = sheet.work
                newer = record.work and record.work.model_id != (old and old.model_id)
                replaced = (old is None or newer) and not self._busy and sheet.untouched
                sheet.record = replace(record, holder=sheet.record.holder)  # see `Holds`
                if replaced and record.work is not None:
                    if old is not None:
                        sheet.redrafted_at = time.monotonic()
                        self.autosave.forget(project, sheet.id, Work)
                    self._show_work(record.work)
                elif cause := self.drafts.failures.get(sheet.id):
                    self._undraftable(sheet.id, cause)
                self._show_doubt()
                then()
                self._tell()

        if project is not None and sheet is not None:
            self.office.clerk.do(partial(read_record, project, sheet.id), take)

    def give_way(self, case_id: int, conflict: BaseException) -> None:
        """Somebody else's change stands, and ours is in the history. Show the case as it is now."""
        self.office.complain(conflict)
        if case_id == self.case_id and (project := self.office.project):
            self.autosave.flush()
            self.autosave.forget(project, case_id, Work, Review)
            self.open(case_id)

    def select(self, code: int, *, zoom: bool = False) -> None:
        """A code that is not in the mask yet is the number of the next tooth to be drawn."""
        self.selected = code
        if zoom and self.sheet and (tooth := self.sheet.teeth.get(code)):
            self.canvas.view.zoom_to(tooth.centre, tooth.box)
        self.teeth_changed.emit()

    def set_review(self, review: Review) -> None:
        mine = self.sheet and not self.sheet.record.holder
        if mine and self.sheet and self.office.project and review != self.sheet.review:
            self.sheet.review = review
            self.autosave.keep(self.office.project, self.sheet.id, review)
            self.teeth_changed.emit()

    def set_notation(self, notation: Notation) -> None:
        self.notation = notation
        self.office.clerk.do(partial(remember_notation, notation))
        self._tell()

    def set_busy(self, busy: bool) -> None:
        """While a grade is being written, the mask must stay as it was graded."""
        self._busy = busy
        self.changed.emit()

    def resurvey(self) -> None:
        sheet, version = self.sheet, self.canvas.version
        self._survey_timer.stop()
        if sheet is not None and sheet.work is not None and version != self._surveyed:
            take = partial(self._take_survey, sheet, version)
            self.office.clerk.do(partial(survey, sheet.work.mask), take)

    def edit(self, make: Callable[[Mask, Survey], Edit]) -> None:
        """Make one correction as one undo step, or say why it cannot be made."""
        if self.editable and self.sheet and self.sheet.work:
            try:
                edit = make(self.sheet.work.mask, self.teeth)
            except UserError as error:
                self.office.complain(error)
                return
            self.editing.emit(edit.box)
            self.canvas.apply(edit)
            self.select(edit.code)
            self.resurvey()

    def close(self) -> None:
        """Finish the saves and end the workers. Closing twice does nothing."""
        if self._open:
            self._open = False
            self.office.close()
            self.shelf.close()
            self.closed.emit()

    def _leave(self) -> None:
        self.autosave.flush()
        self.stopwatch.time(None)
        self.case_id = self.sheet = None
        self._survey_timer.stop()
        self.shelf.keep([])

    def _scan_read(self, project: Project, case_id: int, scan: Scan) -> None:
        if (project, case_id) == (self.office.project, self.case_id):
            show, failed = partial(self._show, project, scan), partial(self._cannot_open, case_id)
            take = partial(take_record, project, case_id)
            self.office.clerk.do(take, show, failed, brief=scan.kind is Kind.PXI)

    def _show(self, project: Project, scan: Scan, record: Record) -> None:
        if (project, record.case.id, None) != (self.office.project, self.case_id, self.sheet):
            return
        work, review = self.autosave.unsaved(project, record.case.id)
        shown = work or record.work
        self.sheet = Sheet(record, scan, shown, review or record.review, record.teeth)
        self.canvas.show_scan(scan, shown.mask if shown else None, record.teeth)
        if shown:
            self.stopwatch.time(record.case.id)
        else:
            self.reload()  # the draft may have been announced while the scan was being read
        self._surveyed = -1 if work else self.canvas.version
        self.resurvey()
        self._show_doubt()
        self._tell()
        self._drawn.start()

    def _look_ahead(self) -> None:
        if sheet := self.sheet:
            self.drafts.ask(cases := [sheet.id, *self.coming()])
            self.shelf.read_ahead(cases, sheet.scan)

    def _take_survey(self, sheet: Sheet, version: int, teeth: Survey) -> None:
        if sheet is not self.sheet or sheet.work is None or version < self._surveyed:
            return
        self._surveyed = version
        if teeth != sheet.teeth:
            gone = self.selected in sheet.teeth and self.selected not in teeth
            sheet.teeth = teeth
            if gone:
                self.select(0)
            self.edited.emit()
            self.set_review(sheet.review.following(sheet.work.mask))
            self.teeth_changed.emit()

    def _show_work(self, work: Work) -> None:
        if (sheet := self.sheet) is not None:
            sheet.work, sheet.teeth = work, sheet.record.teeth
            self.canvas.show_mask(work.mask)
            self.stopwatch.time(sheet.id)
            self.canvas.view.frame_teeth(sheet.teeth)
            self.resurvey()

    def _show_doubt(self) -> None:
        record = self.sheet.record if self.sheet else None
        doubt = record.draft.doubt if record and record.draft else None
        self.canvas.show_doubt_map(record.changes.where if record and record.changes else doubt)

    def _cannot_open(self, case_id: int, error: BaseException) -> None:
        if case_id == self.case_id:
            self.unopenable = explain(error)
            self.canvas.clear()
            self._tell()

    def _drafted(self, case_id: int) -> None:
        if case_id == self.case_id:
            self.reload()

    def _undraftable(self, case_id: int, cause: str) -> None:
        """Without a draft the dentist can still outline by hand."""
        sheet = self.sheet
        if sheet is not None and sheet.id == case_id and sheet.work is None:
            sheet.undraftable = cause
            blank = Packed.of(np.zeros(sheet.scan.array.shape, np.uint8))
            self._show_work(
                Work(blank.unpack(), began_as=blank.digest, based_on=sheet.record.case.version)
            )
            self._tell()

    def adopt(self, work: Work) -> None:
        """Note that the mask on screen now comes from `work`."""
        if self.sheet and self.sheet.work:
            self.sheet.work = replace(
                work, mask=self.sheet.work.mask, based_on=self.sheet.work.based_on
            )
            self._touched()

    def _touched(self) -> None:
        sheet, project = self.sheet, self.office.project
        if sheet and sheet.work and project and not (sheet.previewed or sheet.record.holder):
            self.autosave.keep(project, sheet.id, sheet.work)
            self._survey_timer.start()

    def _tell(self) -> None:
        self.changed.emit()
        self.teeth_changed.emit()
