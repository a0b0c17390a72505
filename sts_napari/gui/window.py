"""Setting up napari's window around the panel."""

from pathlib import Path

from napari import Viewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QDockWidget, QWidget

from sts_napari.gui.panel import WIDTH, Panel

PLUGIN, WIDGET = "sts-napari", "Label teeth"


def panel_of(viewer: Viewer) -> Panel:
    """The viewer's panel, which is added if it is not there."""
    dock, panel = viewer.window.add_plugin_dock_widget(PLUGIN, WIDGET)
    dock.show()
    if not isinstance(panel, Panel):
        raise TypeError(f"the manifest's widget is a {type(panel)}")
    return panel


def open_window(path: Path) -> Panel:
    viewer = Viewer(title="sts-napari", show=False)
    panel = panel_of(viewer)
    panel.open(path)
    window = panel.window()
    viewer.show()
    # napari greets Qt 5 with a note for programmers, which a dentist can do nothing about.
    for note in window.findChildren(QDialog):
        if type(note).__name__ == "NapariQtNotification":
            note.close()
    for dock in window.findChildren(QDockWidget):
        if dock.isAncestorOf(panel):
            dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
            dock.setTitleBarWidget(QWidget())
            window.resizeDocks([dock], [WIDTH], Qt.Orientation.Horizontal)
        else:
            dock.hide()
    window.setGeometry(window.screen().availableGeometry())
    window.showMaximized()
    return panel
