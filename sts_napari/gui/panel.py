"""The one panel: its parts, put together."""

import threading
from functools import partial
from pathlib import Path

from napari import Viewer
from qtpy.QtCore import QEvent, QObject, QSize, Qt
from qtpy.QtWidgets import QApplication, QMessageBox, QSizePolicy, QTabWidget, QWidget

from sts_napari.gui.canvas import Canvas
from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.glass import Glass, canvas_widget
from sts_napari.gui.grade_box import GradeBox
from sts_napari.gui.grading import Grading
from sts_napari.gui.history_box import HistoryBox
from sts_napari.gui.holds import Holds
from sts_napari.gui.marks import Marks
from sts_napari.gui.notice import Notice
from sts_napari.gui.office import Office
from sts_napari.gui.parts import STYLE, column
from sts_napari.gui.project_bar import ProjectBar
from sts_napari.gui.retrain_box import RetrainBox
from sts_napari.gui.status_box import StatusBox
from sts_napari.gui.tool_box import ToolBox
from sts_napari.gui.tools import Tools
from sts_napari.gui.tooth_box import ToothBox
from sts_napari.gui.volume_views import VolumeViews
from sts_napari.gui.worklist_box import WorklistBox

WIDTH = 450


class Panel(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.ClickFocus)
        # napari hands plugins a guarding proxy, whose layers would not compare as our own.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.office, self.canvas = Office(), Canvas(viewer)
        desk = self.desk = Desk(self.office, self.canvas)
        actions = self.commands = Actions(self)
        self.tools, self.grading = Tools(desk), Grading(desk)
        self.holds = Holds(desk)
        self.marks = Marks(desk, self.tools)
        self.volume = VolumeViews(desk, self.tools, self.marks, actions)
        self._glass: Glass | None = None

        self.bar = ProjectBar(desk, actions)
        self.worklist = WorklistBox(desk, actions)
        self.notice = Notice(desk, self.grading)
        self.teeth = ToothBox(desk, self.grading, actions)
        self.tool_box = ToolBox(desk, self.tools, self.marks, actions)
        self.grades = GradeBox(desk, self.grading, actions)
        self.history, self.retrain = HistoryBox(desk), RetrainBox(desk)
        self.status = StatusBox(desk)

        case = QWidget()
        case.setLayout(column(self.notice, self.teeth, self.tool_box, self.grades))
        self.tabs = _Tabs(focusPolicy=Qt.FocusPolicy.NoFocus)
        for page, name in (
            (case, "Correct and grade"),
            (self.history, "History"),
            (self.retrain, "Retrain"),
        ):
            self.tabs.addTab(page, name)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        # Progress bars come and go above the tabs, so that no button moves under the mouse.
        parts = self.bar, self.worklist, self.status.jobs, self.tabs, self.status
        self.setLayout(column(*parts, stretch=self.worklist))
        self.layout().setContentsMargins(4, 2, 4, 0)
        self.setStyleSheet(STYLE)

        for name in ("feedback", "tooth_feedback", "renumber"):  # their fields are on this page
            actions.on(name, partial(self.tabs.setCurrentIndex, 0))
        self.retrain.due.connect(self._suggest)
        self.grading.finished.connect(self.worklist.advance)
        self.grading.questioned.connect(self._show_question)
        self.canvas.lost.connect(self._put_back, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(partial(_close, desk))
        QApplication.instance().aboutToQuit.connect(desk.close)

    def open(self, path: Path) -> None:
        """Open a project, a folder of scans or one scan."""
        self.office.open(path)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, 640)

    def showEvent(self, event: QEvent) -> None:
        self.commands.claim_keys(self.window())
        self.window().installEventFilter(self)
        self._put_back()
        if self._glass is None and (under := canvas_widget(self.window())):
            self._glass = Glass(under, self.canvas, self.marks)
            self.destroyed.connect(self._glass.deleteLater)
        self._show_views(True)

    def hideEvent(self, event: QEvent) -> None:
        if not event.spontaneous():  # not when the window is only minimised
            self._show_views(False)

    def _show_views(self, shown: bool) -> None:
        self.volume.allow(shown)
        if self._glass is not None:
            self._glass.setVisible(shown)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close and not self._may_close():
            event.ignore()
            return True
        return False

    def _may_close(self) -> bool:
        """Save now, and ask only if closing would cost something."""
        if not self.desk.autosave.finish():
            cost = "Your last edits could not be saved. Close and lose them?"
        elif "train" in self.office.jobs:
            cost = "Retraining is not finished. Close and stop it?"
        else:
            return True
        yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
        return bool(QMessageBox.question(self, "sts-napari", cost, yes | no, no) == yes)

    def _put_back(self) -> None:
        if self.isVisible():  # napari removes every layer as it closes
            self.canvas.put_back()

    def _suggest(self, due: bool) -> None:
        self.tabs.setTabText(self.tabs.indexOf(self.retrain), "Retrain now" if due else "Retrain")

    def _show_question(self) -> None:
        if self.grading.question:
            self.tabs.setCurrentIndex(0)


class _Tabs(QTabWidget):
    """As high as its first page, whichever one is showing, so that the worklist keeps its size."""

    def sizeHint(self) -> QSize:
        page = self.widget(0).sizeHint()
        return QSize(page.width(), page.height() + self.tabBar().sizeHint().height() + 8)

    def hasHeightForWidth(self) -> bool:
        return False

    def minimumSizeHint(self) -> QSize:
        return QSize(self.widget(0).minimumSizeHint().width(), self.sizeHint().height())


def _close(desk: Desk, *_: object) -> None:
    # As Python exits, Qt's objects go in any order, and an error here would abort the process.
    if threading.main_thread().is_alive():
        desk.close()
