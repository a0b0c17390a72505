"""Asking for a volume's voxel size or orientation, when its files leave that out."""

from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QWidget

from sts_napari.errors import UserError
from sts_napari.gui.commands import push_button
from sts_napari.gui.dialogs import show_dialog
from sts_napari.gui.office import Office
from sts_napari.gui.parts import choice, row, text_label
from sts_napari.progress import Question
from sts_napari.scans import Given

WAYS = {
    "": "Choose…",
    "L": "the patient's left",
    "R": "the patient's right",
    "A": "the front of the head",
    "P": "the back of the head",
    "S": "the top of the head",
    "I": "the neck",
}
AXES = "In a slice, right is towards", "In a slice, down is towards", "Later slices lie towards"


class Asking(QWidget):
    """Nothing is filled in, since a wrong guess would swap the quadrants unnoticed."""

    def __init__(self, office: Office, questions: list[Question], sources: list[Path]) -> None:
        super().__init__()
        self._office, self._project, self._sources = office, office.project, sources
        self._first = first = questions[0]
        self._alike = [one.scan for one in questions if one[2:] == first[2:]]
        told, self.trouble = text_label(wrap=True), text_label(wrap=True)
        told.setText(f"{first.scan}: {first.cause}. The device's report or its maker can tell you.")
        told.setMinimumHeight(5 * told.fontMetrics().lineSpacing())
        form = QFormLayout(self)
        form.addRow(told)
        self.sizes = [
            QDoubleSpinBox(
                suffix=" mm",
                decimals=3,
                maximum=5,
                singleStep=0.05,
                specialValueText="?",
                toolTip=tip,
            )
            for tip in (
                "The size of a pixel",
                "From the middle of one slice to the middle of the next",
            )
        ]
        self.ways = [choice("As the files show it", [*WAYS.values()]) for _ in AXES]
        if first.spacing:
            form.addRow("A pixel in a slice", self.sizes[0])
            form.addRow("From slice to slice", self.sizes[1])
        for words, box in zip(AXES, self.ways, strict=True) if first.orientation else ():
            form.addRow(words, box)
        self.all_alike = QCheckBox(
            f"The same for the {len(self._alike) - 1} other scans that lack this"
        )
        if len(self._alike) > 1:
            form.addRow(self.all_alike)
        self.go = push_button("Add the scan", "Read it with these values", self._answer)
        later = push_button("Not now", "Leave it out", lambda: self.window().close())
        form.addRow(self.trouble)
        form.addRow(row(self.go, later))

    def _answer(self) -> None:
        pixel, step = (box.value() for box in self.sizes)
        letters = "".join([*WAYS][box.currentIndex()] or "?" for box in self.ways)
        try:
            given = Given(
                (pixel, pixel, step) if self._first.spacing else None,
                letters if self._first.orientation else None,
            )
        except UserError:
            self.trouble.setText(
                "Fill in everything, with three directions at right angles to each other."
            )
            return
        scans = self._alike if self.all_alike.isChecked() else [self._first.scan]
        if self._office.project is self._project:
            self._office.add(*self._sources, answers={scan: vars(given) for scan in scans})
        self.window().close()


def ask(parent: QWidget, office: Office, questions: list[Question], sources: list[Path]) -> QDialog:
    return show_dialog(
        parent, "What the files do not say", Asking(office, questions, sources), (480, 0)
    )
