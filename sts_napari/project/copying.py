"""Copying a project's database into an empty one, of either sort."""

from sqlalchemy import Connection, func, insert, inspect, select

from sts_napari.errors import UserError
from sts_napari.project.database import migrate
from sts_napari.project.schema import Base

AT_ONCE = 2000


def copy_tables(source: Connection, target: Connection) -> None:
    """Rows keep their ids. Call it inside a transaction of each."""
    if inspect(target).get_table_names():
        raise UserError("That database is not empty. Each project needs one of its own.")
    migrate(target)
    for table in Base.metadata.sorted_tables:
        rows = source.execute(select(table).order_by(table.c.id)).mappings()
        for some in rows.partitions(AT_ONCE):
            target.execute(insert(table), [*map(dict, some)])
        if target.dialect.name == "postgresql":
            counter = func.pg_get_serial_sequence(table.name, "id")
            target.execute(
                select(func.setval(counter, func.coalesce(func.max(table.c.id), 0) + 1, False))
            )
