"""A project's models: what each has saved the dentists, and choosing, adding and saving one."""

from functools import partial
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from sts_napari.gui.commands import menu_button, push_button
from sts_napari.gui.comparison import show_comparisons
from sts_napari.gui.office import Office
from sts_napari.gui.parts import column, row, text_label
from sts_napari.kinds import Kind
from sts_napari.project.comparisons import comparisons_of
from sts_napari.project.payoff import Payoff
from sts_napari.project.schema import ModelVersion
from sts_napari.project.versions import in_words, save_version

COLUMNS = {
    "Model": "The one in bold drafts now",
    "Dice": "On the check cases of its round, before and after; 1 is perfect",
    "Cases": "Accepted cases that began as its drafts",
    "As drafted": "The share of those that nobody had to touch",
    "Edits": "Strokes, clicks and other corrections for each of those cases",
    "Minutes": "The time that each of those cases was worked on",
}
WEIGHTS = "sts-napari models (*.safetensors)"


class ModelsBox(QWidget):
    def __init__(self, office: Office) -> None:
        super().__init__()
        self._office = office
        self._models: list[ModelVersion] = []
        self._listed: object = None
        self.table = QTreeWidget(
            rootIsDecorated=False, focusPolicy=Qt.FocusPolicy.NoFocus, minimumHeight=70
        )
        self.table.setHeaderLabels([*COLUMNS])
        for index, tip in enumerate(COLUMNS.values()):
            self.table.headerItem().setToolTip(index, tip)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setMinimumSectionSize(20)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setStyleSheet("QHeaderView::section { padding: 1px 4px; }")
        self.about = text_label(wrap=True)
        self.use = push_button("Use", "Draft with the selected model from now on", self._use)
        self.compare = push_button(
            "Old and new…", "See its drafts beside those of the model before it", self._compare
        )
        self.save = push_button("Save…", "Save it as one file, for another project", self._save)
        menu = QMenu(self)
        menu.addAction("A model from another project…").triggered.connect(self._bring_file)
        menu.addAction("An nnU-Net v2 folder, for CBCT…").triggered.connect(self._bring_folder)
        self.bring = menu_button("Add  ", "Draft with a model that was trained elsewhere", menu)
        buttons = row(self.use, self.compare, self.save, self.bring)
        self.setLayout(column(self.table, self.about, buttons, stretch=self.table))
        self.table.itemSelectionChanged.connect(self._show_chosen)

    @property
    def chosen(self) -> ModelVersion | None:
        """The selected model, else the one in use."""
        rows = self.table.selectedItems()
        in_use = next((model for model in self._models if model.in_use), None)
        return self._models[self.table.indexOfTopLevelItem(rows[0])] if rows else in_use

    def show_kind(self, kind: Kind | None) -> None:
        overview = self._office.overview
        models = overview.versions.get(kind, [])[::-1] if kind else []
        listed = [(m.digest, m.in_use, _cells(m, overview.payoffs.get(m.id))) for m in models]
        if listed != self._listed:
            self.table.clear()
            self._models, self._listed = models, listed
            for _, in_use, cells in listed:
                item, font = QTreeWidgetItem(self.table, cells), self.table.font()
                font.setBold(in_use)
                item.setFont(0, font)
            self._show_chosen()

    def _show_chosen(self) -> None:
        model = self.chosen
        self.about.setText(in_words(model) if model else "")
        self.use.setEnabled(bool(model and not model.in_use))
        self.compare.setEnabled(bool(model and model.parent_id))
        for button in (self.save, self.bring):
            button.setEnabled(model is not None)

    def _use(self) -> None:
        if model := self.chosen:
            self._office.use_model(model.kind, model.number)

    def _compare(self) -> None:
        if (model := self.chosen) and (project := self._office.project):
            if pictures := comparisons_of(project, model.id):
                self.dialog = show_comparisons(self, model.number, pictures)
            else:
                self._office.say("This model has no pictures of changed outlines.")

    def _save(self) -> None:
        if (model := self.chosen) and (project := self._office.project):
            offer = Path.home() / f"{model.kind}-model-{model.number}.safetensors"
            if file := QFileDialog.getSaveFileName(self, "Save the model", str(offer), WEIGHTS)[0]:
                save = partial(save_version, project, model, Path(file))
                self._office.clerk.do(save, lambda _: self._office.say(f"Saved {file}."))

    def _bring_file(self, *_: object) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a model", "", WEIGHTS)[0]:
            self._office.start("bring", source=file)

    def _bring_folder(self, *_: object) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose the folder of an nnU-Net"):
            self._office.start("bring", source=folder)


def _cells(model: ModelVersion, paid: Payoff | None) -> list[str]:
    dice = "" if model.dice is None else f"{model.parent_dice:.3f} → {model.dice:.3f}"
    if paid is None:
        return [str(model.number), dice]
    effort = f"{paid.untouched:.0%}", f"{paid.edits:.1f}", f"{paid.minutes:.1f}"
    return [str(model.number), dice, str(paid.accepted), *effort]
