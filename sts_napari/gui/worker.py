"""A job in a process of its own (see `sts_napari.jobs`)."""

import json
import sys
from typing import Any

from qtpy.QtCore import QObject, QProcess, QProcessEnvironment, Signal

from sts_napari.progress import Outcome, Question
from sts_napari.project.project import Project

DIED = "It stopped unexpectedly; the computer may have run out of memory. No work was lost."
RESUMES = "Retraining will go on from where it stopped."


class Worker(QObject):
    message = Signal(dict)
    ended = Signal(object)  # an Outcome, always exactly once

    def __init__(self, project: Project, job: str, **details: Any) -> None:
        super().__init__()
        self.job = job
        self._outcome: Outcome | None = None
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        # Idle threads that spin would take the processor from the window and the other workers.
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("OMP_WAIT_POLICY", "PASSIVE")
        environment.insert("OPENBLAS_NUM_THREADS", "1")
        self._process.setProcessEnvironment(environment)
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._end)
        self._process.errorOccurred.connect(self._error)
        self._process.start(sys.executable, ["-P", "-m", "sts_napari.jobs"])
        self.send(job=job, project=str(project.folder), **details)

    @property
    def pid(self) -> int:
        return int(self._process.processId())

    def send(self, **message: Any) -> None:
        self._process.write(json.dumps(message).encode() + b"\n")

    def cancel(self) -> None:
        self._outcome = self._outcome or Outcome("Cancelled.")
        self._process.closeWriteChannel()

    def kill(self) -> None:
        """End it now and say nothing. Workers write atomically, so this is always safe."""
        self._process.blockSignals(True)
        self._process.kill()
        self._process.waitForFinished(3000)

    def _read(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine())
            if not line.startswith(b"{"):
                continue  # something that Python printed while starting
            message = json.loads(line)
            if "outcome" in message:
                asked = [Question(*one) for one in message["outcome"].pop("questions")]
                self._outcome = Outcome(**message["outcome"], questions=asked)
            elif "failure" in message:
                self._outcome = Outcome(problems=[message["failure"]])
            else:
                self.message.emit(message)

    def _error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.ended.emit(
                Outcome(problems=[f"Python could not be started: {self._process.errorString()}"])
            )

    def _end(self, *_: object) -> None:
        self._read()
        words = f"{DIED} {RESUMES}" if self.job == "train" else DIED
        self.ended.emit(self._outcome or Outcome(problems=[words]))
