"""The head of the panel: which project is open, and the way to others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from napari.settings import get_settings
from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QAction, QFileDialog, QMenu, QWidget

from sts_napari.gui import dialogs
from sts_napari.gui.asking import ask
from sts_napari.gui.commands import Actions, menu_button, push_button
from sts_napari.gui.desk import Desk
from sts_napari.gui.erasing import offer_to_erase
from sts_napari.gui.export_form import export_form
from sts_napari.gui.overview_page import show_overview
from sts_napari.gui.parts import row, text_label
from sts_napari.gui.team_forms import ask_login, ask_member
from sts_napari.progress import Question
from sts_napari.project import home
from sts_napari.project.tags import set_tag, tags_of
from sts_napari.project.terms import Tag
from sts_napari.teeth.notation import Notation


class ProjectBar(QWidget):
    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk, self._office, self._actions = desk, desk.office, actions
        self.title = text_label()
        self.title.setStyleSheet("font-weight: bold;")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        opener = push_button(
            "Open…",
            "Open a folder of scans, or a project",
            partial(self._choose, self._office.open),
        )
        more = menu_button(
            "More  ", "Add scans, export, recent projects, tooth notation, theme", self.menu
        )
        self.setLayout(row(self.title, opener, more, actions.button("help"), stretch=self.title))
        actions.on("help", partial(dialogs.show_help, self))
        self._office.entered.connect(self._show)
        self._office.changed.connect(self._show)
        self._office.asked.connect(self._ask)
        self._office.login_needed.connect(partial(ask_login, self))
        self._greeted: object = None

    def export(self) -> None:
        self._desk.autosave.flush()
        self.form = export_form(self._office)
        dialogs.show_form(self, "Export", self.form)

    def _show(self) -> None:
        rows = [case for case in self._office.overview.rows if not (case.set_aside or case.second)]
        done = f"{sum(not case.open for case in rows)}/{len(rows)} accepted · " if rows else ""
        self.title.setText(done + self._office.title)
        if not self._office.overview.is_member and self._greeted is not self._office.project:
            self._greeted = self._office.project
            ask_member(self, self._desk)

    def _fill_menu(self) -> None:
        office, menu = self._office, self.menu
        menu.clear()

        def add(to: QMenu, label: str, call: Callable[[], object], enabled: bool = True) -> QAction:
            action = to.addAction(label.replace("&", "&&"))
            action.triggered.connect(lambda *_: call())
            action.setEnabled(enabled)
            return action

        opened = office.project is not None
        add(
            menu,
            "Add a folder of scans…",
            partial(self._choose, office.add),
            opened and not office.is_demo,
        )
        add(menu, "Add files…", self._choose_files, opened and not office.is_demo)
        add(menu, "Overview…", partial(show_overview, self, office), opened)
        add(menu, "Export…", self.export, opened)
        add(menu, "Show the project's folder", self._reveal, opened)
        add(
            menu,
            "Erase this patient…",
            partial(offer_to_erase, self, self._desk),
            self._desk.case_id is not None,
        )
        if office.overview.role:
            add(menu, "My name and role…", partial(ask_member, self, self._desk))
        menu.addSeparator()
        if (sheet := self._desk.sheet) and (project := office.project):
            tags = tags_of(sheet.record.case)
            for tag in Tag:
                mark = partial(set_tag, project, sheet.id, tag, tag not in tags)
                action = add(
                    menu,
                    f"This case: {tag}",
                    partial(office.clerk.do, mark, lambda _: self._desk.reload()),
                )
                action.setCheckable(True)
                action.setChecked(tag in tags)
            menu.addSeparator()
        for notation in Notation:
            action = add(menu, f"{notation} notation", partial(self._desk.set_notation, notation))
            action.setCheckable(True)
            action.setChecked(notation is self._desk.notation)
        menu.addAction(self._actions["numbers"])
        other = "dark" if self._desk.canvas.viewer.theme == "light" else "light"
        add(menu, f"{other.capitalize()} theme", partial(self._use_theme, other))
        menu.addSeparator()
        add(menu, "Open the demo", partial(office.open, home.demo_folder()))
        for path in home.recent():
            if path != home.demo_folder():
                add(menu, f"Open {path}", partial(office.open, path))

    def _use_theme(self, theme: str) -> None:
        get_settings().appearance.theme = self._desk.canvas.viewer.theme = theme

    def _choose(self, then: Callable[[Path], None]) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder of scans"):
            then(Path(folder))

    def _choose_files(self) -> None:
        if files := QFileDialog.getOpenFileNames(self, "Choose scans, masks or a zip")[0]:
            self._office.add(*map(Path, files))

    def _ask(self, questions: list[Question], sources: list[Path]) -> None:
        self.asking = ask(self, self._office, questions, sources)

    def _reveal(self) -> None:
        if self._office.project is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._office.project.folder)))
