"""Adding a model that was trained elsewhere to a project."""

import tempfile
from pathlib import Path

from sts_napari.drafters import OwnModel, load_drafter
from sts_napari.drafters.nnunet import NnUNet
from sts_napari.progress import Outcome
from sts_napari.project.project import Project
from sts_napari.project.schema import ModelVersion
from sts_napari.project.store import file_digest
from sts_napari.project.versions import add_version, use_version, versions


def bring_model(project: Project, source: Path) -> Outcome:
    """Copy an nnU-Net's folder or a weights file into the project, and draft with it."""
    drafter = load_drafter(source)
    with tempfile.TemporaryDirectory() as scratch:
        weights, origin = source, "another project"
        if isinstance(drafter, NnUNet):
            weights, origin = Path(scratch, "model"), f"nnU-Net {drafter.name}"
            drafter.save(weights)
        digest = file_digest(weights)
        version = next((v for v in versions(project, drafter.kind) if v.digest == digest), None)
        if version is None:
            simulated = isinstance(drafter, OwnModel) and drafter.model.simulated
            version = ModelVersion(kind=drafter.kind, simulated=simulated, brought_from=origin)
            with project.writing() as db:
                add_version(project, db, version, weights, use=False)
    use_version(project, drafter.kind, version.number)
    return Outcome(
        f"The {drafter.kind.words} model {version.number}, from {origin}, is now in use."
    )
