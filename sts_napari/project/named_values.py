"""Single values that a project stores by name."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sts_napari.project.schema import Setting


def read_value(db: Session, name: str) -> str | None:
    return db.scalar(select(Setting.value).filter_by(name=name))


def write_value(db: Session, name: str, value: str) -> None:
    setting = db.scalar(select(Setting).filter_by(name=name)) or Setting(name=name)
    setting.value = value
    db.add(setting)
