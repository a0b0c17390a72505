"""The worklist: finding cases, and moving from one to the next."""

from collections.abc import Callable

from qtpy.QtCore import QModelIndex, Qt
from qtpy.QtWidgets import QListView, QWidget

from sts_napari.gui.case_list import CaseList, RowPainter
from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.parts import Field, choice, column, row
from sts_napari.kinds import Kind
from sts_napari.project.terms import Grade
from sts_napari.project.worklist import STAGES, Row


def _where(**wanted: object) -> Callable[[Row], bool]:
    return lambda case: all(getattr(case, name) == value for name, value in wanted.items())


FILTERS = {
    "All cases": _where(),
    **{stage: _where(stage=stage) for stage in STAGES},
    **{f"Graded {grade}": _where(grade=grade) for grade in Grade},
    "Panoramics": _where(kind=Kind.PXI),
    "CBCTs": _where(kind=Kind.CBCT),
}


class WorklistBox(QWidget):
    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self._visited: list[int] = []
        self._done: set[int] = set()  # graded in this sitting, so not offered again at once
        self._back = False
        self.cases = CaseList()
        self.search = Field("Search", "Find a case by its name or number")
        self.filter = choice("Show only these cases", list(FILTERS))
        self.view = QListView(
            uniformItemSizes=True, focusPolicy=Qt.FocusPolicy.NoFocus, minimumHeight=70
        )
        self.view.setModel(self.cases)
        self.view.setItemDelegate(RowPainter(self.cases, self._office))
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setAutoScroll(False)
        top = row(
            self.search,
            self.filter,
            actions.button("previous"),
            actions.button("next"),
            stretch=self.search,
        )
        self.setLayout(column(top, self.view, stretch=self.view))

        desk.coming = self._coming
        actions.on("next", lambda: self._step(1))
        actions.on("previous", lambda: self._step(-1))
        self.view.pressed.connect(self._pressed)
        self.search.textChanged.connect(self._show)
        self.filter.currentTextChanged.connect(self._show)
        self._office.entered.connect(self._reset)
        self._office.changed.connect(self._show)
        desk.opened.connect(self._opened)

    def advance(self) -> None:
        """After a grade: on to the most pressing case that has not just been graded."""
        if self._desk.case_id is not None:
            self._done.add(self._desk.case_id)
        self._back = True
        self._desk.open(next(iter(self._pressing()), self._desk.case_id))

    def _pressing(self) -> list[int]:
        others = [
            case.id for case in self.cases.rows if case.open and case.id != self._desk.case_id
        ]
        return [case for case in others if case not in self._done] or others

    def _coming(self) -> list[int]:
        return list(dict.fromkeys([*self._pressing()[:2], *self._neighbour(1)]))

    def _neighbour(self, step: int) -> list[int]:
        ids = [case.id for case in self.cases.rows]
        if self._desk.case_id not in ids:
            return ids[:1]
        return [ids[(ids.index(self._desk.case_id) + step) % len(ids)]]

    def _step(self, step: int) -> None:
        # A case moves in the list when it is graded, so Previous then means the one just graded.
        back = self._visited[-2:-1] if step < 0 and self._back else []
        self._open(next(iter(back or self._neighbour(step)), None))

    def _pressed(self, index: QModelIndex) -> None:
        self._open(self.cases.rows[index.row()].id)

    def _open(self, case_id: int | None) -> None:
        self._back = False
        self.search.clearFocus()
        if case_id is not None and (case_id != self._desk.case_id or self._desk.unopenable):
            self._desk.open(case_id)

    def _reset(self) -> None:
        self._visited.clear()
        self._done.clear()
        self.search.clear()
        self.filter.setCurrentIndex(0)
        self._show()

    def _show(self, *_: object) -> None:
        keep, words = FILTERS[self.filter.currentText()], self.search.text().casefold().split()
        rows = self._office.overview.rows
        if self.filter.currentIndex():
            rows = [case for case in rows if keep(case)]
        for word in words:
            rows = [case for case in rows if word in case.name.casefold() or word == str(case.id)]
        if rows != self.cases.rows:
            scrolled = self.view.verticalScrollBar().value()
            self.cases.show(rows)
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(scrolled)
            self._mark()
        if self._desk.case_id is None and rows:
            self._desk.open(next((case for case in rows if case.edited and case.open), rows[0]).id)

    def _opened(self) -> None:
        if self._desk.case_id is not None:
            self._visited = [*self._visited[-1:], self._desk.case_id]
        self._mark()
        self.view.scrollTo(self.view.currentIndex())

    def _mark(self) -> None:
        at = next(
            (i for i, case in enumerate(self.cases.rows) if case.id == self._desk.case_id), -1
        )
        self.view.setCurrentIndex(self.cases.index(at))
