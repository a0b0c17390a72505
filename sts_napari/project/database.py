"""Connecting to a project's database and bringing it up to this release's schema.

On both databases a writing transaction takes one lock at once, so that writers never interleave.
"""

from pathlib import Path
from sqlite3 import Connection as SQLite

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    NullPool,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError

from sts_napari.errors import UserError
from sts_napari.settings import logins

# The newest migration. Knowing it spares every ordinary start the import of Alembic.
HEAD = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"
WAIT_SECONDS = 60
# A laptop that is closed in the middle of a save must not stop the others for long.
SERVER_OPTIONS = "-c lock_timeout=90s -c idle_in_transaction_session_timeout=60s"


def sqlite_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(
        url, poolclass=NullPool, connect_args={"timeout": WAIT_SECONDS}, hide_parameters=True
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

    return engine


def server_url(written: str) -> URL:
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise UserError("A team's database is given as postgresql://user@host/name.")
    return url.set(drivername="postgresql")


def server_engine(database: str) -> Engine:
    """The password is this user's stored one, else what libpq finds: PGPASSWORD or .pgpass."""
    login = logins().get(database, {})
    url = server_url(database).set(
        "postgresql+psycopg", login.get("username"), login.get("password")
    )
    # A server that has gone without a word is given up on after half a minute.
    network = {
        "connect_timeout": 8,
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
    }
    engine = create_engine(
        url,
        pool_size=1,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={**network, "tcp_user_timeout": 30_000, "options": SERVER_OPTIONS},
    )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if connection.get_execution_options().get("reading"):
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(0)")

    return engine


def bring_up_to_date(engine: Engine) -> None:
    with engine.execution_options(reading=True).begin() as connection:
        current = version_of(connection) == HEAD
    if not current:
        with engine.begin() as connection:
            migrate(connection)


def version_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if (version_of(connection) or "") > HEAD:
        raise UserError("This project was saved by a newer sts-napari. Update to open it.")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
