"""`sts-napari compare`."""

from collections.abc import Sequence
from pathlib import Path

from sts_napari.comparing.folders import entries_of_folders
from sts_napari.comparing.leaderboard import require_room, write_leaderboard
from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.cookbook import recipe_files
from sts_napari.progress import Outcome, Report, silent
from sts_napari.project.project import Project
from sts_napari.project.splits import readiness


def compare_folders(
    truths: Path,
    predictions: Sequence[Path],
    output: Path,
    *,
    images: Path | None = None,
    names: bool = False,
    overwrite: bool = False,
    report: Report = silent,
) -> Outcome:
    require_room(output, overwrite=overwrite)
    outcome = Outcome()
    entries = entries_of_folders(truths, predictions, images, outcome, report, names=names)
    order = "" if names else " Cases are numbered in the order of their files' names."
    outcome.summary = write_leaderboard(entries, f"Folders of predictions.{order}", output)
    return outcome


def compare_recipes(
    project: Project,
    recipes: Sequence[str],
    minutes: float,
    output: Path,
    *,
    full: bool = False,
    fresh: bool = False,
    overwrite: bool = False,
    report: Report = silent,
) -> Outcome:
    """Each trains for `minutes`. With no `recipes`, all that ship for the project's kind do."""
    require_room(output, overwrite=overwrite)
    recipes, outcome = recipes or [*recipe_files(_ready_kind(project))], Outcome()
    from sts_napari.comparing.recipes import Contest, entries_of_recipes

    contest = Contest(minutes, output / "models", full, fresh)
    if not (entries := entries_of_recipes(project, recipes, contest, outcome, report)):
        return outcome
    about = (
        f"Each recipe learned for {minutes:g} min at its {'full' if full else 'small'} size"
        f"{'' if fresh else '; our default goes on from the shipped model'}. The truth is the "
        "check cases' labels, and a label that began as a draft favours models like that draft's."
    )
    outcome.summary = write_leaderboard(entries, about, output)
    return outcome


def _ready_kind(project: Project) -> Kind:
    with project.reading() as db:
        states = [readiness(db, kind) for kind in Kind]
    ready = [state.kind for state in states if not state.missing]
    if len(ready) > 1:
        raise UserError("This project has both kinds of scan. Name the recipes of one kind.")
    if not ready:
        raise UserError(min(states, key=lambda state: state.missing).words)
    return ready[0]
