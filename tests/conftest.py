import json
import os
import sys
from pathlib import Path

import postgres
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


@pytest.fixture(scope="session")
def running_server():
    if postgres.programs() is None and "CI" not in os.environ:
        pytest.skip("PostgreSQL is not installed")
    server = postgres.Server()
    yield server
    server.close()


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    return running_server


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request, monkeypatch):
    """Every project that the test creates is on this database."""
    if request.param == "postgresql":
        from sts_napari.project.project import TEAM, Project, is_project

        server, plain = request.getfixturevalue("server"), Project.__init__

        def on_the_server(self, folder, *, create=False, **options):
            if create and not is_project(folder):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / TEAM).write_text(json.dumps({"database": server.new_database()}))
            plain(self, folder, **options)

        monkeypatch.setattr(Project, "__init__", on_the_server)
