"""A project's folder and database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.project.database import connect
from sts_napari.project.schema import Case

DATABASE = "project.sqlite"


def is_project(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


class Project:
    """Holds no open file and no state, so threads and processes can each use their own."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder.resolve()
        if not is_project(folder):
            if not create:
                raise UserError(f"{folder} is not an sts-napari project.")
            folder.mkdir(parents=True, exist_ok=True)
        with self._causes():
            self._engine = connect(self.folder / DATABASE)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that is committed at the end, or undone by an error."""
        with self._causes(), Session(self._engine, expire_on_commit=False) as db, db.begin():
            yield db

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._causes(), Session(self._engine.execution_options(reading=True)) as db:
            yield db

    def lock(self, name: str, taken: str) -> FileLock:
        """Take a lock that dies with its process, or raise `taken`. Release it when done."""
        lock = FileLock(self.internal / f"{name}.lock", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UserError(taken) from None
        return lock

    @property
    def internal(self) -> Path:
        """What can be made again. It is hidden, so that no import takes thumbnails for scans."""
        return self.folder / ".cache"

    @property
    def comparisons(self) -> Path:
        return self.internal / "comparisons"

    def mask_file(self, role: str, case_id: int, digest: str) -> Path:
        """`role` is revisions, work or drafts."""
        return self.folder / role / f"{case_id:06d}-{digest}.npz"

    def files_of(self, case_id: int) -> list[Path]:
        folders = [self.folder / role for role in ("revisions", "work", "drafts")]
        return [
            f for folder in (*folders, self.comparisons) for f in folder.glob(f"{case_id:06d}-*")
        ]

    def model_file(self, digest: str) -> Path:
        return self.folder / "models" / f"{digest[:32]}.safetensors"

    def thumbnail_file(self, scan_digest: str) -> Path:
        return self.internal / "thumbnails" / f"{scan_digest[:32]}.png"

    @contextmanager
    def _causes(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            raise UserError(
                f"The database in {self.folder} cannot be used: {error.orig}."
            ) from error


def case_of(db: Session, case_id: int) -> Case:
    case = db.get(Case, case_id, with_for_update=True)
    if case is None:
        raise UserError(f"There is no case {case_id}.")
    return case
