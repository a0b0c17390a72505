"""An export's folder. Its files appear together at the end, and replace nothing unasked."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from sts_napari.errors import UserError


class Output:
    def __init__(
        self, folder: Path, staging: Path, overwrite: bool, scans: Collection[Path]
    ) -> None:
        self._folder, self._staging, self._overwrite, self._scans = (
            folder,
            staging,
            overwrite,
            scans,
        )

    def path(self, name: str) -> Path:
        """Where to write the file that is to be called `name`."""
        target = self._folder / name
        if target.resolve() in self._scans:
            raise UserError(
                f"The export would replace the scans in {self._folder}. Choose another folder."
            )
        if target.exists() and not self._overwrite:
            raise UserError(f"{target} already exists. Choose another folder, or use --overwrite.")
        (self._staging / name).parent.mkdir(parents=True, exist_ok=True)
        return self._staging / name

    def write(self, name: str, content: bytes) -> None:
        self.path(name).write_bytes(content)


@contextmanager
def output_to(folder: Path, *, overwrite: bool, scans: Collection[Path]) -> Iterator[Output]:
    """`scans` are never replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".export-", dir=folder))
    try:
        yield Output(folder, staging, overwrite, scans)
        for file in [path for path in staging.rglob("*") if path.is_file()]:
            target = folder / file.relative_to(staging)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
