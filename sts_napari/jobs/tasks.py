"""Whole tasks on a project. torch is imported only by those that need it."""

from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.exchange.choices import Export
from sts_napari.kinds import Kind
from sts_napari.learning.cookbook import find_recipe, recipe_files
from sts_napari.progress import Outcome, Progress, Report, silent
from sts_napari.project.project import Project
from sts_napari.project.splits import readiness
from sts_napari.project.unfinished import USUAL, Asked
from sts_napari.project.worklist import all_rows


def train_project(
    project: Project,
    minutes: float,
    recipe: str | None = None,
    report: Report = silent,
    *,
    full: bool = False,
) -> Outcome:
    """Retrain each kind of scan that has enough accepted cases, sharing the time between them.

    `recipe` is `pxi` or `cbct` for that kind alone, as its model in use was trained; or a method's
    name, or the path of a file. `full` takes its full size, and not the small one for a CPU.
    """
    require_minutes(minutes)
    chosen, asked = None, USUAL
    if recipe is None:
        kinds = {row.kind for row in all_rows(project)}
    elif recipe in tuple(Kind):
        kinds = {Kind(recipe)}
    else:
        chosen = find_recipe(recipe, full=full)
        kinds = {chosen.kind}
        asked = Asked(recipe if recipe in recipe_files() else str(Path(recipe).resolve()), full)
    with project.reading() as db:
        states = [readiness(db, kind) for kind in Kind if kind in kinds]
    ready = [state.kind for state in states if not state.missing]
    outcome = Outcome(notes=[state.words for state in states if state.missing])
    if not ready:
        raise UserError("\n".join(outcome.notes) or "The project has no cases yet.")
    report(Progress("Getting ready", 0))
    from sts_napari.project.retraining import retrain

    verdicts = []
    for kind in ready:
        result = retrain(project, kind, minutes / len(ready), chosen, report, asked)
        verdicts.append(
            result.summary if len(ready) == 1 else f"The {kind.words} model. {result.summary}"
        )
        outcome.problems += result.problems
        outcome.notes += result.notes
    outcome.summary = "\n".join(verdicts)
    return outcome


def require_minutes(minutes: float) -> None:
    if not 0 < minutes <= 7 * 24 * 60:
        raise UserError("The time to train must be above 0 minutes and at most a week.")


def export_project(project: Project, folder: Path, how: Export, report: Report = silent) -> Outcome:
    """Export, first drafting whatever the format needs a draft for."""
    from sts_napari.project.exporting import export

    problems = []
    if how.takes_drafts and any(row.untouched for row in all_rows(project)):
        from sts_napari.project.drafting import draft_all

        problems = draft_all(project, report)
    outcome = export(project, folder, how, report)
    outcome.problems = problems + outcome.problems
    return outcome
