"""Set up sts-napari from a fresh clone and run it. Needs nothing but Python 3.11 or newer.

python run.py [ARGUMENTS]       the sts-napari command; with no arguments, the app
python run.py test [ARGUMENTS]  the tests

STS_NAPARI_QT=pyqt6 uses Qt 6 and the newest napari, in an environment of its own.
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
QT = os.environ.get("STS_NAPARI_QT", "pyqt5")
VENV = ROOT / f".venv-{QT}"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# What Qt's wheels leave to the system.
QT_PACKAGES = """
fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0
libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
libxcb-shape0 libxcb-xfixes0 libxcb-xinerama0 libxkbcommon-x11-0
"""
DISPLAY_PACKAGES = "xauth xvfb"


def install_system_packages(wanted: list[str]) -> None:
    """On Debian and Ubuntu. Windows and macOS need none."""
    if not (wanted and shutil.which("apt-get")):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {
        word.strip(",") for line in lines if line.startswith("installed") for word in line.split()
    }
    if missing := [package for package in wanted if package not in present]:
        print("Installing system packages:", *missing, file=sys.stderr, flush=True)
        apt = [
            *([] if os.geteuid() == 0 else ["sudo"]),
            "env",
            "DEBIAN_FRONTEND=noninteractive",
            "apt-get",
            "-qq",
        ]
        subprocess.run(
            [*apt, "update"], stdout=sys.stderr, check=False
        )  # one dead mirror is no matter
        subprocess.run(
            [*apt, "install", "--yes", "--no-install-recommends", *missing],
            stdout=sys.stderr,
            check=True,
        )


def install_environment(extras: str) -> None:
    """Install again only when what is asked for has changed."""
    files = [ROOT / name for name in ("pyproject.toml", "constraints.txt", "napari.yaml")]
    state = hashlib.sha256(b"".join([os.fsencode(ROOT), *map(Path.read_bytes, files)])).hexdigest()
    if any(stamp.read_text() == state for stamp in VENV.glob(f"installed-{extras}*")):
        return
    print(
        f"Installing into {VENV}. The first time takes a few minutes.", file=sys.stderr, flush=True
    )
    if importlib.util.find_spec("ensurepip") is None:
        install_system_packages(["python3-venv"])
    if not any(VENV.glob("installed-*")):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    subprocess.run([*pip, "--editable", f".[{extras}]"], cwd=ROOT, stdout=sys.stderr, check=True)
    (VENV / f"installed-{extras}").write_text(state)


def main(arguments: list[str]) -> int:
    if arguments[:1] != ["test"]:
        opens_app = len(arguments) <= 1 and not "".join(arguments).startswith("-")
        install_system_packages(QT_PACKAGES.split() if opens_app else [])
        install_environment(QT)
        return subprocess.call([PYTHON, "-m", "sts_napari", *arguments])
    install_system_packages(f"{QT_PACKAGES} {DISPLAY_PACKAGES}".split())
    install_environment(f"{QT},test")
    command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    # A display of its own even on a desktop, where the real mouse would disturb the tests.
    if shutil.which("xvfb-run"):
        command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24", *command]
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    return subprocess.call(command, cwd=ROOT)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("sts-napari needs Python 3.11 or newer.")
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed at: {' '.join(map(str, error.cmd))}")
    except KeyboardInterrupt:
        sys.exit(130)
