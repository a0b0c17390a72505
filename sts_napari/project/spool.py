"""Edits that could not be saved wait on this computer, even when the window is closed."""

import copy
import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from sts_napari.errors import UserError, explain
from sts_napari.files import atomic_write
from sts_napari.progress import Outcome, counted
from sts_napari.project.holding import let_go
from sts_napari.project.masks import Work
from sts_napari.project.project import Project
from sts_napari.project.review import Review
from sts_napari.project.saving import ConflictError, save_review, save_work
from sts_napari.project.schema import Case
from sts_napari.project.store import Packed
from sts_napari.settings import home


def save(project: Project, case_id: int, item: Work | Review) -> None:
    """Save into the project. If that fails, the item is put by before the error is passed on."""
    file = _folder(project) / f"{case_id}-{type(item).__name__}.json"
    try:
        save_work(project, case_id, item) if isinstance(item, Work) else save_review(
            project, case_id, item
        )
    except ConflictError:
        file.unlink(missing_ok=True)
        raise
    except (UserError, OSError) as error:
        with suppress(OSError):
            with atomic_write(file) as written:
                written.write(json.dumps({"token": project.token, **_encoded(item)}).encode())
            raise PutByError(explain(error)) from error
        raise
    file.unlink(missing_ok=True)


class PutByError(UserError):
    """It is not in the project yet, but safe on this computer."""


def forget(project: Project, case_id: int, sort: type) -> None:
    (_folder(project) / f"{case_id}-{sort.__name__}.json").unlink(missing_ok=True)


def save_what_waits(project: Project) -> Outcome:
    """As the window that put it by, whose hold may not have run out yet."""
    outcome, saved = Outcome(), set()
    for file in sorted(_folder(project).glob("*.json")):
        case_id, stored = int(file.name.partition("-")[0]), json.loads(file.read_bytes())
        with project.reading() as db:
            erased = db.get(Case, case_id) is None
        earlier = copy.copy(project)
        earlier.token = stored["token"]
        try:
            file.unlink() if erased else save(earlier, case_id, _decoded(stored))
            saved |= set() if erased else {case_id}
            let_go(earlier)
        except UserError as error:
            outcome.problems.append(str(error))
    if saved:
        outcome.summary = (
            f"Your edits of {counted(len(saved), 'case')} from last time are now saved."
        )
    return outcome


def _folder(project: Project) -> Path:
    return home() / "unsaved" / hashlib.sha256(os.fsencode(project.folder)).hexdigest()[:16]


def _encoded(item: Work | Review) -> dict[str, Any]:
    if isinstance(item, Review):
        return {"review": item.to_json()}
    masks = {
        "mask": Packed.of(item.mask).to_json(),
        "origin": item.origin and item.origin.to_json(),
    }
    return {"work": vars(item) | masks}


def _decoded(stored: dict[str, Any]) -> Work | Review:
    if "review" in stored:
        return Review.from_json(stored["review"])
    work = stored["work"]
    origin = work["origin"] and Packed.from_json(work["origin"])
    return Work(**work | {"mask": Packed.from_json(work["mask"]).unpack(), "origin": origin})
