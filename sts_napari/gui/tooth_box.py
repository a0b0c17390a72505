"""The chart, and all that can be done to one whole tooth."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QMenu, QWidget

from sts_napari.arrays import Mask
from sts_napari.errors import UserError
from sts_napari.gui.chart import Chart
from sts_napari.gui.commands import Actions, menu_button
from sts_napari.gui.desk import Desk
from sts_napari.gui.grading import Grading
from sts_napari.gui.parts import Field, column, row
from sts_napari.project.review import Remark
from sts_napari.project.terms import Grade
from sts_napari.teeth import edits
from sts_napari.teeth.survey import Survey

EDITS = ("renumber", "shift_left", "shift_right", "swap", "islands", "delete")
GRADES = (*(f"tooth_{grade}" for grade in Grade), "tooth_ungraded", "tooth_feedback")


class ToothBox(QWidget):
    def __init__(self, desk: Desk, grading: Grading, actions: Actions) -> None:
        super().__init__()
        self._desk, self._grading = desk, grading
        self.chart = Chart(desk)
        self.number = Field("No.", "The selected tooth's number: type another and press Enter (R)")
        self.number.setFixedWidth(46)
        self.feedback = Field("Feedback on this tooth", actions["tooth_feedback"].toolTip())
        self.menu = QMenu(self)
        self.menu.addActions([actions[name] for name in GRADES])
        self.menu.addSeparator()
        self.menu.addActions([actions[name] for name in EDITS])
        self._more = menu_button("Tooth", "Grade, renumber or delete the selected tooth", self.menu)
        line = row(
            self.number, self._more, self.feedback, actions.button("look"), stretch=self.feedback
        )
        self.setLayout(column(self.chart, line))

        for grade in Grade:
            actions.on(f"tooth_{grade}", partial(grading.grade_tooth, grade))
        actions.on("tooth_ungraded", self._ungrade)
        actions.on("tooth_feedback", partial(self._type_in, self.feedback))
        actions.on("renumber", partial(self._type_in, self.number))
        actions.on("delete", lambda: self._edit(edits.delete))
        actions.on("islands", self._remove_islands)
        actions.on("swap", lambda: self._edit(edits.swap_sides))
        for name, step in (("shift_left", -1), ("shift_right", 1)):
            actions.on(name, partial(self._shift, step))
        actions.on("look", self._next_flag)
        self.number.returnPressed.connect(self._renumber_as_typed)
        self.feedback.textEdited.connect(lambda text: grading.grade_tooth(feedback=text))
        self.chart.dragged.connect(self._renumber)
        self.chart.menu_wanted.connect(self._pop_up)
        desk.teeth_changed.connect(self._show)
        desk.changed.connect(self._show)

    def _show(self) -> None:
        desk, sheet = self._desk, self._desk.sheet
        present = desk.editable and sheet is not None and desk.selected in sheet.teeth
        remark = sheet.review.remark_on(desk.selected) if sheet else None
        if not self.number.hasFocus():
            self.number.show_text(desk.notation.write(desk.selected) if desk.selected else "")
        self.feedback.show_text(remark.feedback if remark else "")
        self._more.setText(f"{remark.grade.capitalize() if remark else 'Tooth'}  ")
        self._more.setEnabled(present)
        # Never disabled: what is typed after R or Shift+F must not arrive as other keys' commands.
        self.number.setReadOnly(not present)
        self.feedback.setReadOnly(not present)

    def _type_in(self, field: Field) -> None:
        field.setFocus()
        if field.isReadOnly():
            self._desk.office.say("No tooth is selected. Press Esc, and select one first.")
        elif field is self.number:
            field.selectAll()

    def _edit(self, make: Callable[[Mask, Survey, int], edits.Edit]) -> None:
        desk = self._desk
        if (code := desk.selected) in desk.teeth:
            desk.edit(lambda mask, teeth: make(mask, teeth, code))
        else:
            desk.office.say("Select a tooth first, on the scan or in the chart.")

    def _remove_islands(self) -> None:
        code = self._desk.selected
        self._desk.edit(
            lambda mask, teeth: edits.without_islands(mask, teeth, code * (code in teeth))
        )

    def _shift(self, step: int) -> None:
        self._edit(partial(edits.shift, step=step))

    def _renumber(self, code: int, new: int) -> None:
        self._desk.select(code)
        self._edit(partial(edits.renumber, new=new))

    def _renumber_as_typed(self) -> None:
        typed = self.number.text()
        self.number.clearFocus()
        if self.number.isReadOnly():
            return
        try:
            self._renumber(self._desk.selected, self._desk.notation.read(typed))
        except UserError as error:
            self._desk.office.complain(error)
        self._show()

    def _ungrade(self) -> None:
        """With no tooth selected, this takes back the last mark of a missed tooth."""
        if sheet := self._desk.sheet:
            marks = [r for r in sheet.review.remarks if r.code == (self._desk.selected or None)]
            if marks:
                self._desk.set_review(sheet.review.without(marks[-1]))

    def _pop_up(self, code: int, place: QPoint) -> None:
        desk, sheet = self._desk, self._desk.sheet
        if sheet is None or not desk.editable:
            return
        if code in sheet.teeth:
            desk.select(code)
            self.menu.popup(place)
            return
        menu, name = QMenu(self), desk.notation.tooth(code)
        menu.aboutToHide.connect(menu.deleteLater)
        if desk.selected in sheet.teeth:
            menu.addAction(
                f"The selected tooth is {name}", partial(self._renumber, desk.selected, code)
            )
        missed = Remark.missed(None, name)
        if missed in sheet.review.remarks:
            menu.addAction(
                f"Take back: {name} is missed",
                lambda: desk.set_review(sheet.review.without(missed)),
            )
        else:
            menu.addAction(
                f"Mark {name} as missed", lambda: desk.set_review(sheet.review.adding(missed))
            )
        menu.popup(place)

    def _next_flag(self) -> None:
        """Warnings, remarks, changed teeth and doubted ones; then the whole scan."""
        desk, sheet = self._desk, self._desk.sheet
        if sheet is None:
            return
        name = desk.notation.tooth
        flags = [
            (f.code, f.position, f"{name(f.code)} {f.problem}") for f in self._grading.findings
        ]
        flags += [(r.code or 0, r.position or (), r.words(desk.notation)) for r in sheet.to_correct]
        flags += [(c, sheet.teeth[c].centre, f"{name(c)} was changed") for c in sheet.changed_teeth]
        flags += [
            (c, sheet.teeth[c].centre, f"the model doubts the {why} of {name(c)}")
            for c, why in sheet.doubtful.items()
        ]
        ahead = [flag for flag in flags if flag[1:] not in sheet.looked_at]
        if not ahead:
            sheet.looked_at.clear()
            desk.select(0)
            desk.canvas.view.fit()
            desk.office.say(
                "That was the last one." if flags else "Nothing is flagged in this case."
            )
            return
        code, position, words = ahead[0]
        sheet.looked_at.add((position, words))
        desk.select(code if code in sheet.teeth else 0)
        if position:
            desk.canvas.view.zoom_to(
                position, sheet.teeth[code].box if code in sheet.teeth else None
            )
        desk.office.say(f"{len(flags) - len(ahead) + 1} of {len(flags)}: {words}.")
