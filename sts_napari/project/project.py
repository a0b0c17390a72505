"""A project's folder and database."""

import json
import uuid
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.project.database import HEAD, bring_up_to_date, server_engine, sqlite_engine
from sts_napari.project.schema import Case
from sts_napari.settings import own_name

DATABASE = "project.sqlite"
TEAM = "team.json"  # in its place, names the server
MASK_FOLDERS = "revisions", "work", "drafts"
# Their files never change, so they can be copied while people work.
LASTING_FOLDERS = "revisions", "models", ".cache/thumbnails", ".cache/comparisons"


class LoginError(UserError):
    def __init__(self, database: str) -> None:
        super().__init__(
            f"{database} needs a user and a password, or refused them. Give them with "
            "'sts-napari team PROJECT --login USER', or in PGPASSWORD."
        )
        self.database = database


def is_project(folder: Path) -> bool:
    return (folder / DATABASE).is_file() or (folder / TEAM).is_file()


def database_of(folder: Path) -> str | None:
    """A team's server, with no password."""
    try:
        return str(json.loads((folder / TEAM).read_bytes())["database"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / TEAM} is damaged.") from error


class Lock(ExitStack):
    def release(self) -> None:
        self.close()


class Project:
    """One person's way to a project. Threads can share it, and processes each make their own."""

    def __init__(self, folder: Path, *, create: bool = False, author: str | None = None) -> None:
        self.folder, self.token = folder.resolve(), uuid.uuid4().hex
        self.author = own_name() if author is None else author
        if not is_project(folder):
            if not create:
                raise UserError(f"{folder} is not an sts-napari project.")
            folder.mkdir(parents=True, exist_ok=True)
        self.database = database_of(self.folder)
        self.engine = (
            server_engine(self.database) if self.database else sqlite_engine(self.folder / DATABASE)
        )
        weakref.finalize(self, self.engine.dispose)
        with self.causes():
            bring_up_to_date(self.engine)

    @property
    def is_team(self) -> bool:
        return self.database is not None

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that is committed at the end, or undone by an error."""
        self._require_folder()
        with self.causes(), Session(self.engine, expire_on_commit=False) as db, db.begin():
            # Another computer may have been updated while this window was open.
            if db.scalar(text("SELECT version_num FROM alembic_version")) != HEAD:
                raise UserError("A newer sts-napari has taken this project over. Update to go on.")
            yield db

    @contextmanager
    def reading(self) -> Iterator[Session]:
        self._require_folder()
        with self.causes(), Session(self.engine.execution_options(reading=True)) as db:
            yield db

    def lock(self, name: str, taken: str) -> Lock:
        """Take a lock that dies with its process, or raise `taken`. Release it when done."""
        with Lock() as lock, self.causes():
            file = FileLock(self.internal / f"{name}.lock", thread_local=False)
            try:
                lock.enter_context(file.acquire(timeout=0))
            except Timeout:
                raise UserError(taken) from None
            if self.is_team:  # not every network share passes file locks on
                connection = self.engine.execution_options(reading=True).connect()
                lock.callback(connection.invalidate)
                free = connection.scalar(
                    select(func.pg_try_advisory_lock(zlib.crc32(name.encode())))
                )
                connection.commit()
                if not free:
                    raise UserError(taken)
            return lock.pop_all()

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
        folders = [self.folder / role for role in MASK_FOLDERS]
        return [
            f for folder in (*folders, self.comparisons) for f in folder.glob(f"{case_id:06d}-*")
        ]

    def model_file(self, digest: str) -> Path:
        return self.folder / "models" / f"{digest[:32]}.safetensors"

    def thumbnail_file(self, scan_digest: str) -> Path:
        return self.internal / "thumbnails" / f"{scan_digest[:32]}.png"

    @contextmanager
    def causes(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            detail = str(error.orig).partition("\n")[0].rstrip(".")
            if self.database and "password" in str(error.orig):
                raise LoginError(self.database) from error
            where = (
                f"The team's database {self.database}"
                if self.database
                else f"The database in {self.folder}"
            )
            raise UserError(f"{where} cannot be used: {detail}.") from error

    def _require_folder(self) -> None:
        """When a share drops, its mount point stays, and would take the files without a word."""
        if not (self.folder / (TEAM if self.is_team else DATABASE)).is_file():
            raise UserError(f"The project's folder {self.folder} cannot be reached.")


def case_of(db: Session, case_id: int) -> Case:
    case = db.get(Case, case_id)
    if case is None:
        raise UserError(f"There is no case {case_id}.")
    return case
