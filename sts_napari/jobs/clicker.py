"""The worker that answers clicks. It is apart from the drafter, so a click never waits for one."""

from dataclasses import asdict

import torch

from sts_napari.errors import UserError, explain
from sts_napari.jobs.channel import Channel, Message
from sts_napari.learning.clicks import CLICK_CHANNELS, Click, Clicker, Run
from sts_napari.learning.model import load_model
from sts_napari.project.opening import read_case_scan
from sts_napari.project.project import Project
from sts_napari.project.store import Packed
from sts_napari.shipped import shipped_weights


def serve_clicks(project: Project, channel: Channel) -> None:
    """A message names the open case; one with a `pixel` is a click on it and gets an answer."""
    torch.set_num_threads(1)  # one small patch; a second thread would wait for a busy core
    model = load_model(shipped_weights("clicks"), CLICK_CHANNELS)
    ready: dict[int, Clicker] = {}
    while message := channel.inbox.get():
        clicked, case_id = "pixel" in message, message["case"]
        if not clicked and not channel.inbox.empty():
            continue
        try:
            if case_id not in ready:
                scan = read_case_scan(project, case_id)
                ready = {case_id: Clicker(model, scan.array, scan.geometry.spacing)}
                ready[case_id].predict(None, [Click((0, 0), True)])  # the first pass is slow
            if clicked:
                channel.send(**_answer(ready[case_id], message))
        except UserError as error:
            if clicked:
                channel.send(refused=explain(error))


def _answer(clicker: Clicker, message: Message) -> Message:
    mask, run = Packed.from_json(message["mask"]).unpack(), Run()
    if memory := message["memory"]:
        clicks = tuple(Click(tuple(click["pixel"]), click["adds"]) for click in memory["clicks"])
        run = Run(clicks, memory["made_it"], tuple(memory["anchor"]))
    edit, run = clicker.click(mask, tuple(message["pixel"]), run, message["new_code"])
    content = Packed(mask.shape, tuple(side.start for side in edit.box), edit.content)
    new = run.made_it and len(run.clicks) == 1
    return {"content": content.to_json(), "code": edit.code, "new": new, "memory": asdict(run)}
