"""Seeing and restoring a case's earlier revisions."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QWidget

from sts_napari.arrays import Mask, bounding_box
from sts_napari.gui.commands import push_button
from sts_napari.gui.desk import Desk
from sts_napari.gui.parts import column, row
from sts_napari.gui.sheet import Sheet
from sts_napari.project.masks import Past, Work
from sts_napari.project.opening import read_revision
from sts_napari.teeth.edits import Edit


class HistoryBox(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._previewed: Work | None = None
        self.list = QListWidget(
            toolTip="Click a revision to see it", wordWrap=True, focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.restore = push_button(
            "Restore", "Make this revision the present mask; Undo takes that back", self._restore
        )
        self.back = push_button("Back to the present", "Show the present mask again", self.leave)
        self.redraft = push_button(
            "Use the model's draft",
            "Start again from the newest draft; Undo takes that back",
            self._use_draft,
        )
        self.setLayout(
            column(self.list, row(self.restore, self.back, self.redraft), stretch=self.list)
        )
        self.list.itemClicked.connect(self._preview)
        desk.changed.connect(self._show)
        self._show()

    def leave(self) -> None:
        sheet = self._desk.sheet
        if sheet and sheet.previewed:
            sheet.previewed = self._previewed = None
            self._desk.canvas.preview(None)
            self._desk.changed.emit()

    def hideEvent(self, event: object) -> None:
        self.leave()

    def _show(self) -> None:
        sheet = self._desk.sheet
        self.list.clear()
        for past in reversed(sheet.record.history) if sheet else ():
            item = QListWidgetItem(self._words(past), self.list)
            item.setData(Qt.ItemDataRole.UserRole, past.number)
            item.setSelected(sheet is not None and past.number == sheet.previewed)
        if not self.list.count():
            QListWidgetItem(
                "Each grade and each submission adds a revision here.", self.list
            ).setFlags(Qt.ItemFlag.NoItemFlags)
        for button in (self.restore, self.back):
            button.setEnabled(bool(sheet and sheet.previewed))
        self.redraft.setEnabled(bool(sheet and sheet.work and sheet.record.draft))

    def _words(self, past: Past) -> str:
        what = f"{past.action} {past.grade or ''}".strip() + (
            " (the accepted label)" if past.accepted else ""
        )
        said = [
            past.review.feedback,
            *(remark.words(self._desk.notation) for remark in past.review.remarks),
        ]
        head = f"{past.number}. {past.created.astimezone():%d %b %Y %H:%M} {past.author}: {what}"
        models = (m for versions in self._desk.office.overview.versions.values() for m in versions)
        origin = [
            f"from model {model.number}'s draft" for model in models if model.id == past.model_id
        ]
        origin += [f"drawn by {past.drawn_by}"] if past.drawn_by not in ("", past.author) else []
        return "\n".join(filter(None, [", ".join([head, *origin]), *said]))

    def _preview(self, item: QListWidgetItem) -> None:
        sheet, project, number = (
            self._desk.sheet,
            self._desk.office.project,
            item.data(Qt.ItemDataRole.UserRole),
        )
        if sheet and sheet.work and project and number:
            read = partial(read_revision, project, sheet.id, number)
            self._desk.office.clerk.do(read, partial(self._show_preview, sheet, number))

    def _show_preview(self, sheet: Sheet, number: int, work: Work) -> None:
        if sheet is self._desk.sheet and self.isVisible():
            sheet.previewed, self._previewed = number, work
            self._desk.canvas.preview(work.mask)
            self._desk.changed.emit()

    def _restore(self) -> None:
        if self._previewed is not None:
            self._take(self._previewed)

    def _use_draft(self) -> None:
        sheet = self._desk.sheet
        if sheet and sheet.record.draft:
            self._take(sheet.record.draft.work)

    def _take(self, work: Work) -> None:
        self.leave()

        def replacing(mask: Mask, _: object) -> Edit:
            box = bounding_box(mask | work.mask)
            return Edit(box, work.mask[box])

        self._desk.edit(replacing)
        self._desk.adopt(work)
