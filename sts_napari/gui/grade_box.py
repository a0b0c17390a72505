"""The case's grade and feedback."""

from dataclasses import replace
from functools import partial

from qtpy.QtWidgets import QWidget

from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.grading import Grading
from sts_napari.gui.parts import Field, column, row
from sts_napari.project.terms import GRADE_COLOURS, Grade, Role, State


class GradeBox(QWidget):
    def __init__(self, desk: Desk, grading: Grading, actions: Actions) -> None:
        super().__init__()
        self._desk, self._actions = desk, actions
        self.feedback = Field("Feedback on the case", actions["feedback"].toolTip())
        self.buttons = {grade: actions.button(grade) for grade in Grade}
        for grade, button in self.buttons.items():
            actions[grade].setText(f"{grade.rank + 1}  {grade.capitalize()}")
            actions.on(grade, partial(grading.grade, grade))
            button.setStyleSheet(_style(grade))
        self.hand_in = actions.button("submit")
        self.hand_in.setStyleSheet(_style(Grade.GOOD))
        others = (actions.button(name) for name in ("missed", "submit", "aside"))
        self.setLayout(
            column(
                row(self.feedback, *others, stretch=self.feedback),
                row(*self.buttons.values(), self.hand_in),
            )
        )

        actions.on("submit", grading.submit)
        actions.on("aside", grading.toggle_aside)
        actions.on("feedback", self.feedback.setFocus)
        self.feedback.textEdited.connect(self._typed)
        desk.opened.connect(self.feedback.clearFocus)
        desk.changed.connect(self._show)
        desk.office.changed.connect(self._show)
        self._show()

    def _typed(self, text: str) -> None:
        if sheet := self._desk.sheet:
            self._desk.set_review(replace(sheet.review, feedback=text))

    def _show(self) -> None:
        sheet = self._desk.sheet
        case = sheet.record.case if sheet else None
        annotator = self._desk.office.overview.role is Role.ANNOTATOR
        for button in self.buttons.values():
            button.setVisible(not annotator)
        self.hand_in.setVisible(annotator)
        self.feedback.setReadOnly(sheet is None or annotator)
        self.feedback.show_text(sheet.review.feedback if sheet else "")
        self._actions["submit"].setText(
            "Accept" if case and case.state is State.TOUCH_UP else "Submit"
        )
        self._actions["aside"].setText("Bring back" if case and case.set_aside else "Set aside")


def _style(grade: Grade) -> str:
    return f"QToolButton {{ background: {GRADE_COLOURS[grade]}; color: white; padding: 6px 0; }}"
