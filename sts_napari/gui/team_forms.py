"""What a team's dentist is asked once: the database's password, their name and their role."""

from collections.abc import Callable

from qtpy.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from sts_napari import settings
from sts_napari.gui.commands import push_button
from sts_napari.gui.desk import Desk
from sts_napari.gui.dialogs import show_dialog
from sts_napari.gui.parts import choice, text_label
from sts_napari.project.database import server_url
from sts_napari.project.members import set_role
from sts_napari.project.terms import Role

ROLES = {"I outline (annotator)": Role.ANNOTATOR, "I grade others' work (reviewer)": Role.REVIEWER}


class LoginForm(QWidget):
    def __init__(self, database: str, then: Callable[[], None]) -> None:
        super().__init__()
        told = text_label(wrap=True)
        told.setText(
            f"The team's database, {database}, needs a user and a password. "
            "They are kept on this computer."
        )
        told.setMinimumHeight(4 * told.fontMetrics().lineSpacing())
        self.user = QLineEdit(
            server_url(database).username or "", toolTip="Your user on the database"
        )
        self.password = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password, toolTip="That user's password"
        )

        def log_in() -> None:
            settings.remember_login(database, self.user.text(), self.password.text())
            self.window().close()
            then()

        self.go = push_button("Open the project", "Log in", log_in)
        self.password.returnPressed.connect(log_in)
        form = QFormLayout(self)
        form.addRow(told)
        form.addRow("User", self.user)
        form.addRow("Password", self.password)
        form.addRow(self.go)


class MemberForm(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, project = desk, desk.office.project
        self.name = QLineEdit(
            project.author if project else "", toolTip="Your work is signed with it"
        )
        self.role = choice("Which cases you are offered", [*ROLES])
        self.role.setCurrentIndex(int(desk.office.overview.role is Role.REVIEWER))
        self.go = push_button("Start", "Work in this team under this name", self._join)
        form = QFormLayout(self)
        form.addRow("Your name", self.name)
        form.addRow("Your role", self.role)
        form.addRow(self.go)

    def _join(self) -> None:
        office, name, role = (
            self._desk.office,
            self.name.text().strip(),
            ROLES[self.role.currentText()],
        )
        if name and (project := office.project):

            def join() -> None:
                set_role(project, name, role)
                settings.remember_name(name)
                project.author = name

            self._desk.open(None)
            office.clerk.do(join)
            office.refresh()
            self.window().close()


def ask_login(parent: QWidget, database: str, then: Callable[[], None]) -> QDialog:
    return show_dialog(parent, "Log in", LoginForm(database, then), (420, 0))


def ask_member(parent: QWidget, desk: Desk) -> QDialog:
    return show_dialog(parent, "Who are you in this team?", MemberForm(desk), (420, 0))
