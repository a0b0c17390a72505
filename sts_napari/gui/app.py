"""The app: napari with the panel, and without the layer lists that a dentist has no use for."""

import os
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from sts_napari.errors import UserError
from sts_napari.starting import lasting_objects

if TYPE_CHECKING:
    from sts_napari.gui.panel import Panel

DISPLAYS = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}


def run_app(path: Path | None) -> None:
    panel = start_app(path)
    import napari

    try:
        napari.run()
    finally:
        panel.desk.close()


def start_app(path: Path | None) -> "Panel":
    if sys.platform == "linux" and DISPLAYS.isdisjoint(os.environ):
        raise UserError(
            "There is no display to open the window on. See sts-napari --help for the commands."
        )
    warnings.filterwarnings("ignore", "System theme detection")  # napari on Qt 5, at every start
    # How long the window waits for a thread that is reading or saving.
    sys.setswitchinterval(0.0005)
    try:
        with lasting_objects():
            from sts_napari.gui.window import open_window

            return open_window(path)
    except ImportError as error:
        raise UserError(
            f"Qt cannot be loaded ({error}). Install sts-napari with the extra pyqt5 or pyqt6."
        ) from error
