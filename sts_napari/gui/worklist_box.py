"""The worklist: finding cases, and moving from one to the next."""

from functools import partial
from operator import attrgetter

from qtpy.QtCore import QModelIndex, Qt
from qtpy.QtWidgets import QListView, QWidget

from sts_napari.gui.case_list import CaseList, RowPainter
from sts_napari.gui.commands import Actions
from sts_napari.gui.desk import Desk
from sts_napari.gui.parts import Field, choice, column, row
from sts_napari.kinds import Kind
from sts_napari.project.holding import hold_next
from sts_napari.project.terms import Grade, Role
from sts_napari.project.worklist import STAGES

QUEUES = {Role.ANNOTATOR: "For me to outline", Role.REVIEWER: "For me to review"}
# A row's field, and the value that it must have.
FILTERS: dict[str, tuple[str, object] | None] = {
    "All cases": None,
    **{stage: ("stage", stage) for stage in STAGES},
    **{f"Graded {grade}": ("grade", grade) for grade in Grade},
    "Panoramics": ("kind", Kind.PXI),
    "CBCTs": ("kind", Kind.CBCT),
}


class WorklistBox(QWidget):
    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk, self._office = desk, desk.office
        self._visited: list[int] = []
        self._done: set[int] = set()  # graded in this sitting, so not offered again at once
        self._back = self._taking = False
        self._role: Role | None = None
        self.cases = CaseList()
        self.search = Field("Search", "Find a case by its name or number; Enter opens the first")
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
        self.search.returnPressed.connect(self._open_found)
        self.filter.currentTextChanged.connect(self._show)
        self._office.entered.connect(self._reset)
        self._office.changed.connect(self._show)
        desk.opened.connect(self._opened)

    def advance(self) -> None:
        """After a grade: on to the most pressing case that has not just been graded."""
        if self._desk.case_id is not None:
            self._done.add(self._desk.case_id)
        self._back = True
        if self._role:
            self._take_next()
        else:
            self._desk.open(next(iter(self._pressing()), self._desk.case_id))

    def _take_next(self) -> None:
        """In a team the server decides, since others are choosing from the same list."""

        def taken(case_id: int | None) -> None:
            self._taking = False
            if project is self._office.project and (case_id or self._desk.case_id):
                self._desk.open(case_id)

        def failed(error: BaseException) -> None:
            taken(None)
            self._office.complain(error)

        if (project := self._office.project) and not self._taking:
            self._taking, shown = True, {case.id for case in self.cases.rows}
            queue = [
                case.id for case in self._office.overview.queue if case.id != self._desk.case_id
            ]
            take = partial(hold_next, project, sorted(queue, key=lambda case: case not in shown))
            self._office.clerk.do(take, taken, failed)

    def _show_role(self) -> None:
        """A team's dentist gets one more filter, which comes first."""
        before, self._role = self._role, self._office.overview.role
        if before is not self._role:
            self.filter.blockSignals(True)
            if before:
                self.filter.removeItem(0)
            if self._role:
                self.filter.insertItem(0, QUEUES[self._role])
            self.filter.setCurrentIndex(0)
            self.filter.blockSignals(False)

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

    def _open_found(self) -> None:
        if self.search.text() and self.cases.rows:
            self._open(self.cases.rows[0].id)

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
        self._show_role()
        chosen, words = self.filter.currentText(), self.search.text().casefold().split()
        rows = self._office.overview.rows if chosen in FILTERS else self._office.overview.queue
        if wanted := FILTERS.get(chosen):
            value_of = attrgetter(wanted[0])
            rows = [case for case in rows if value_of(case) == wanted[1]]
        for word in words:
            rows = [case for case in rows if word in case.name.casefold() or word == str(case.id)]
        if rows != self.cases.rows:
            scrolled = self.view.verticalScrollBar().value()
            self.cases.show(rows)
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(scrolled)
            self._mark()
        if self._desk.case_id is None and self._role:
            if self._office.overview.queue and self._office.overview.is_member:
                self._take_next()
        elif self._desk.case_id is None and rows:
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
