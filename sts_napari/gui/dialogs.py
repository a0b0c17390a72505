"""The few things that do not fit in the panel. None of them blocks the window."""

from html import escape

from magicgui.widgets import Container
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

from sts_napari.gui.commands import COMMANDS, keys_in_words

HELP = """
<h3>How it goes</h3>
<p>Open a folder. The model drafts every case and offers the least certain first. Correct the
draft, then grade it. Every edit is saved by itself. After five accepted cases, Retrain teaches the
model your way of outlining.</p>
<h3>What counts as a tooth</h3>
<p>Crown and roots with the pulp, and the fillings and crowns on them. Retained roots and unerupted
teeth count. Implants, pontics and brackets do not.</p>
<h3>Grades</h3>
<p><b>Excellent</b> accepts the mask as a training label. <b>Good</b> sends it back for a touch-up,
and handing that in accepts it. <b>Fair</b> and <b>poor</b> have it outlined again. Teeth can be
graded singly; the case gets its worst tooth's grade.</p>
<h3>Mouse and keys</h3>
<p>The wheel zooms. Hold Space and drag to move the scan. In a CBCT the wheel goes through the
slices and zooms with Ctrl, and the right button moves the crosshair.</p>
<table cellspacing="3">{keys}</table>
<p>This is a labelling tool, not a diagnostic device.</p>
"""


def show_help(parent: QWidget) -> QDialog:
    keys = "".join(
        f"<tr><td><b>{escape(keys_in_words(command))}</b></td><td>{escape(command.does)}</td></tr>"
        for command in COMMANDS.values()
        if command.keys
    )
    page = QTextBrowser()
    page.setHtml(HELP.format(keys=keys))
    return show_dialog(parent, "Labelling teeth", page, (560, 600))


def show_text(parent: QWidget, title: str, text: str) -> QDialog:
    page = QTextBrowser()
    page.setPlainText(text)
    return show_dialog(parent, title, page, (640, 360))


def show_form(parent: QWidget, title: str, form: Container) -> QDialog:  # type: ignore[type-arg]
    return show_dialog(parent, title, form.native, (480, 0))


def show_dialog(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> QDialog:
    dialog = QDialog(parent, windowTitle=title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    QVBoxLayout(dialog).addWidget(content)
    dialog.resize(*size)
    dialog.show()
    return dialog
