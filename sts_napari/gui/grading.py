"""Grading and submitting the open case."""

import time
from collections.abc import Callable
from dataclasses import replace

from qtpy.QtCore import QObject, Signal

from sts_napari.errors import UserError
from sts_napari.gui.desk import Desk
from sts_napari.gui.sheet import Sheet
from sts_napari.project import workflow
from sts_napari.project.masks import Work
from sts_napari.project.project import Project
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import ConflictError
from sts_napari.project.terms import Grade, Role, State
from sts_napari.teeth.checks import Finding, findings

# A key that comes this soon after a new draft was meant for the old one.
SEEN_SECONDS = 1.0
ROUTES = {
    Grade.EXCELLENT: "accepted",
    Grade.GOOD: "back for a touch-up",
    Grade.FAIR: "to be outlined again",
    Grade.POOR: "to be outlined again",
}


HANDED_IN = {
    State.ACCEPTED: "accepted",
    State.TO_GRADE: "waiting to be graded",
    State.GIVEN: "your second opinion is given",
}


class _LooksOffError(UserError):
    def __init__(self, found: list[Finding]) -> None:
        self.found = found


class Grading(QObject):
    """What should stop an acceptance stops it once; the same key again goes ahead."""

    finished = Signal()  # time for the next case
    questioned = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self.question = ""
        self.findings: list[Finding] = []
        self._warned: set[tuple[object, type]] = set()
        desk.opened.connect(self._forget)
        desk.canvas.mask_shown.connect(self._forget)
        desk.edited.connect(self._forget)

    def grade_tooth(self, grade: Grade | None = None, feedback: str | None = None) -> None:
        """Grade the selected tooth singly, or change its feedback."""
        sheet, code = self._desk.sheet, self._desk.selected
        if sheet is None or not self._desk.editable or self._office.overview.role is Role.ANNOTATOR:
            return
        if code not in sheet.teeth:
            self._office.say("Select a tooth first, on the scan or in the chart.")
            return
        # Feedback without a grade asks for a change, which is what good means.
        remark = sheet.review.remark_on(code) or Remark(
            code, Grade.GOOD, position=sheet.teeth[code].centre
        )
        remark = replace(
            remark,
            grade=grade or remark.grade,
            feedback=remark.feedback if feedback is None else feedback,
        )
        self._desk.set_review(sheet.review.adding(remark))

    def grade(self, rest: Grade) -> None:
        def record(project: Project, sheet: Sheet, work: Work, overrule: bool) -> str:
            review = sheet.review.following(work.mask)
            grade = workflow.grade(project, sheet.id, work, rest, review, overrule=overrule)
            return f"Case {sheet.id}: {grade}, {ROUTES[grade]}."

        if self._office.overview.role is Role.ANNOTATOR:
            self._office.say("In a team only reviewers grade. Press Submit to hand the case in.")
            return
        remarks = self._desk.sheet.review.remarks if self._desk.sheet else ()
        accepts = all(grade is Grade.EXCELLENT for grade in (rest, *(r.grade for r in remarks)))
        self._revise(rest, record, accepts=accepts, settles=(Work, Review))

    def submit(self) -> None:
        def record(project: Project, sheet: Sheet, work: Work, overrule: bool) -> str:
            state = workflow.submit(project, sheet.id, work, overrule=overrule)
            return f"Case {sheet.id}: {HANDED_IN[state]}."

        touch_up = (
            self._desk.sheet is not None and self._desk.sheet.record.case.state is State.TOUCH_UP
        )
        self._revise("submit", record, accepts=touch_up, settles=(Work,))

    def toggle_aside(self) -> None:
        project, case_id = self._office.project, self._desk.case_id
        row = next((row for row in self._office.overview.rows if row.id == case_id), None)
        if project is None or row is None:
            return

        def done(_: None) -> None:
            self._office.say(
                f"Case {row.id}: {'back in the worklist' if row.set_aside else 'set aside'}."
            )
            self._desk.reload() if row.set_aside else self.finished.emit()

        self._office.clerk.do(lambda: workflow.set_aside(project, row.id, not row.set_aside), done)
        self._office.refresh()

    def _revise(
        self,
        key: object,
        record: Callable[[Project, Sheet, Work, bool], str],
        *,
        accepts: bool,
        settles: tuple[type, ...],
    ) -> None:
        desk, project, sheet = self._desk, self._office.project, self._desk.sheet
        if project is None or sheet is None or (work := sheet.work) is None or not desk.editable:
            return
        if time.monotonic() - sheet.redrafted_at < SEEN_SECONDS:
            self._office.say("The new model has just redrafted this case. Look at it, then grade.")
            return
        check = accepts and (key, _LooksOffError) not in self._warned
        overrule = (key, workflow.StillRejectedError) in self._warned

        def write() -> str:
            if check and (found := findings(work.mask, sheet.scan.geometry.spacing)):
                raise _LooksOffError(found)
            return record(project, sheet, work, overrule)

        def done(words: str) -> None:
            desk.autosave.forget(project, sheet.id, *settles)
            last = not any(row.open and row.id != sheet.id for row in self._office.overview.rows)
            self._office.say(f"{words} No other case is open." if last else words)
            self._office.refresh_soon()  # not before the next case is drawn
            if sheet is desk.sheet:
                self.finished.emit()

        def failed(error: BaseException) -> None:
            if sheet is desk.sheet:
                desk.set_busy(False)
            if isinstance(error, ConflictError):
                desk.give_way(sheet.id, error)
            elif sheet is desk.sheet and isinstance(
                error, _LooksOffError | workflow.StillRejectedError
            ):
                self._warned.add((key, type(error)))
                self._ask(error)
            elif isinstance(error, _LooksOffError | workflow.StillRejectedError):
                self._office.complain(
                    UserError(f"Case {sheet.id} was not accepted: open it and grade it again.")
                )
            else:
                self._office.complain(error)

        desk.autosave.flush()  # whatever happens to the grade, the edits are kept
        desk.stopwatch.flush()
        desk.set_busy(True)
        self._office.clerk.do(write, done, failed, brief=True)

    def _ask(self, error: UserError) -> None:
        words = str(error)
        if isinstance(error, _LooksOffError):
            self.findings, notation = error.found, self._desk.notation
            told = [f"{notation.tooth(found.code)} {found.problem}" for found in error.found[:3]]
            more = f", and {len(error.found) - 3} more" if len(error.found) > 3 else ""
            cure = " (U removes islands)" * any("island" in found.problem for found in error.found)
            words = f"Check first: {'; '.join(told)}{more}{cure}."
            self._desk.select(error.found[0].code)
            self._desk.canvas.view.zoom_to(error.found[0].position)
        self.question = f"{words} The same key again goes ahead anyway."
        self.questioned.emit()

    def _forget(self) -> None:
        self._warned.clear()
        if self.question:
            self.question, self.findings = "", []
            self.questioned.emit()
