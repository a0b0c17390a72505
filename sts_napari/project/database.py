"""Connecting to a project's database and bringing it up to this release's schema."""

from pathlib import Path
from sqlite3 import Connection as SQLite

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, inspect, text

from sts_napari.errors import UserError

# The newest migration. Knowing it spares every ordinary start the import of Alembic.
HEAD = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


def connect(path: Path) -> Engine:
    """An engine whose transactions take the write lock at once, so that they never interleave."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(
        url, poolclass=NullPool, connect_args={"timeout": 60}, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: SQLite, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # or an erased name would stay in the file

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        reading = connection.get_execution_options().get("reading")
        connection.exec_driver_sql("BEGIN" if reading else "BEGIN IMMEDIATE")

    with engine.execution_options(reading=True).begin() as connection:
        current = _version(connection) == HEAD
    if not current:
        with engine.begin() as connection:
            _migrate(connection)
    return engine


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if (_version(connection) or "") > HEAD:
        raise UserError("This project was saved by a newer sts-napari. Update to open it.")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
