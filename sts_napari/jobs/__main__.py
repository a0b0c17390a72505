"""A worker process. The window's first message names the job and its project."""

import os
import sys
import time
from dataclasses import asdict
from pathlib import Path

import psutil

from sts_napari.errors import UserError, explain
from sts_napari.jobs.channel import Channel, Message
from sts_napari.progress import Outcome, Progress
from sts_napari.project.project import Project
from sts_napari.starting import lasting_objects

REPORT_SECONDS = 0.1


def run(order: Message, channel: Channel) -> Outcome:
    project, last = Project(Path(order["project"])), 0.0

    def report(progress: Progress) -> None:
        nonlocal last
        if progress.loss is not None or time.monotonic() - last > REPORT_SECONDS:
            last = time.monotonic()
            channel.send(progress=asdict(progress))

    match order["job"]:
        case "draft":
            with lasting_objects():
                from sts_napari.jobs.drafter import Drafter

            Drafter(project, channel).serve()
        case "click":
            with lasting_objects():
                from sts_napari.jobs.clicker import serve_clicks

            serve_clicks(project, channel)
            return Outcome()
        case "import":
            from sts_napari.project.importing import Import, import_scans
            from sts_napari.scans import Given

            answers = {scan: Given.from_json(given) for scan, given in order["answers"].items()}
            sources = map(Path, order["sources"])
            return import_scans(project, *sources, how=Import(answers=answers), report=report)
        case "demo":
            from sts_napari.project.demo import fill_demo

            return fill_demo(project, report)
        case "train":
            from sts_napari.jobs.tasks import train_project

            return train_project(
                project, order["minutes"], order["recipe"], report, full=order["full"]
            )
        case "bring":
            from sts_napari.project.bringing import bring_model

            return bring_model(project, Path(order["source"]))
        case "export":
            from sts_napari.exchange.choices import Export
            from sts_napari.jobs.tasks import export_project

            return export_project(project, Path(order["folder"]), Export(**order["how"]), report)
    raise ValueError(f"unknown job {order['job']}")


def _give_way(job: str) -> None:
    """The window and its clicks go first, then the drafts, then training."""
    if job == "click":
        return
    if sys.platform == "win32":
        lowest, low = psutil.IDLE_PRIORITY_CLASS, psutil.BELOW_NORMAL_PRIORITY_CLASS
        psutil.Process().nice(lowest if job == "train" else low)
    else:
        os.nice(15 if job == "train" else 4)


def main() -> None:
    channel = Channel()
    try:
        order = channel.inbox.get()
        _give_way(order.get("job", ""))
        channel.send(outcome=asdict(run(order, channel)))
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except Exception as error:
        channel.send(failure=explain(error))
        if not isinstance(error, UserError):
            raise


if __name__ == "__main__":
    main()
