"""Setting up napari's window around the panel."""

from pathlib import Path

from napari import Viewer
from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtWidgets import QDialog, QDockWidget, QWidget

from sts_napari.gui.office import Office
from sts_napari.gui.panel import WIDTH, Panel
from sts_napari.project import home

PLUGIN, WIDGET = "sts-napari", "Label teeth"


def panel_of(viewer: Viewer) -> Panel:
    """The viewer's panel, which is added if it is not there."""
    dock, panel = viewer.window.add_plugin_dock_widget(PLUGIN, WIDGET)
    dock.show()
    if not isinstance(panel, Panel):
        raise TypeError(f"the manifest's widget is a {type(panel)}")
    return panel


def open_window(path: Path | None) -> Panel:
    """The app. napari's menus, layer lists and status bar speak of things that it does not use."""
    viewer = Viewer(title="sts-napari", show=False, show_welcome_screen=False)
    viewer.canvas.background_color_override = "black"  # white would dazzle beside an X-ray
    panel = panel_of(viewer)
    panel.open(path or next(iter(home.recent()), home.demo_folder()))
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
    window.menuBar().hide()
    window.statusBar().hide()
    _Drops(window, panel.office)
    _PlainClose(window)
    window.setGeometry(window.screen().availableGeometry())
    window.showMaximized()
    return panel


class _PlainClose(QObject):
    """napari asks before a user closes its window, but here everything is saved already."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._close = QTimer(self, singleShot=True, timeout=window.close)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Close or not event.spontaneous():
            return False
        event.ignore()
        self._close.start()
        return True


class _Drops(QObject):
    """What is dropped on the app becomes cases; napari would make layers that nobody can reach."""

    def __init__(self, window: QWidget, office: Office) -> None:
        super().__init__(window)
        self._office = office
        for child in window.centralWidget().findChildren(QWidget):
            child.setAcceptDrops(False)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.DragEnter, QEvent.Type.Drop):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the source delete them
        event.setAccepted(bool(paths))
        if paths and event.type() == QEvent.Type.Drop:
            self._office.take(paths)
        return True
