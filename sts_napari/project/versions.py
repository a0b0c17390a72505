"""A project's models. Every one is kept, and one of each kind is in use."""

from datetime import UTC
from functools import cache
from pathlib import Path

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from sts_napari.errors import UserError
from sts_napari.files import atomic_copy
from sts_napari.kinds import Kind
from sts_napari.project.project import Project
from sts_napari.project.schema import ModelVersion
from sts_napari.project.store import file_digest
from sts_napari.shipped import SIMULATED, shipped_weights

_shipped_digest = cache(file_digest)


def versions(project: Project, kind: Kind) -> list[ModelVersion]:
    """Oldest first. The shipped model is copied in, so that it outlives an update.

    A newer shipped model takes over only from another shipped one.
    """
    weights = shipped_weights(kind)
    digest = _shipped_digest(weights)
    query = select(ModelVersion).where(ModelVersion.kind == kind).order_by(ModelVersion.number)
    with project.reading() as db:
        known = list(db.scalars(query))
    if any(version.digest == digest for version in known):
        return known
    with project.writing() as db:
        known = list(db.scalars(query))
        if not any(version.digest == digest for version in known):
            shipped = ModelVersion(kind=kind, simulated=kind in SIMULATED)
            chosen = any(v.in_use and (v.parent_id or v.brought_from) for v in known)
            add_version(project, db, shipped, weights, use=not chosen)
        return list(db.scalars(query))


def model_in_use(project: Project, kind: Kind) -> ModelVersion:
    return next(version for version in versions(project, kind) if version.in_use)


def in_words(version: ModelVersion) -> str:
    origin = f"from {version.brought_from}" if version.brought_from else "came with sts-napari"
    if version.dice is not None:
        when = version.created.replace(tzinfo=UTC).astimezone()
        origin = f"retrained {when:%d %b %H:%M}, {version.parent_dice:.3f} to {version.dice:.3f}"
    simulated = "; learned from simulated scans only" if version.simulated else ""
    erased = "; learned from a patient who has been erased" if version.met_erased else ""
    in_use = " (in use)" if version.in_use else ""
    return f"Model {version.number}{in_use}: {origin}{simulated}{erased}"


def add_version(
    project: Project, db: Session, version: ModelVersion, weights: Path, *, use: bool
) -> None:
    version.digest = file_digest(weights)
    atomic_copy(weights, project.model_file(version.digest))
    last = db.scalar(select(func.max(ModelVersion.number)).where(ModelVersion.kind == version.kind))
    version.number = (last or 0) + 1
    db.add(version)
    if use:
        _use(db, version)


def save_version(project: Project, version: ModelVersion, path: Path) -> None:
    """One file with the model, its helpers and its recipe, and nothing of any case."""
    atomic_copy(project.model_file(version.digest), path)


def use_version(project: Project, kind: Kind, number: int) -> None:
    """Put any earlier model back in use."""
    with project.writing() as db:
        version = db.scalar(select(ModelVersion).filter_by(kind=kind, number=number))
        if version is None:
            raise UserError(f"This project has no {kind.words} model {number}.")
        _use(db, version)


def _use(db: Session, version: ModelVersion) -> None:
    db.execute(update(ModelVersion).where(ModelVersion.kind == version.kind).values(in_use=False))
    version.in_use = True
