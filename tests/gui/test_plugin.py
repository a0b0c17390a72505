import subprocess
import sys

import napari
import nibabel as nib
import npe2
import numpy as np
import pytest
from making import tiny_project

from sts_napari.errors import UserError
from sts_napari.gui.plugin import get_reader, write_labels
from sts_napari.gui.window import panel_of


@pytest.fixture
def viewer(qtbot):
    viewer = napari.Viewer(show=False)
    yield viewer
    viewer.close()


def test_the_manifest_is_found_and_all_it_names_can_be_imported():
    npe2.PluginManifest.from_distribution("sts-napari").validate_imports()


@pytest.mark.parametrize(("key", "dims"), [("panoramic", 2), ("cbct", 3)])
def test_sample_data(viewer, key, dims):
    image, labels = viewer.open_sample("sts-napari", key)
    assert image.ndim == dims and "Simulated" in image.name
    assert labels.data.shape == image.data.shape and (labels.data == 11).any()


def test_a_mask_drawn_on_a_read_scan_is_written_on_its_grid(viewer, tmp_path):
    volume = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)
    affine = np.array([[0, -0.3, 0, 9], [0.4, 0, 0, -2], [0, 0, 0.5, 1], [0, 0, 0, 1]])
    nib.save(nib.Nifti1Image(volume, affine), tmp_path / "scan.nii.gz")
    image, labels = viewer.open(tmp_path / "scan.nii.gz", plugin="sts-napari")
    labels.data[image.data == volume[1, 2, 4]] = 36
    labels.save(str(tmp_path / "mask.nii.gz"), plugin="sts-napari")
    written = nib.load(tmp_path / "mask.nii.gz")
    assert np.argwhere(written.get_fdata() == 36).tolist() == [[1, 2, 4]]
    assert np.allclose(written.affine, affine)


def test_a_volume_of_unknown_orientation_is_not_written(tmp_path):
    with pytest.raises(UserError, match="orientation is unknown"):
        write_labels(str(tmp_path / "mask.nii.gz"), np.zeros((3, 3, 3), np.uint8), {})
    assert get_reader("notes.txt") is None


def test_a_project_dropped_on_napari_opens_in_the_panel(viewer, qtbot, tmp_path):
    viewer.open(tiny_project(tmp_path, 2).folder, plugin="sts-napari")
    panel = panel_of(viewer)
    qtbot.waitUntil(lambda: panel.desk.sheet is not None, timeout=60_000)
    assert len(panel.office.overview.rows) == 2
    panel.desk.close()


def test_a_script_that_ends_with_the_panel_open_exits_cleanly():
    script = """
import atexit, napari
from qtpy import sip
from sts_napari.gui.window import panel_of
panel = panel_of(napari.Viewer())
atexit.register(lambda: [sip.delete(part) for part in (panel.desk, panel)])  # the worst order
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
