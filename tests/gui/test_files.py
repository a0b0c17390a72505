"""Clinics' files through the window: dropping them, being asked, exporting and erasing."""

import shutil

import numpy as np
from dicom_files import panoramic, save
from making import grain, save_png, tiny_project
from phantoms import PLAIN, STANDARD, save_volume, stored_on
from qtpy.QtWidgets import QMessageBox

from sts_napari.gui.asking import WAYS, Asking


def test_dropped_dicom_and_slices_become_cases_and_a_patient_is_erased(sit_down, tmp_path):
    dentist = sit_down(tiny_project(tmp_path, 1).folder)
    dentist.settle()
    stored, affine, _ = stored_on(PLAIN)
    archive = shutil.make_archive(
        tmp_path / "Wang", "zip", save_volume(tmp_path, "dicom", stored, affine)
    )
    dentist.drop(archive, save(panoramic(grain(5), seed=1), tmp_path / "opg"))
    dentist.until(lambda: len(dentist.office.overview.rows) == 3)
    dentist.open_case(2)
    assert dentist.row(2).name == "Wang" and np.array_equal(dentist.desk.sheet.scan.array, STANDARD)

    planes = (stored.T[::-1] // 16).astype(np.uint8).repeat(4, 1).repeat(4, 2)
    dentist.drop(*(save_png(tmp_path / f"Lee/{n}.png", plane) for n, plane in enumerate(planes)))
    asking = dentist.until(lambda: dentist.panel.findChild(Asking))
    dentist.push(asking.go)
    assert "Fill in everything" in asking.trouble.text()
    for box, size in zip(asking.sizes, (0.1, 0.5), strict=True):
        box.setValue(size)
    for box, way in zip(asking.ways, "LPI", strict=True):
        box.setCurrentText(WAYS[way])
    dentist.push(asking.go)
    dentist.focus()
    dentist.open_case(4)
    scan = dentist.desk.sheet.scan
    assert np.array_equal(scan.array, planes) and scan.geometry.spacing == (0.5, 0.1, 0.1)

    dentist.open_case(3)
    dentist.choose("Erase this patient…")
    box = dentist.until(lambda: dentist.panel.findChild(QMessageBox))
    assert "Erase cases 2, 3, 4 from" in box.text(), "the slices are the zip's image once more"
    dentist.push(box.button(QMessageBox.StandardButton.Yes))
    dentist.until(lambda: sorted(row.id for row in dentist.office.overview.rows) == [1])
    dentist.settle()
    assert dentist.desk.case_id == 1 and "No model has learned" in dentist.says
