import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

if sys.platform == "win32":
    import torch  # noqa: F401  # the tests use torch and Qt in one process, and torch must be first

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's projects."""
    monkeypatch.setenv("STS_NAPARI_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def data():
    if "STS_NAPARI_DATA" not in os.environ:
        pytest.skip("STS_NAPARI_DATA does not name the public data")
    return Path(os.environ["STS_NAPARI_DATA"])
