"""Erasing the open case's patient, after asking."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QMessageBox, QWidget

from sts_napari.gui.desk import Desk
from sts_napari.progress import Outcome
from sts_napari.project.erasing import Erasure, erase_patient, foresee
from sts_napari.project.masks import Work
from sts_napari.project.review import Review


def offer_to_erase(parent: QWidget, desk: Desk) -> None:
    office, project, case_id = desk.office, desk.office.project, desk.case_id
    if project is None or case_id is None:
        return

    def ask(erasure: Erasure) -> None:
        buttons = QMessageBox.StandardButton
        text = (
            f"Erase {erasure.cases_in_words} from this project, with all masks and grades? This "
            f"cannot be undone. The scans' own files stay where they are.\n\n"
            f"{erasure.models_in_words}"
        )
        box = QMessageBox(
            QMessageBox.Icon.Warning,
            "Erase this patient",
            text,
            buttons.Yes | buttons.Cancel,
            parent,
        )
        box.setDefaultButton(buttons.Cancel)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.button(buttons.Yes).clicked.connect(lambda *_: erase(erasure))
        box.open()

    def erase(erasure: Erasure) -> None:
        def done(outcome: Outcome) -> None:
            for erased in erasure.cases:
                desk.autosave.forget(project, erased, Work, Review)
            office.told.emit(outcome)
            if desk.case_id in erasure.cases:
                desk.open(None)
            office.refresh()

        desk.autosave.flush()
        office.clerk.do(partial(erase_patient, project, case_id), done)

    office.clerk.do(partial(foresee, project, case_id), ask)
