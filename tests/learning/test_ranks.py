"""Training under torchrun, in two real processes on the CPU."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from making import clinic, generous
from small_models import small, trainer_of, weights_after

from sts_napari.kinds import Kind
from sts_napari.project.importing import Import, import_scans
from sts_napari.project.project import Project
from sts_napari.project.versions import versions


@pytest.fixture
def torchrun(monkeypatch):
    monkeypatch.setenv("STS_NAPARI_DEVICE", "cpu")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return lambda *words: subprocess.run(
        [*launcher, *words], capture_output=True, text=True, check=False, timeout=400
    )


def test_two_processes_learn_what_one_does_from_both_their_batches(torchrun, tmp_path, monkeypatch):
    monkeypatch.setenv("STS_NAPARI_BF16", "0")
    result = torchrun(Path(__file__).with_name("in_two_processes.py"), tmp_path)
    assert result.returncode == 0, result.stderr
    first, second = (torch.load(tmp_path / rank) for rank in "01")
    assert first.equal(second)

    both = trainer_of(small())
    lesson, draw = both.lesson, both.draw
    both.lesson = lambda step: (
        0.5
        * sum(
            lesson(replace(step, drawn=draw(np.random.default_rng([0, both.step, rank]))))
            for rank in (0, 1)
        )
    )
    assert torch.allclose(first, weights_after(both, 6), atol=1e-3)
    assert not torch.allclose(first, weights_after(trainer_of(small()), 6), atol=1e-2)


@pytest.mark.parametrize("recipe", ["pxi", "pxi-rank11"])
def test_the_train_command_runs_under_torchrun_and_adds_one_model(torchrun, tmp_path, recipe):
    project = Project(tmp_path / "project", create=True)
    import_scans(
        project, clinic(tmp_path / "in", Kind.PXI, range(5), generous), how=Import(accept=True)
    )
    result = torchrun(
        "-m", "sts_napari", "train", project.folder, "--minutes", "0.1", "--recipe", recipe
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("on 3 check cases") == 1
    assert len(versions(project, Kind.PXI)) == 2
