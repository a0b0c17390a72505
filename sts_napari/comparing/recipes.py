"""Entries from recipes, each trained on a project for the same time. None is added to it."""

import hashlib
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from sts_napari.comparing.entries import Entry
from sts_napari.comparing.folders import distinct_names
from sts_napari.drafters import OwnModel
from sts_napari.errors import UserError
from sts_napari.learning.cookbook import recipe_file
from sts_napari.learning.model import load_model, new_model, save_model, shipped_model
from sts_napari.learning.pretrained import unfetched
from sts_napari.learning.recipe import Grid, Recipe, read_recipe
from sts_napari.learning.run import Run, starting_point, wants_pool
from sts_napari.progress import Outcome, Progress, Report
from sts_napari.project.project import Project
from sts_napari.project.retraining import scratch_folder
from sts_napari.project.teaching import Cases, SampleReader, choose_cases, with_labels
from sts_napari.teeth.values import Label


@dataclass(frozen=True)
class Contest:
    minutes: float  # of training, for each recipe
    models: Path  # the folder that keeps them, so that a stopped contest goes on
    full: bool = False
    fresh: bool = False  # our defaults too start from no dental weights


def entries_of_recipes(
    project: Project, names: Sequence[str], contest: Contest, outcome: Outcome, report: Report
) -> dict[str, Entry]:
    """They learn from the training cases and the pool, and are scored on the check cases."""
    recipes = _recipes(names, contest.full)
    cases, entries = choose_cases(project, next(iter(recipes.values())).kind), {}
    with scratch_folder(project) as scratch:
        for index, (name, recipe) in enumerate(recipes.items()):

            def tell(text: str, index: int = index, name: str = name) -> None:
                report(Progress(f"{name}: {text}", index / len(recipes)))

            file = contest.models / _file_name(name, recipe, cases, contest)
            try:
                if not file.exists():
                    (own := scratch / str(index)).mkdir()
                    _train(
                        recipe,
                        cases,
                        partial(SampleReader, project, scratch=own, outcome=outcome, tell=tell),
                        contest,
                        file,
                    )
                    shutil.rmtree(own)
                tell("scoring")
                entries[name] = _scored(OwnModel(load_model(file)), project, cases, outcome)
            except UserError as error:
                outcome.problems.append(f"{name}: {error}")
    return entries


def _recipes(names: Sequence[str], full: bool) -> dict[str, Recipe]:
    """All mistakes show before the first minute is spent."""
    files = [recipe_file(name) for name in names]
    titles = distinct_names([Path(name).with_suffix("") for name in names])
    recipes = {title: read_recipe(f, full=full) for title, f in zip(titles, files, strict=True)}
    if len({recipe.kind for recipe in recipes.values()}) > 1:
        raise UserError("Compare either panoramic recipes or CBCT recipes, not both at once.")
    for recipe in recipes.values():
        new_model(recipe)
    return recipes


def _file_name(name: str, recipe: Recipe, cases: Cases, contest: Contest) -> str:
    """A model is used again only for the same recipe, time, labels and pool."""
    taught = sorted(
        (case.scan_digest, case.accepted or 0) for case in cases.training + cases.unlabelled
    )
    setting = repr((recipe, contest.minutes, contest.fresh, unfetched(recipe), taught)).encode()
    return f"{Path(name).name}-{hashlib.sha256(setting).hexdigest()[:8]}.safetensors"


def _train(
    recipe: Recipe,
    cases: Cases,
    reader_on: Callable[[Grid], SampleReader],
    contest: Contest,
    file: Path,
) -> None:
    torch.manual_seed(0)
    shipped = shipped_model(recipe.kind)
    start, schedule = starting_point(recipe, None if contest.fresh else shipped)
    reader = reader_on(start.recipe.grid)
    reader.outcome.notes += unfetched(recipe) if start.blank else []
    labelled = reader.labelled(sorted(cases.training, key=lambda case: case.id), math.inf)
    pool = reader.unlabelled(cases.unlabelled if wants_pool(recipe, schedule) else [], math.inf)
    checkpoint = file.with_suffix(".checkpoint")
    run = Run(
        start, schedule, [*labelled.values()], [*pool.values()], 0, 60 * contest.minutes, checkpoint
    )
    learned = run.lead(lambda tick: reader.tell(f"learning, {tick.progress:.0%}"), lambda _: None)
    save_model(replace(learned, simulated=all(case.simulated for case in labelled)), file)
    checkpoint.unlink()


def _scored(model: OwnModel, project: Project, cases: Cases, outcome: Outcome) -> Entry:
    entry = Entry()
    for case, scan, work in with_labels(project, cases.check, outcome):
        drafted, truth = Label(model.draft(scan).mask, True), Label(work.mask, work.separated)
        entry.add(str(case.id), drafted, truth, scan.geometry.spacing, lambda scan=scan: scan)  # type: ignore[misc]
    return entry
