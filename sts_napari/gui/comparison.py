"""The old and the new model's drafts of the check cases, side by side."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QDialog, QLabel, QScrollArea, QWidget

from sts_napari.gui.dialogs import show_dialog
from sts_napari.gui.parts import column, row
from sts_napari.scoring.overlays import WIDTH

LEGEND = "Against the accepted label: green is right, orange is too much, and blue is missed."


def show_comparisons(parent: QWidget, number: int, pictures: dict[int, Path]) -> QDialog:
    page = QWidget()
    page.setLayout(column(QLabel(LEGEND)))
    for case_id, file in pictures.items():
        heads = (f"Case {case_id}, {model}" for model in ("the model before", f"model {number}"))
        page.layout().addLayout(
            row(*(QLabel(head, alignment=Qt.AlignmentFlag.AlignCenter) for head in heads))
        )
        page.layout().addWidget(QLabel(pixmap=QPixmap(str(file))))
    area = QScrollArea(widgetResizable=True)
    area.setWidget(page)
    return show_dialog(parent, "Old and new drafts", area, (2 * WIDTH + 50, 640))
