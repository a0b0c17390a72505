"""What each command calls, and how it prints the result."""

import io
import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.progress import Outcome, Progress, counted
from sts_napari.starting import lasting_objects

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
        "recipes": _recipes,
        "compare": _compare,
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
    with lasting_objects():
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
    rows = [(name, result.figures(name)) for name in result.cases]
    rows += [("mean", result.mean)] if rows else []
    columns = {"dice": "Dice", "iou": "IoU", "hd95": "HD95", "sts_score": "STS score"}
    if result.numbered:
        columns |= {"tooth_dice": "Tooth Dice", "tooth_iou": "Tooth IoU"}
        columns |= {"tooth_surface_dice": "Surface Dice", "identification": "Identification"}
    cells = [["case", *columns.values()]] + [
        [
            name,
            *(f"{row[key]:.{2 if key == 'hd95' else 4}f}" if key in row else "" for key in columns),
        ]
        for name, row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )
    return Outcome("\n".join(lines), result.problems)


def _import(options: Namespace) -> Outcome:
    from sts_napari.project.home import project_folder_for
    from sts_napari.project.importing import Import, import_found, import_scans
    from sts_napari.project.project import Project, is_project
    from sts_napari.scans.finding import scans_at

    how = Import(options.accept, _given(options), erased=options.erased)
    if is_project(folder := project_folder_for(options.project)):
        return import_scans(Project(folder), *options.sources, how=how, report=_show)
    found = scans_at(*options.sources)  # first, so that a mistyped source leaves no empty project
    return import_found(Project(options.project, create=True), found, how, _show)


def _status(options: Namespace) -> Outcome:
    with lasting_objects():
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
        return train_project(project, options.minutes, options.recipe, _show, full=options.full)


def _recipes(options: Namespace) -> Outcome:
    from sts_napari.learning.cookbook import find_recipe, recipe_file, recipe_files
    from sts_napari.learning.pretrained import fetch_all

    names = [options.recipe] if options.recipe else [*recipe_files()]
    if options.fetch:
        return fetch_all([find_recipe(name, full=options.full) for name in names])
    if options.recipe:
        return Outcome(recipe_file(options.recipe).read_text("utf-8-sig").rstrip())
    return Outcome("\n".join(f"{name:<11} {find_recipe(name).about}" for name in names))


def _compare(options: Namespace) -> Outcome:
    from sts_napari.comparing.compare import compare_folders, compare_recipes
    from sts_napari.jobs.tasks import require_minutes
    from sts_napari.project.home import existing_project
    from sts_napari.project.project import is_project

    common = {"output": options.output, "overwrite": options.overwrite, "report": _show}
    if is_project(options.truth):
        require_minutes(options.minutes)
        project, sizes = (
            existing_project(options.truth),
            {"full": options.full, "fresh": options.fresh},
        )
        return compare_recipes(project, options.entries, options.minutes, **sizes, **common)
    if not options.entries:
        raise UserError(f"{options.truth} is no project, so name the folders of predictions too.")
    folders = [*map(Path, options.entries)]
    return compare_folders(
        options.truth, folders, images=options.images, names=options.names, **common
    )


def _models(options: Namespace) -> Outcome:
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
