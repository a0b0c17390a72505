"""The project's overview, in a window of its own."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QTextBrowser, QWidget

from sts_napari.gui.commands import push_button
from sts_napari.gui.dialogs import show_dialog
from sts_napari.gui.office import Office
from sts_napari.gui.parts import column
from sts_napari.project.report import tables
from sts_napari.project.report_page import page, write_report


def show_overview(parent: QWidget, office: Office) -> None:
    if (project := office.project) is None:
        return

    def save() -> None:
        offer = str(Path.home() / "overview.html")
        if file := QFileDialog.getSaveFileName(parent, "Save the overview", offer, "*.html")[0]:
            office.clerk.do(
                partial(write_report, project, Path(file), overwrite=True), office.told.emit
            )

    def show(html: str) -> None:
        content, browser = QWidget(), QTextBrowser()
        browser.setHtml(html)
        button = push_button(
            "Save as HTML…", "One file, which also says where each label comes from", save
        )
        content.setLayout(column(browser, button, stretch=browser))
        show_dialog(parent, "Overview", content, (980, 640))

    office.clerk.do(lambda: page(tables(project, labels=False)), show)
