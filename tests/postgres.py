"""A PostgreSQL server of the tests' own, on the loopback address, which they may crash."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

PASSWORD = "Planted-pass@word"


def programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).parent if found else None


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "password").write_text(PASSWORD)
        self._run(
            "initdb",
            "-U",
            "team",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                "unix_socket_directories = ''\nfsync = off\n"
            )
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        """Its URL, without the password."""
        name, server = f"p{uuid.uuid4().hex}", f"postgresql://team@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", password=PASSWORD, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *words):
        command = [programs() / program, *words, "--pgdata=data"]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )
