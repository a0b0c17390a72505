"""Every command's arguments and help."""

import argparse
from pathlib import Path

from sts_napari import __version__
from sts_napari.exchange.choices import FORMATS

USAGE = """sts-napari [PATH]
       sts-napari COMMAND ..."""
ABOUT = """Label teeth on panoramic X-rays and CBCT scans. With no command the app opens, on a
project, a folder or a file; with no PATH, on the last project or else the demo."""
COMMANDS = (
    "segment", "evaluate", "import", "status", "train", "recipes", "compare", "models",
    "export", "erase", "team", "report", "check", "backup", "restore",
)  # fmt: skip


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="sts-napari", usage=USAGE, description=ABOUT)
    top.add_argument("--version", action="version", version=f"sts-napari {__version__}")
    commands = top.add_subparsers(
        dest="command", metavar="COMMAND", prog="sts-napari", required=True
    )

    def command(name: str, does: str, *, project: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=does, description=f"{does[0].upper()}{does[1:]}.")
        if project:
            sub.add_argument("project", type=Path, metavar="PROJECT")
        return sub

    def flag(sub: argparse.ArgumentParser, name: str, does: str) -> None:
        sub.add_argument(name, action="store_true", help=does)

    def writes_masks(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("-o", "--output", type=Path, metavar="DIR", required=True)
        flag(sub, "--binary", "tooth against background: 0/255 in PNG, 0/1 in NIfTI")
        flag(sub, "--overwrite", "replace files that are already in DIR")

    def trains(sub: argparse.ArgumentParser, minutes: str) -> None:
        sub.add_argument("--minutes", type=float, default=10.0, help=f"{minutes} (default: 10)")
        flag(sub, "--full", "a recipe's full size, for a GPU, and not its small one")

    def reads_scans(sub: argparse.ArgumentParser) -> None:
        lacking = "for volumes whose files do not say it"
        sub.add_argument(
            "--spacing",
            type=_numbers,
            metavar="MM",
            help=f"the voxel size, {lacking}: one number, or three as in 0.2,0.2,0.4",
        )
        sub.add_argument(
            "--orientation",
            type=str.upper,
            metavar="LPS",
            help=f"where the rows, the columns and the slices run to in the patient, {lacking}; "
            "usual axial slices are LPS from the chin up, and LPI from the top down",
        )

    sub = command("segment", "draft masks for files and folders", project=False)
    sub.add_argument("inputs", type=Path, nargs="+", metavar="INPUT")
    writes_masks(sub)
    reads_scans(sub)
    sub.add_argument(
        "--model",
        type=Path,
        help="a weights file, an nnU-Net's folder, or a project for its model in use",
    )

    sub = command("evaluate", "score a folder of masks against the true ones", project=False)
    sub.add_argument("predictions", type=Path, metavar="PRED")
    sub.add_argument("truths", type=Path, metavar="TRUTH")
    flag(sub, "--json", "print JSON")

    sub = command("import", "add scans and their masks to a project, creating it if needed")
    sub.add_argument("sources", type=Path, nargs="+", metavar="SOURCE")
    flag(sub, "--accept", "take the masks as accepted labels")
    reads_scans(sub)
    flag(sub, "--erased", "also add scans that were erased from the project")

    flag(command("status", "count a project's cases"), "--json", "print JSON")

    sub = command("train", "retrain on a project, and use the new model if it is better")
    sub.add_argument(
        "--recipe",
        help="pxi, cbct, a method that `recipes` lists, or a recipe file (default: every kind "
        "that is ready, as its model in use was trained)",
    )
    trains(sub, "the time budget")

    sub = command("recipes", "list the recipes, or print one to copy", project=False)
    sub.add_argument("recipe", nargs="?", metavar="RECIPE")
    flag(sub, "--fetch", "download its pretrained encoders from huggingface.co")
    flag(sub, "--full", "with --fetch: those of the full size")

    sub = command("compare", "rank recipes on a project, or folders of predictions", project=False)
    sub.add_argument("truth", type=Path, metavar="TRUTH", help="a project, or a folder of masks")
    sub.add_argument(
        "entries",
        nargs="*",
        metavar="ENTRY",
        help="for a project, recipes (default: all); for masks, folders of predictions",
    )
    sub.add_argument("-o", "--output", type=Path, metavar="DIR", required=True)
    flag(sub, "--overwrite", "replace a report that is already in DIR")
    trains(sub, "each recipe's time to learn")
    flag(sub, "--fresh", "start our default from no dental weights, as the others start")
    sub.add_argument(
        "--images", type=Path, metavar="DIR", help="the masks' scans, for the overlays"
    )
    flag(sub, "--names", "use the masks' file names, which may be patients', and not numbers")

    sub = command("models", "list a project's models, add one, or go back to one")
    change = sub.add_mutually_exclusive_group()
    change.add_argument(
        "--add", type=Path, metavar="MODEL", help="use an nnU-Net v2 folder or a weights file"
    )
    change.add_argument("--use", nargs=2, metavar=("KIND", "NUMBER"), help="as in: --use cbct 1")

    sub = command("export", "write a project's labels for other tools, its grades, or its models")
    writes_masks(sub)
    formats = "; ".join(f"{name}: {format.words}" for name, format in FORMATS.items())
    sub.add_argument("--format", choices=FORMATS, default="masks", metavar="FORMAT", help=formats)
    flag(sub, "--all", "also the cases that are not accepted, as they stand")
    flag(sub, "--names", "use the scans' file names, which may be patients', and not case numbers")
    flag(sub, "--images", "masks, slicer: also write the images")
    sub.add_argument(
        "--blank",
        type=_numbers,
        default=(0,),
        metavar="PERCENT",
        help="blank the images' margins, for burned-in text: one number, or top,right,bottom,left",
    )

    sub = command(
        "erase", "erase a patient from a project, and list the models that learned from them"
    )
    sub.add_argument(
        "case", type=int, metavar="CASE", help="the number of any of the patient's cases"
    )
    flag(sub, "--yes", "really erase; without it, only say what would go")

    sub = command("team", "turn a project into a team's, or list and change its members")
    sub.add_argument("--database", metavar="URL", help="an empty one: postgresql://user@host/name")
    sub.add_argument(
        "--folder",
        type=Path,
        metavar="DIR",
        help="with --database: the shared folder to move the project to",
    )
    for role in ("annotator", "reviewer"):
        sub.add_argument(
            f"--{role}",
            action="append",
            default=[],
            metavar="NAME",
            help=f"give NAME the {role}'s role",
        )
    sub.add_argument(
        "--second-opinion",
        type=float,
        metavar="PERCENT",
        help="the share of cases that two dentists outline blind",
    )
    sub.add_argument(
        "--login", metavar="USER", help="ask for USER's password, and keep it on this computer"
    )

    sub = command("report", "write a project's overview as one HTML page")
    sub.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
    flag(sub, "--overwrite", "replace FILE")

    command("check", "verify a project's database against its files")
    sub = command("backup", "copy a project into one zip")
    sub.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
    sub = command("restore", "make a new project from a backup", project=False)
    sub.add_argument("backup", type=Path, metavar="FILE")
    sub.add_argument("project", type=Path, metavar="PROJECT")
    return top
