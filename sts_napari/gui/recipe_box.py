"""Choosing another recipe than the usual one, for those who ask."""

from pathlib import Path

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QFileDialog, QToolButton, QWidget

from sts_napari.gui.parts import choice, column, row, text_label
from sts_napari.kinds import Kind
from sts_napari.learning.cookbook import find_recipe, recipe_files
from sts_napari.project.unfinished import USUAL, Asked

AS_IN_USE, FROM_FILE = "As the model in use", "A recipe file…"
OTHERS = "It starts afresh, so give it a long time."


class RecipeBox(QWidget):
    """Hidden until `opener` is pressed. While it is hidden, the usual recipe is meant."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(visible=False)
        self._kind: Kind | None = None
        self.opener = QToolButton(
            text="Advanced", checkable=True, focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.opener.setToolTip("Retrain by one of the STS challenge's methods, or your own recipe")
        self.recipes = choice("How the model is built and taught", [])
        self.recipes.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.full = QCheckBox("Full size", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.full.setToolTip("The size that was published. It needs a graphics card and hours.")
        self.about = text_label(wrap=True)
        self.setLayout(column(row(self.recipes, self.full, stretch=self.recipes), self.about))
        self.opener.toggled.connect(self.setVisible)
        self.recipes.currentIndexChanged.connect(self._describe)
        self.recipes.textActivated.connect(self._ask_for_file)
        for by_hand in (self.opener.clicked, self.full.clicked, self.recipes.activated):
            by_hand.connect(self.changed)

    @property
    def asked(self) -> Asked:
        name = self.opener.isChecked() and self.recipes.currentData()
        return Asked(name, self.full.isChecked()) if name else USUAL

    def show_kind(self, kind: Kind | None, unfinished: Asked) -> None:
        """A stopped round's recipe is chosen again, or the next round would throw its work away."""
        if kind is self._kind:
            return
        self._kind = kind
        self.recipes.clear()
        self.recipes.addItem(AS_IN_USE)
        for name in [*recipe_files(kind)][1:] if kind else []:
            self.recipes.addItem(name, name)
        self.recipes.addItem(FROM_FILE)
        if unfinished.recipe:
            self._choose(unfinished.recipe)
            self.full.setChecked(unfinished.full)
            self.opener.setChecked(True)

    def _choose(self, recipe: str) -> None:
        if self.recipes.findData(recipe) < 0:
            self.recipes.insertItem(1, Path(recipe).name, recipe)
        self.recipes.setCurrentIndex(self.recipes.findData(recipe))

    def _describe(self, *_: object) -> None:
        name = self.recipes.currentData()
        about = find_recipe(name).about if name in recipe_files() else ""
        self.about.setText(f"{about[0].upper()}{about[1:]}. {OTHERS}" if about else "")
        self.about.setVisible(bool(about))
        self.full.setEnabled(bool(name))

    def _ask_for_file(self, text: str) -> None:
        if text == FROM_FILE:
            file = QFileDialog.getOpenFileName(self, "Choose a recipe", "", "Recipes (*.toml)")[0]
            self.recipes.setCurrentIndex(0)
            if file:
                self._choose(str(Path(file).resolve()))
