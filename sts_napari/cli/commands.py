"""What each command calls, and how it prints the result."""

import io
import json
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from sts_napari.progress import Outcome, Progress, counted

if TYPE_CHECKING:
    from sts_napari.scans import Given


def run(options: Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # any file name, on any console
    commands = {
        "segment": _segment,
        "evaluate": _evaluate,
        "import": _import,
        "status": _status,
        "train": _train,
        "models": _models,
        "export": _export,
    }
    try:
        outcome = commands.get(options.command, _keeping)(options)
    finally:
        _show(None)
    for note in outcome.notes:
        print(f"note: {note}", file=sys.stderr)
    for problem in outcome.problems:
        print(problem, file=sys.stderr)
    if outcome.summary:
        print(outcome.summary)
    return 1 if outcome.problems else 0


def _show(progress: Progress | None) -> None:
    """One line that is rewritten in place, and only for a person."""
    if sys.stderr.isatty():
        line = f"{progress.fraction:4.0%}  {progress.text}" if progress else ""
        print(f"\r{line:<72}\r", end="", file=sys.stderr, flush=True)


def _keeping(options: Namespace) -> Outcome:
    from sts_napari.cli import keeping

    outcome: Outcome = getattr(keeping, options.command)(options, _show)
    return outcome


def _given(options: Namespace) -> "Given":
    from sts_napari.scans import Given

    sides = options.spacing
    return Given(sides * 3 if sides and len(sides) == 1 else sides, options.orientation)


def _segment(options: Namespace) -> Outcome:
    from sts_napari.segmenting import segment_files

    return segment_files(
        options.inputs,
        options.output,
        model=options.model,
        binary=options.binary,
        overwrite=options.overwrite,
        given=_given(options),
        report=_show,
    )


def _evaluate(options: Namespace) -> Outcome:
    from sts_napari.scoring.folders import evaluate_folders

    result = evaluate_folders(options.predictions, options.truths)
    if options.json:
        return Outcome(json.dumps(result.as_json(), indent=2), result.problems)
    rows = [(name, vars(scores)) for name, scores in result.cases.items()]
    rows += [("mean", result.mean)] if rows else []
    width = max((len(name) for name, _ in rows), default=4)
    lines = [f"{'case':<{width}}    Dice     IoU     HD95  STS score"]
    lines += [
        f"{name:<{width}}  {row['dice']:.4f}  {row['iou']:.4f}  {row['hd95']:7.2f}"
        f"  {row['sts_score']:9.4f}"
        for name, row in rows
    ]
    return Outcome("\n".join(lines), result.problems)


def _import(options: Namespace) -> Outcome:
    from sts_napari.project.home import project_folder_for
    from sts_napari.project.importing import Import, import_found, import_scans, scans_at
    from sts_napari.project.project import Project, is_project

    how = Import(options.accept, _given(options), erased=options.erased)
    if is_project(folder := project_folder_for(options.project)):
        return import_scans(Project(folder), *options.sources, how=how, report=_show)
    found = scans_at(*options.sources)  # first, so that a mistyped source leaves no empty project
    return import_found(Project(options.project, create=True), found, how, _show)


def _status(options: Namespace) -> Outcome:
    from sts_napari.kinds import Kind
    from sts_napari.project.home import existing_project
    from sts_napari.project.splits import Readiness
    from sts_napari.project.worklist import status

    facts = status(existing_project(options.project))
    if options.json:
        return Outcome(json.dumps(facts, indent=2))
    lines = [f"{facts['project']}: {counted(facts['cases'], 'case')}"]
    for counts in (facts["states"], facts["grades"]):
        lines.append(
            ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())
        )
    for kind, of_kind in facts["kinds"].items():
        ready = Readiness(Kind(kind), of_kind["training"], of_kind["check"], of_kind["new"])
        lines.append(f"{ready.words} Model {of_kind['model']} is in use.")
    return Outcome("\n".join(lines))


def _train(options: Namespace) -> Outcome:
    from sts_napari.jobs.tasks import train_project
    from sts_napari.learning import ranks
    from sts_napari.project.home import existing_project

    with ranks.joined():
        if ranks.rank():
            ranks.follow()
            return Outcome()
        project = existing_project(options.project)
        return train_project(project, options.minutes, options.recipe, _show)


def _models(options: Namespace) -> Outcome:
    from sts_napari.errors import UserError
    from sts_napari.kinds import Kind
    from sts_napari.project.home import existing_project
    from sts_napari.project.payoff import payoffs
    from sts_napari.project.versions import in_words, use_version, versions

    project = existing_project(options.project)
    if options.add:
        from sts_napari.project.bringing import bring_model

        return bring_model(project, options.add)
    if options.use:
        kind, number = options.use
        if kind not in tuple(Kind) or not number.isdecimal():
            raise UserError("--use takes pxi or cbct, and the model's number.")
        use_version(project, Kind(kind), int(number))
    with project.reading() as db:
        paid = {model: f"; {payoff.words}" for model, payoff in payoffs(db).items()}
    listed = (version for kind in Kind for version in versions(project, kind))
    return Outcome("\n".join(f"{v.kind}  {in_words(v)}{paid.get(v.id, '')}" for v in listed))


def _export(options: Namespace) -> Outcome:
    from sts_napari.exchange.choices import Export
    from sts_napari.jobs.tasks import export_project
    from sts_napari.project.home import existing_project

    blank = options.blank * 4 if len(options.blank) == 1 else options.blank
    how = Export(
        options.format,
        options.all,
        options.binary,
        options.names,
        options.images,
        blank,
        options.overwrite,
    )
    return export_project(existing_project(options.project), options.output, how, _show)
