"""Killing what works on a project. The tests run a short form, and the benchmarks a long one."""

import hashlib
import json
import multiprocessing
import os
import random
import time
from collections import defaultdict
from itertools import count, pairwise

import numpy as np
from making import blocks, grain, save_png, tiny_project

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.project import workflow
from sts_napari.project.holding import hold_next
from sts_napari.project.importing import import_scans
from sts_napari.project.masks import Work
from sts_napari.project.members import set_role
from sts_napari.project.opening import overview, read_record, read_revision
from sts_napari.project.project import Project
from sts_napari.project.saving import save_work
from sts_napari.project.schema import ModelVersion
from sts_napari.project.teaming import make_team
from sts_napari.project.terms import Action, Grade, Role
from sts_napari.project.verifying import check_project
from sts_napari.project.versions import add_version, model_in_use
from sts_napari.project.worklist import all_rows

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "numpy",
        "scipy.ndimage",
        "sqlalchemy.orm",
        "nibabel",
        "psycopg",
        "skimage.transform",
        "sts_napari.project.opening",
    ]
)


def _process(work, *arguments):
    return PROCESSES.Process(target=_with_environment, args=(dict(os.environ), work, *arguments))


def _with_environment(environment, work, *arguments):
    """A forked process has that of the moment when its server began."""
    os.environ.update(environment)
    work(*arguments)


def stamped(number):
    """A mask that tells which save it came from, and whose teeth differ from every other's."""
    mask = blocks(11, 21)
    mask[6:26, 3], mask[6:26, 20] = (
        code * np.unpackbits(np.frombuffer(hashlib.sha256(b"%d" % number).digest(), np.uint8))[:20]
        for code in (11, 21)
    )
    mask[0] = np.unpackbits(np.frombuffer(number.to_bytes(8, "big"), np.uint8)) * 100
    return mask


def stamp_of(work):
    return int.from_bytes(np.packbits(work.mask[0]).tobytes(), "big") if work else 0


def _note(log, *facts):
    with log.open("a") as file:
        file.write(json.dumps(facts) + "\n")


def _notes(log):
    return [
        json.loads(line)
        for line in log.read_text().splitlines(keepends=True)
        if line.endswith("\n")
    ]


def _work_until_killed(folder, life, ready):
    project, rng, log = Project(folder / "project"), random.Random(life), folder / "log"
    ready.set()
    for number in count(life * 10**6):
        case, deed = rng.randint(1, 3), rng.choice(["import", "save", "grade", "promote"])
        _note(log, "begun", deed, number)
        if deed == "import":
            import_scans(project, save_png(folder / f"scans/{number}.png", grain(number)))
        elif deed == "save":
            save_work(project, case, Work(stamped(number)))
        elif deed == "grade":
            workflow.grade(
                project, case, Work(stamped(number)), rng.choice([Grade.EXCELLENT, Grade.GOOD])
            )
        else:
            (weights := folder / "weights").write_bytes(rng.randbytes(200_000))
            with project.writing() as db:
                version = ModelVersion(
                    kind=Kind.PXI, simulated=False, parent_id=1, verdict=str(number)
                )
                add_version(project, db, version, weights, use=True)
        _note(log, deed, case, number)


def kills(folder, times):
    """Returns how often each deed was cut off."""
    project, log, rng, cut = (
        tiny_project(folder, 3),
        folder / "log",
        random.Random(0),
        defaultdict(int),
    )
    model_in_use(project, Kind.PXI)
    for life in range(1, times + 1):
        log.write_text("")
        process = _process(_work_until_killed, folder, life, ready := PROCESSES.Event())
        process.start()
        assert ready.wait(120)
        while len(_notes(log)) < 4:
            assert process.is_alive()
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.08))
        process.kill()
        process.join()
        assert not check_project(project).problems
        notes, names = _notes(log), {row.name for row in all_rows(project)}
        cut[notes[-1][1] if notes[-1][0] == "begun" else "nothing"] += 1
        for deed, case, number in notes:
            if deed == "import":
                assert str(number) in names
            elif deed == "promote":
                assert int(model_in_use(project, Kind.PXI).verdict) >= number
            elif deed != "begun":
                record = read_record(project, case)
                assert stamp_of(record.work) >= number
                latest = (
                    read_revision(project, case, past.number) for past in record.history[::-1]
                )
                assert deed == "save" or number in map(stamp_of, latest)
    return dict(cut)


def _work_in_a_team(folder, index, role, stop):
    rng, log, numbers, project = (
        random.Random(index),
        folder / f"{index}.log",
        count(index * 10**6),
        None,
    )
    while not stop.is_set():
        try:
            project = project or Project(folder / "project", author=f"dentist {index}")
            case = hold_next(project, [row.id for row in overview(project).queue])
            if case is None:
                time.sleep(0.2)
                continue
            began = time.time()
            try:
                work, number = read_record(project, case).work, next(numbers)
                if role is Role.REVIEWER:
                    given = workflow.grade(project, case, work, rng.choice([*Grade]))
                    _note(log, "graded", case, stamp_of(work), given)
                else:
                    save_work(project, case, Work(stamped(number)))
                    workflow.submit(project, case, Work(stamped(number)))
                    _note(log, "submitted", case, number, None)
            finally:
                _note(log, "held", case, began, time.time())
        except workflow.StillRejectedError:
            raise
        except UserError as error:
            _note(log, "told", 0, str(error), None)
            time.sleep(0.2)


def team_with_a_restart(folder, server, dentists, cases, deeds):
    """The server crashes after half of the `deeds`. Returns how many were acknowledged."""
    make_team(tiny_project(folder, cases), server.new_database())
    project, stop, team = Project(folder / "project"), PROCESSES.Event(), []
    for index in range(1, dentists + 1):
        role = Role.REVIEWER if index % 5 == 1 else Role.ANNOTATOR
        set_role(project, f"dentist {index}", role)
        (folder / f"{index}.log").touch()
        team.append(_process(_work_in_a_team, folder, index, role, stop))

    def notes(*sorts):
        logs = ((int(log.stem), _notes(log)) for log in folder.glob("*.log"))
        return [(who, *note) for who, lines in logs for note in lines if note[0] in sorts]

    def wait_for(number, *sorts):
        deadline = time.monotonic() + 60 + deeds
        while len(notes(*sorts)) < number:
            assert time.monotonic() < deadline and all(process.is_alive() for process in team)
            time.sleep(0.1)

    try:
        for process in team:
            process.start()
        wait_for(deeds // 2, "graded", "submitted")
        server.crash()
        try:
            wait_for(dentists, "told")
        finally:
            server.start()
        wait_for(deeds, "graded", "submitted")
    finally:
        stop.set()
        for process in team:
            process.join(120)

    holds = defaultdict(list)
    for _, _, case, began, ended in notes("held"):
        holds[case].append((began, ended))
    for times in holds.values():
        assert all(first[1] <= second[0] for first, second in pairwise(sorted(times))), "held twice"
    stored = {
        (past.author, case, stamp_of(read_revision(project, case, past.number)), past.grade)
        for case in range(1, cases + 1)
        for past in read_record(project, case).history
        if past.action is not Action.KEPT
    }
    done = {(f"dentist {who}", *facts) for who, _, *facts in notes("graded", "submitted")}
    assert done <= stored and not check_project(project).problems
    return len(done)
