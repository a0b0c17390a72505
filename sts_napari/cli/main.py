"""The entry point and its exit codes. Everything heavy is imported by the command that needs it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from sts_napari.cli.arguments import COMMANDS, parser
from sts_napari.errors import UserError, explain


def main(arguments: Sequence[str] | None = None) -> int:
    """0 if all went well, 1 if anything could not be done, 2 for wrong arguments."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if not words or (
            len(words) == 1 and words[0] not in COMMANDS and not words[0].startswith("-")
        ):
            return _open_app(Path(words[0]) if words else None)
        options = parser().parse_args(words)
        from sts_napari.cli import commands

        return commands.run(options)
    except (UserError, OSError, MemoryError) as error:
        print(f"sts-napari: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _open_app(path: Path | None) -> int:
    if path is not None and not path.exists():
        raise UserError(
            f"{path} does not exist, and is not one of the commands ({', '.join(COMMANDS)})."
        )
    from sts_napari.gui.app import run_app

    run_app(path)
    return 0
