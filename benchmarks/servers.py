"""Start Slopewise or a peer on a free loopback port, and watch its memory."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    launched: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def serving(who: str, *files: Path) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = {
        "Slopewise": [sys.executable, "-m", "slopewise", *files, "--no-browser", "--port", port],
        "plain Dash": [sys.executable, PEERS / "plain_dash.py", *files, port],
        "Shiny": ["Rscript", PEERS / "shiny.R", *files, port],
    }[who]
    with tempfile.TemporaryDirectory() as folder:
        launched, quiet = time.perf_counter(), subprocess.DEVNULL
        settings = os.environ | {"SLOPEWISE_DATA_FOLDER": folder, "SLOPEWISE_REQUIRE_KEY": "off"}
        process = psutil.Popen(
            list(map(str, command)), stdout=quiet, stderr=None if who == "Slopewise" else quiet, env=settings
        )
        try:
            while not _listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{who} did not start.")
                time.sleep(0.01)
            yield Server(port, process, launched)
        finally:
            process.kill()
            process.wait()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class AddedMemory:
    """The most that a process grows while the block runs, in bytes."""

    def __init__(self, process: psutil.Process) -> None:
        self.process, self.bytes, self._done = process, 0, threading.Event()

    def __enter__(self) -> AddedMemory:
        self._start = self.process.memory_info().rss
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def _watch(self) -> None:
        while not self._done.wait(0.003):
            self.bytes = max(self.bytes, self.process.memory_info().rss - self._start)

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
