"""The lines above the chart that say what the open case needs."""

from html import escape

from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QScrollArea, QSizePolicy

from sts_napari.gui.desk import Desk
from sts_napari.gui.grading import Grading
from sts_napari.gui.parts import text_label
from sts_napari.progress import counted
from sts_napari.project.terms import Role, State
from sts_napari.teeth.colours import DOUBT


class Notice(QScrollArea):
    """Of a fixed height, so that the buttons below never move; longer feedback scrolls."""

    def __init__(self, desk: Desk, grading: Grading) -> None:
        super().__init__(widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._desk, self._grading = desk, grading
        self.label = text_label(wrap=True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setWidget(self.label)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for signal in (desk.changed, desk.teeth_changed, desk.office.changed, grading.questioned):
            signal.connect(self._show)
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(200, 3 * self.label.fontMetrics().lineSpacing() + 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _show(self) -> None:
        words = self._grading.question or self._words()
        if words != self.label.text():
            self.label.setText(words)
            self.setToolTip(f"<p>{escape(words)}</p>")
            self.label.setStyleSheet(
                f"background: {DOUBT}; color: black;" if self._grading.question else ""
            )

    def _words(self) -> str:
        desk, sheet = self._desk, self._desk.sheet
        if desk.unopenable:
            return f"Case {desk.case_id} cannot be opened: {desk.unopenable}"
        if sheet is None:
            return (
                "Opening…"
                if desk.case_id
                else "No case is waiting for you."
                if desk.office.overview.role
                else "Open a folder of panoramics or CBCT scans to begin."
            )
        if sheet.previewed:
            return (
                f"This is revision {sheet.previewed}. Restore it, or go back to the present mask."
            )
        case, name = sheet.record.case, f"Case {sheet.id}"
        if sheet.work is None:
            return f"{name}: the model is drafting it…"
        lines = []
        if sheet.record.holder:
            lines.append(f"{sheet.record.holder} has case {case.id} open, so you can only look.")
        elif case.set_aside:
            lines.append(f"{name} is set aside.")
        elif verdict := sheet.verdict:
            task = (
                "Touch it up and press Accept"
                if case.state is State.TOUCH_UP
                else "Outline it again"
            )
            said = [
                verdict.review.feedback,
                *(remark.words(desk.notation) for remark in sheet.to_correct),
            ]
            remarks = "; ".join(filter(None, said))
            lines.append(
                f"{name} was graded {verdict.grade}. {task}{': ' + remarks if remarks else '.'}"
            )
        elif case.state is State.ACCEPTED:
            lines.append(f"{name} is accepted. After a change, grade it again.")
        elif case.second:
            lines.append(f"{name} is a second opinion: outline it on your own, then submit it.")
        elif changes := sheet.record.changes:
            teeth = ", ".join(map(desk.notation.write, changes.teeth[:8])) + "…" * (
                len(changes.teeth) > 8
            )
            told = (
                f"Changed since {changes.since}, in orange: {teeth} (Q shows each)."
                if teeth
                else f"Nothing was changed since {changes.since}."
            )
            lines.append(f"{name} by {case.owner} waits for a grade. {told}")
        elif sheet.undraftable:
            lines.append(f"{name} could not be drafted: {sheet.undraftable}")
        else:
            then = "submit" if desk.office.overview.role is Role.ANNOTATOR else "grade"
            teeth = "1 tooth" if len(sheet.teeth) == 1 else f"{len(sheet.teeth)} teeth"
            doubts = f", {len(sheet.doubtful)} doubted (Q shows each)" if sheet.doubtful else ""
            lines.append(f"{name}: {teeth}{doubts}. Correct what is wrong, then {then}.")
        if missed := sum(remark.code is None for remark in sheet.review.remarks):
            lines.append(f"{counted(missed, 'place')} marked as missed.")
        models = desk.office.overview.versions.get(case.kind, [])
        if case.simulated:
            lines.append("This scan is simulated.")
        elif any(model.simulated and model.id == sheet.work.model_id for model in models):
            lines.append("The model has learned only from simulated scans.")
        return " ".join([*lines, f"Note: {case.note}." if case.note else ""]).strip()
