"""Check an install that is not the checkout: the manifest, the models, the app and the command."""

import subprocess
import sys
import time
from pathlib import Path

import npe2
from qtpy.QtWidgets import QApplication

import sts_napari
from sts_napari.gui.window import open_window
from sts_napari.learning.cookbook import recipe_files
from sts_napari.project import home
from sts_napari.settings import home as own_folder
from sts_napari.shipped import shipped_weights

PARTS = "", "-numbering", "-clicks"
for path in (
    Path(sts_napari.__file__),
    *(shipped_weights(f"{kind}{part}") for kind in ("pxi", "cbct") for part in PARTS),
    shipped_weights("cbct-finder"),
):
    assert path.is_file() and path.is_relative_to(sys.prefix), path
assert len(recipe_files()) == 17
npe2.PluginManifest.from_distribution("sts-napari").validate_imports()

panel, deadline = open_window(home.demo_folder()), time.monotonic() + 300
while not (panel.desk.sheet and panel.desk.sheet.teeth) or "demo" in panel.office.jobs:
    assert time.monotonic() < deadline, "the demo did not open with a draft"
    QApplication.processEvents()
    time.sleep(0.02)
panel.desk.close()
panel.canvas.viewer.close()

scans, command = home.demo_folder() / "scans/image", Path(sys.prefix, "bin/sts-napari")
subprocess.run(
    [command, "segment", *scans.glob("*-01.*"), "-o", own_folder() / "masks"], check=True
)
assert len(list((own_folder() / "masks").iterdir())) == 2
print("The install works.")
