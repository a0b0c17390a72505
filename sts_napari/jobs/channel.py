"""A worker's line to the window: one JSON object a line, on standard input and output."""

import _thread
import json
import os
import queue
import sys
import threading
import time
from typing import Any

Message = dict[str, Any]
GRACE_SECONDS = 3


class Channel:
    """When the window closes the line, or dies, the worker is interrupted and then ends."""

    def __init__(self) -> None:
        self.inbox: queue.Queue[Message] = queue.Queue()
        # Private copies: a library's print must not garble a message, and on Windows a thread
        # that waits on the real standard input blocks the loading of DLLs.
        self._in = os.fdopen(os.dup(0), "rb", buffering=0)
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, **message: Any) -> None:
        self._out.write(json.dumps(message).encode() + b"\n")
        self._out.flush()

    def _listen(self) -> None:
        pending = b""
        while chunk := self._in.read(1 << 20):
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                self.inbox.put(json.loads(line))
        _thread.interrupt_main()
        self.inbox.put({})  # wakes a worker that waits for a message
        time.sleep(GRACE_SECONDS)
        sys.stderr.flush()
        os._exit(1)
