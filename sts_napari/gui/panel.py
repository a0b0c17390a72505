"""The one panel: its parts, put together."""

from functools import partial
from pathlib import Path

from napari import Viewer
from qtpy.QtCore import QEvent, QObject, QSize, Qt
from qtpy.QtWidgets import QApplication, QMessageBox, QSizePolicy, QTabWidget, QWidget

from sts_napari.gui.canvas import Canvas
from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.grade_box import GradeBox
from sts_napari.gui.grading import Grading
from sts_napari.gui.history_box import HistoryBox
from sts_napari.gui.lettering import Lettering
from sts_napari.gui.notice import Notice
from sts_napari.gui.office import Office
from sts_napari.gui.parts import column
from sts_napari.gui.project_bar import ProjectBar
from sts_napari.gui.retrain_box import RetrainBox
from sts_napari.gui.status_box import StatusBox
from sts_napari.gui.tool_box import ToolBox
from sts_napari.gui.tools import Tools
from sts_napari.gui.tooth_box import ToothBox
from sts_napari.gui.worklist_box import WorklistBox

WIDTH = 450
STYLE = """
QToolButton { background: rgba(128, 128, 128, 60); border: none; border-radius: 3px; padding: 4px; }
QToolButton:hover { background: rgba(128, 128, 128, 110); }
QToolButton:checked { background: #3a86d4; color: white; }
QToolButton:disabled { color: gray; background: rgba(128, 128, 128, 25); }
QLineEdit { padding: 2px; min-height: 16px; }
QComboBox { padding: 2px 8px; }
QTabWidget::pane { border: none; padding-top: 3px; }
"""


class Panel(QWidget):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.ClickFocus)
        # napari hands plugins a guarding proxy, whose layers would not compare as our own.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.office, self.canvas = Office(), Canvas(viewer)
        desk = self.desk = Desk(self.office, self.canvas)
        actions = self.commands = Actions(self)
        self.lettering, self.grading = Lettering(desk, self.canvas), Grading(desk)
        self.tools = Tools(desk, self.lettering)

        self.bar = ProjectBar(desk, actions)
        self.worklist = WorklistBox(desk, actions)
        self.notice = Notice(desk, self.grading)
        self.teeth = ToothBox(desk, self.grading, actions)
        self.tool_box = ToolBox(desk, self.tools, self.lettering, actions)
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
    desk.close()
