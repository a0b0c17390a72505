import os
import sys

import pytest


@pytest.fixture
def sit_down(qtbot):
    """Opens the app on a path. qtbot fails the test on any exception in a Qt slot."""
    from driving import Dentist

    dentists = []

    def open_app(path):
        while dentists:
            dentists.pop().quit()
        dentists.append(Dentist(path))
        return dentists[-1]

    yield open_app
    while dentists:
        dentists.pop().quit()


@pytest.fixture(scope="session", autouse=True)
def own_napari_settings(tmp_path_factory):
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        pytest.fail("The window's tests need a display; python run.py test brings one.")
    os.environ["NAPARI_CONFIG"] = str(tmp_path_factory.mktemp("napari") / "settings.yaml")
