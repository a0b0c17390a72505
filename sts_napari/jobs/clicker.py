"""The worker that answers clicks. It is apart from the drafter, so a click never waits for one."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from sts_napari.drafters import NNUNET
from sts_napari.errors import UserError, explain
from sts_napari.jobs.channel import Channel, Message
from sts_napari.kinds import Kind
from sts_napari.learning.clicks import Click, Clicker, Run
from sts_napari.learning.model import Model, load_model, shipped_model
from sts_napari.learning.weights import read_recipe_of
from sts_napari.project.opening import read_case_scan
from sts_napari.project.project import Project
from sts_napari.project.store import Packed
from sts_napari.project.versions import model_in_use
from sts_napari.scans import Scan


def serve_clicks(project: Project, channel: Channel) -> None:
    """A message names the open case; one with a `pixel` is a click on it and gets an answer."""
    ready: dict[int, Clicker] = {}
    threads = torch.get_num_threads()
    while message := channel.inbox.get():
        clicked, case_id = "pixel" in message, message["case"]
        if not clicked and not channel.inbox.empty():
            continue
        try:
            if case_id not in ready:
                ready.clear()
                scan = read_case_scan(project, case_id)
                # A panoramic's patch is so small that a second thread only waits for a busy core.
                torch.set_num_threads(1 if scan.kind is Kind.PXI else threads)
                ready[case_id] = _warmed_up(
                    _click_model(
                        project.model_file(model_in_use(project, scan.kind).digest), scan.kind
                    ),
                    scan,
                )
                del scan
            if clicked:
                channel.send(**_answer(ready[case_id], message))
        except UserError as error:
            if clicked:
                channel.send(refused=explain(error))


@lru_cache(maxsize=len(Kind))
def _click_model(weights: Path, kind: Kind) -> Model:
    """The one that was retrained with the model in use, else the shipped one."""
    foreign = NNUNET in read_recipe_of(weights)
    return (shipped_model(kind) if foreign else load_model(weights)).click_model


def _warmed_up(model: Model, scan: Scan) -> Clicker:
    """The first pass is slow, so it is made before any click."""
    clicker, shape = Clicker(model, scan.array, scan.geometry.spacing), scan.array.shape
    clicker.predict(np.zeros(shape, np.uint8), 0, [Click((0,) * len(shape), True)])
    return clicker


def _answer(clicker: Clicker, message: Message) -> Message:
    mask, run = Packed.from_json(message["mask"]).unpack(), Run()
    if memory := message["memory"]:
        clicks = tuple(Click(tuple(click["pixel"]), click["adds"]) for click in memory["clicks"])
        run = Run(clicks, memory["made_it"], tuple(memory["anchor"]))
    edit, run = clicker.click(mask, tuple(message["pixel"]), run, message["new_code"])
    content = Packed(mask.shape, tuple(side.start for side in edit.box), edit.content)
    new = run.made_it and len(run.clicks) == 1
    return {"content": content.to_json(), "code": edit.code, "new": new, "memory": asdict(run)}
