"""One round of retraining: learn from the project, check the result, and promote it if better."""

import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from sts_napari.drafters import NNUNET, Drafter, OwnModel, load_drafter
from sts_napari.kinds import Kind
from sts_napari.learning.failures import in_plain_words
from sts_napari.learning.model import Model, load_model, save_model
from sts_napari.learning.pretrained import unfetched
from sts_napari.learning.recipe import Recipe
from sts_napari.learning.run import Run, starting_point, wants_pool
from sts_napari.learning.trainer import Tick
from sts_napari.learning.weights import read_recipe_of
from sts_napari.progress import Outcome, Progress, Report, silent
from sts_napari.project import promotion
from sts_napari.project.checking import Examiner
from sts_napari.project.comparisons import keep_comparisons
from sts_napari.project.project import Project
from sts_napari.project.promotion import Verdict
from sts_napari.project.schema import ModelCase, ModelVersion, now
from sts_napari.project.teaching import SampleReader, choose_cases
from sts_napari.project.terms import Split
from sts_napari.project.tutoring import Tutor
from sts_napari.project.unfinished import (
    USUAL,
    Asked,
    Unfinished,
    checkpoint_file,
    discard_round,
    unfinished,
)
from sts_napari.project.versions import add_version, model_in_use, versions

# Shares of the time budget: the most for each sort of reading, and the least for learning.
CHECK_SHARE, LABELLED_SHARE, PARTIAL_SHARE, POOL_SHARE, LEARNING_SHARE = 0.08, 0.15, 0.04, 0.1, 0.5
# Each helper's share, and the fewest seconds in which it can learn anything.
HELPERS = {"numbering": (0.03, 2), "clicks": (0.08, 8)}


def retrain(
    project: Project,
    kind: Kind,
    minutes: float,
    recipe: Recipe | None = None,
    report: Report = silent,
    asked: Asked = USUAL,
) -> Outcome:
    """Train for about `minutes`, reading and checking included.

    Stopping it changes no model, and the next round goes on from where it was. `asked` is how
    the user named `recipe`, so that the panel can offer it again.
    """
    with scratch_folder(project) as scratch, in_plain_words():
        return _Round(project, kind, minutes * 60, recipe, scratch, report, asked).run()


class _Round:
    def __init__(
        self,
        project: Project,
        kind: Kind,
        budget: float,
        recipe: Recipe | None,
        scratch: Path,
        report: Report,
        asked: Asked,
    ) -> None:
        self.project, self.kind, self.budget = project, kind, budget
        self.scratch, self.report, self.outcome = scratch, report, Outcome()
        self.began, self.created = time.monotonic(), now()
        self.cases, self.current = choose_cases(project, kind), model_in_use(project, kind)
        self.incumbent = load_drafter(project.model_file(self.current.digest))
        self.forebear, self.own = _own_model(project, self.current, self.incumbent)
        self.start, self.schedule = starting_point(recipe or self.own.recipe, self.own)
        self.outcome.notes += unfetched(self.start.recipe) if self.start.blank else []
        self.state = self._begin_or_go_on()
        self.state.asked = asked
        self.done_before = self.state.progress

    def run(self) -> Outcome:
        examiner = Examiner(self.project, self.outcome, self.tell)
        examiner.examine_old(self.incumbent, self.cases.check, self.budget * CHECK_SHARE)
        helped = {
            n: s * self.budget for n, (s, least) in HELPERS.items() if s * self.budget >= least
        }
        # Checking again takes as long, and each helper has its own reading and checking.
        learned = self._learn(time.monotonic() - self.began + 1.3 * sum(helped.values()))

        # What is checked is the saved file, which is what will draft.
        weights = self.scratch / "trained.safetensors"
        save_model(learned, weights)
        verdict = examiner.examine_new(load_drafter(weights))
        taught = [
            case for case in self.cases.training if (case.id, case.accepted) in self.state.taught
        ]
        tutor, gains = Tutor(self.project, taught, [*examiner.after], self.outcome, self.tell), {}
        model = learned if verdict.better else replace(self.own, simulated=self.forebear.simulated)
        if verdict.better or self.forebear is self.current:
            for name, seconds in helped.items():
                if (result := getattr(tutor, name)(model, seconds)) and result[1].better:
                    model, gains[name] = result
        if gains:
            save_model(model, weights)
        self._record(model if gains else learned, weights, examiner, verdict, gains)
        discard_round(self.project, self.kind)
        return self.outcome

    def tell(self, text: str, loss: float | None = None) -> None:
        share = self.done_before + (time.monotonic() - self.began) / self.budget
        self.report(Progress(text, min(share, 0.99), loss))

    def _begin_or_go_on(self) -> Unfinished:
        setting = f"{self.current.digest} {self.forebear.digest} {self.start.recipe}"
        state = unfinished(self.project, self.kind)
        if state and state.setting == setting and self.cases.allow(state.taught):
            if state.progress:
                self.outcome.notes.append(f"An unfinished round went on from {state.progress:.0%}.")
            return state
        discard_round(self.project, self.kind)
        return Unfinished(setting, random.getrandbits(32), [])

    def _learn(self, seconds_after: float) -> Model:
        cases, budget, grid = self.cases, self.budget, self.start.recipe.grid
        reader = SampleReader(self.project, grid, self.scratch, self.outcome, self.tell)
        labelled = reader.labelled(cases.training, budget * LABELLED_SHARE)
        partial, pool, drafted = reader.partial(cases.partial, budget * PARTIAL_SHARE), {}, {}
        if self.forebear is not self.current:
            drafted = reader.drafted(cases.unlabelled, self.current.id, budget * POOL_SHARE)
        elif wants_pool(self.start.recipe, self.schedule):
            pool = reader.unlabelled(cases.unlabelled, budget * POOL_SHARE)
        taught = {case.id: None for case in [*pool, *drafted]} | dict(self.state.taught)
        taught |= {case.id: cases.revision_of(case) for case in [*labelled, *partial]}
        self.state.taught = [*taught.items()]
        self.state.save(self.project, self.kind)  # before any checkpoint that they have taught

        sorts = {
            "accepted": labelled,
            "in part": partial,
            "drafted by nnU-Net": drafted,
            "unlabelled": pool,
        }
        doing = "Learning: " + ", ".join(f"{len(of)} {sort}" for sort, of in sorts.items() if of)

        def saved(tick: Tick) -> None:
            self.state.progress = tick.progress
            self.state.save(self.project, self.kind)

        left = budget - (time.monotonic() - self.began) - seconds_after
        learned = Run(
            self.start,
            self.schedule,
            [*labelled.values(), *partial.values(), *drafted.values()],
            [*pool.values()],
            self.state.seed,
            max(left, budget * LEARNING_SHARE),
            checkpoint_file(self.project, self.kind),
        ).lead(lambda tick: self.tell(doing, tick.loss), saved)
        simulated = all(case.simulated for case in [*labelled, *partial, *drafted]) and (
            self.forebear.simulated or self.start.blank
        )
        return replace(
            self.own, recipe=self.start.recipe, network=learned.network, simulated=simulated
        )

    def _record(
        self,
        model: Model,
        weights: Path,
        examiner: Examiner,
        verdict: Verdict,
        gains: dict[str, Verdict],
    ) -> None:
        new_outlines = verdict.better or not gains
        parts = [(case, revision, Split.TRAINING) for case, revision in self.state.taught]
        parts += [(case.id, case.accepted, Split.CHECK) for case in examiner.after]
        version = ModelVersion(
            kind=self.kind,
            created=self.created,
            parent_id=self.current.id,
            started_from_id=self.forebear.id,
            simulated=model.simulated,
            met_erased=self.forebear.met_erased,
            parent_dice=fmean(verdict.before),
            dice=fmean(verdict.after if new_outlines else verdict.before),
            cases=[ModelCase(case_id=c, revision=r, split=split) for c, r, split in parts],
        )
        with self.project.writing() as db:
            # The user may have put another model in use meanwhile, which this one never met.
            unchanged = db.get_one(ModelVersion, self.current.id).in_use
            fate = "now in use" if unchanged else "kept, since you chose another model meanwhile"
            version.verdict = self.outcome.summary = promotion.in_words(verdict, gains, fate)
            add_version(
                self.project,
                db,
                version,
                weights,
                use=unchanged and (verdict.better or bool(gains)),
            )
        if new_outlines:
            keep_comparisons(self.project, version.id, examiner.pictures)


def _own_model(
    project: Project, current: ModelVersion, incumbent: Drafter
) -> tuple[ModelVersion, Model]:
    """The model in use; or, if that is an nnU-Net, the newest of our own, which it will teach."""
    if isinstance(incumbent, OwnModel):
        return current, incumbent.model
    files = {v: project.model_file(v.digest) for v in reversed(versions(project, current.kind))}
    newest = next(v for v, file in files.items() if NNUNET not in read_recipe_of(file))
    return newest, load_model(files[newest])


@contextmanager
def scratch_folder(project: Project) -> Iterator[Path]:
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
