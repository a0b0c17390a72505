"""One round of retraining: learn from the project, check the result, and promote it if better."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sts_napari.drafters import NNUNET, Drafter, OwnModel, load_drafter
from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.model import Model, load_model, new_model, save_model
from sts_napari.learning.recipe import Recipe, Schedule
from sts_napari.learning.strategies import segmentation_trainer, strategy_named
from sts_napari.learning.weights import read_recipe_of
from sts_napari.progress import Outcome, Progress, Report, silent
from sts_napari.project.project import Project
from sts_napari.project.promotion import Verdict
from sts_napari.project.schema import Case, ModelCase, ModelVersion
from sts_napari.project.splits import LEAST_CHECK_CASES
from sts_napari.project.teaching import SampleReader, choose_cases, with_labels
from sts_napari.project.terms import Split
from sts_napari.project.versions import add_version, model_in_use, versions
from sts_napari.scoring.overlap import Overlap

# Shares of the time budget: the most for reading unlabelled scans, and the least for learning.
POOL_SHARE, LEARNING_SHARE = 0.15, 0.5


def retrain(
    project: Project,
    kind: Kind,
    minutes: float,
    recipe: Recipe | None = None,
    report: Report = silent,
) -> Outcome:
    """Train for about `minutes`, reading and checking included. Stopping it changes nothing."""
    began, budget, outcome = time.monotonic(), minutes * 60, Outcome()

    def tell(text: str, loss: float | None = None) -> None:
        report(Progress(text, min((time.monotonic() - began) / budget, 0.99), loss))

    with _scratch(project) as scratch:
        cases = choose_cases(project, kind)
        current = model_in_use(project, kind)
        incumbent = load_drafter(project.model_file(current.digest))
        forebear, own = _own_model(project, current, incumbent)
        start, schedule = _starting_point(own, recipe)
        before = _check(project, incumbent, cases.check, outcome, tell)
        checking = time.monotonic() - began

        reader = SampleReader(project, start.recipe.grid, scratch, outcome, tell)
        labelled = reader.labelled(cases.training)
        pool, drafted = {}, {}
        if forebear is not current:
            drafted = reader.drafted(cases.unlabelled, current.id, budget * POOL_SHARE)
        elif schedule.unlabelled_batch:
            pool = reader.unlabelled(cases.unlabelled, budget * POOL_SHARE)
        taught = [*labelled.values(), *drafted.values()]
        trainer = segmentation_trainer(
            start, schedule, taught, [*pool.values()], seed=random.getrandbits(32)
        )
        others = f"{len(drafted)} drafted by nnU-Net" if drafted else f"{len(pool)} unlabelled"
        left = budget - (time.monotonic() - began) - checking
        for tick in trainer.run_seconds(max(left, budget * LEARNING_SHARE)):
            tell(
                f"Learning: {len(labelled)} accepted, {others}",
                tick.loss,
            )

        # What is checked is the saved file, which is what will draft.
        weights = scratch / "trained.safetensors"
        save_model(Model(start.recipe, trainer.teacher), weights)
        after = _check(project, load_drafter(weights), list(before), outcome, tell)
        verdict = Verdict(tuple(before[case] for case in after), tuple(after.values()))
        learned = [*labelled, *pool, *drafted]
        version = ModelVersion(
            kind=kind,
            parent_id=current.id,
            simulated=all(c.simulated for c in [*labelled, *drafted])
            and (forebear.simulated or start.network is not own.network),
            parent_dice=sum(verdict.before) / len(after),
            dice=sum(verdict.after) / len(after),
            verdict=verdict.words,
            cases=[_taking_part(case, Split.TRAINING) for case in learned]
            + [_taking_part(case, Split.CHECK) for case in after],
        )
        with project.writing() as db:
            # The user may have put another model in use meanwhile, which this one never met.
            unchanged = db.get_one(ModelVersion, current.id).in_use
            if verdict.better and not unchanged:
                version.verdict = verdict.words.replace(
                    "now in use", "kept, since you chose another model meanwhile"
                )
            add_version(project, db, version, weights, use=verdict.better and unchanged)
    outcome.summary = version.verdict
    return outcome


def _own_model(
    project: Project, current: ModelVersion, incumbent: Drafter
) -> tuple[ModelVersion, Model]:
    """The model in use; or, if that is an nnU-Net, the newest of our own, which it will teach."""
    if isinstance(incumbent, OwnModel):
        return current, incumbent.model
    files = {v: project.model_file(v.digest) for v in reversed(versions(project, current.kind))}
    newest = next(v for v, file in files.items() if NNUNET not in read_recipe_of(file))
    return newest, load_model(files[newest])


def _starting_point(incumbent: Model, recipe: Recipe | None) -> tuple[Model, Schedule]:
    """Go on from the model in use, unless the recipe asks for another network."""
    recipe = recipe or incumbent.recipe
    if recipe.network == incumbent.recipe.network:
        start, schedule = Model(recipe, incumbent.network), recipe.retraining
    else:
        start, schedule = new_model(recipe), recipe.training
    strategy_named(schedule.strategy)  # a typing mistake should not cost the reading of every scan
    return start, schedule


def _check(
    project: Project,
    model: Drafter,
    cases: list[Case],
    outcome: Outcome,
    tell: Callable[[str], None],
) -> dict[Case, float]:
    scores: dict[Case, float] = {}
    for case, scan, label in with_labels(project, cases, outcome):
        tell(f"Checking on case {len(scores) + 1} of {len(cases)}")
        scores[case] = Overlap.of(model.draft(scan).mask, label.mask).dice
    if len(scores) < LEAST_CHECK_CASES:
        raise UserError("\n".join(["Too few check cases can be read.", *outcome.problems]))
    return scores


def _taking_part(case: Case, split: Split) -> ModelCase:
    return ModelCase(case_id=case.id, revision=case.accepted, split=split)


@contextmanager
def _scratch(project: Project) -> Iterator[Path]:
    """A folder for one round at a time. What a killed round left is cleared by the next."""
    lock = project.lock("retraining", "This project is already being retrained.")
    folder = project.internal / "retraining"
    try:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
