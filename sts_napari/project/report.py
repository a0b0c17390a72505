"""A project's overview, as tables. Cases go by their numbers, never by their files' names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, median

from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from sts_napari.project.members import members
from sts_napari.project.payoff import payoffs
from sts_napari.project.project import Project
from sts_napari.project.schema import Case, ModelVersion, Revision, ToothGrade
from sts_napari.project.tags import tags_of
from sts_napari.project.terms import Action, Grade, Tag
from sts_napari.project.versions import in_words
from sts_napari.project.worklist import STAGES, all_rows
from sts_napari.teeth.codes import FDI

GRADES = [grade.capitalize() for grade in Grade]
NOBODY = "(the model, or imported)"


@dataclass(frozen=True)
class Table:
    """A `Counter` of grades fills four columns, and gets a bar."""

    title: str
    head: list[str]
    rows: list[list[object]]


def tables(project: Project, *, labels: bool = True) -> list[Table]:
    """`labels` adds a line for every label."""
    stages = Counter(row.stage for row in all_rows(project))
    with project.reading() as db:
        cases = db.scalars(
            select(Case).options(selectinload(Case.revisions)).order_by(Case.id)
        ).all()
        models = {
            model.id: model for model in db.scalars(select(ModelVersion).order_by(ModelVersion.id))
        }
        paid = {model: payoff.words for model, payoff in payoffs(db).items()}
        found = [
            Table(
                "Cases by state", ["State", "Cases"], [[s, stages[s]] for s in STAGES if stages[s]]
            ),
            _minutes(cases),
            _by_dentist(db, cases),
            _by_tag(cases),
            Table(
                "Models",
                ["Scans", "Model", "Its drafts"],
                [[m.kind.words, in_words(m), paid.get(m.id, "")] for m in models.values()],
            ),
            _by_tooth(db),
            _agreement(cases),
            *([_labels(cases, models)] if labels else []),
        ]
    return [table for table in found if table.rows]


def _minutes(cases: Iterable[Case]) -> Table:
    times = defaultdict(list)
    for case in cases:
        if case.accepted and (seconds := sum(revision.seconds for revision in case.revisions)):
            times[case.kind.words].append(seconds / 60)
    rows: list[list[object]] = [
        [kind, len(of), f"{median(of):.1f}", f"{fmean(of):.1f}"] for kind, of in times.items()
    ]
    return Table(
        "Minutes for each accepted case, everyone's together",
        ["Scans", "Cases", "Median", "Mean"],
        rows,
    )


def _by_dentist(db: Session, cases: Iterable[Case]) -> Table:
    received: dict[str, Counter[Grade]] = defaultdict(Counter)
    given, seconds, worked = Counter[str](), defaultdict[str, float](float), defaultdict(set)
    for case in cases:
        hand = ""
        for revision in case.revisions:
            hand = revision.hand or hand
            if revision.grade:
                received[hand or NOBODY][revision.grade] += 1
                given[revision.author] += 1
            if revision.action in (Action.SUBMITTED, Action.GRADED):
                seconds[revision.author] += revision.seconds
                worked[revision.author].add(case.id)
    roles = members(db)
    rows: list[list[object]] = [
        [
            name,
            roles.get(name, ""),
            len(worked[name]),
            f"{seconds[name] / 60 / len(worked[name]):.1f}" if worked[name] else "",
            given[name],
            received[name],
        ]
        for name in sorted({*received, *worked, *roles})
    ]
    return Table(
        "Dentists, and the grades that their work got",
        ["Dentist", "Role", "Cases", "Minutes a case", "Grades given", *GRADES],
        rows,
    )


def _by_tag(cases: Iterable[Case]) -> Table:
    grades: dict[str, Counter[Grade]] = {name: Counter() for name in ("adult", *Tag)}
    for case in cases:
        tags: list[str] = [*tags_of(case)]
        for name in tags if Tag.CHILD in tags else ["adult", *tags]:
            grades[name].update(revision.grade for revision in case.revisions if revision.grade)
    return Table(
        "Grades by sort of case",
        ["Tag", *GRADES],
        [[name, of] for name, of in grades.items() if of],
    )


def _by_tooth(db: Session) -> Table:
    grades: dict[str, Counter[Grade]] = defaultdict(Counter)
    columns = ToothGrade.code, ToothGrade.grade
    for code, grade, count in db.execute(select(*columns, func.count()).group_by(*columns)):
        grades[str(code) if code in FDI else "unnumbered" if code else "missed"][grade] += count
    return Table(
        "Grades by tooth",
        ["Tooth (FDI)", *GRADES],
        [[name, grades[name]] for name in sorted(grades)],
    )


def _agreement(cases: Iterable[Case]) -> Table:
    scores = defaultdict(list)
    for case in cases:
        for code, dice in (case.agreement or {}).items():
            scores[code].append(dice)
    if scores:
        scores["all"] = [dice for of in scores.values() for dice in of]
    rows: list[list[object]] = [
        [code, len(of), f"{fmean(of):.3f}", f"{fmean(dice > 2 / 3 for dice in of):.0%}"]
        for code, of in sorted(scores.items())
    ]
    return Table(
        "Second opinions: agreement by tooth",
        ["Tooth (FDI)", "Pairs", "Dice", "Same tooth, same number"],
        rows,
    )


def _labels(cases: Iterable[Case], models: dict[int, ModelVersion]) -> Table:
    rows: list[list[object]] = []
    for case in cases:
        if case.accepted:
            label, past = case.revision(case.accepted), case.revisions[: case.accepted]
            hands = ", ".join(dict.fromkeys(filter(None, (revision.hand for revision in past))))
            graded = next((revision for revision in reversed(past) if revision.grade), None)
            model = (
                f"{case.kind.words} model {models[label.model_id].number}"
                if label.model_id
                else "none"
            )
            rows.append(
                [
                    case.id,
                    label.number,
                    model,
                    hands or NOBODY,
                    _when(label),
                    graded.author if graded else "(imported)",
                    _when(graded),
                ]
            )
    head = [
        "Case",
        "Revision",
        "Draft by",
        "Drawn by",
        "Accepted (UTC)",
        "Graded by",
        "Graded (UTC)",
    ]
    return Table("Where each label comes from", head, rows)


def _when(revision: Revision | None) -> str:
    return f"{revision.created:%Y-%m-%d %H:%M}" if revision else ""
