"""What this user's computer remembers, apart from any project."""

import getpass
import json
import os
from pathlib import Path

from platformdirs import user_data_path

from sts_napari.files import atomic_write


def home() -> Path:
    return Path(os.environ.get("STS_NAPARI_HOME") or user_data_path("sts-napari", appauthor=False))


def own_name() -> str:
    """The name that work is signed with: the chosen one, else the login name."""
    if name := os.environ.get("STS_NAPARI_USER"):
        return name
    if (home() / "name").exists():
        return (home() / "name").read_text("utf-8")
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def remember_name(name: str) -> None:
    with atomic_write(home() / "name") as file:
        file.write(name.encode())


def logins() -> dict[str, dict[str, str]]:
    """The user and the password for each team's database."""
    file = home() / "logins.json"
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def remember_login(database: str, user: str, password: str) -> None:
    """Only this user can read the file."""
    known = logins() | {database: {"username": user, "password": password}}
    with atomic_write(home() / "logins.json") as file:
        Path(file.name).chmod(0o600)
        file.write(json.dumps(known).encode())
