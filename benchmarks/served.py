"""``carla-sim serve`` in a process of its own, on free loopback ports. It needs Linux."""

from __future__ import annotations

import contextlib
import ctypes
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

HOST = "127.0.0.1"
_SET_PARENT_DEATH_SIGNAL = 1


class Usage(NamedTuple):
    resident_mib: float
    threads: int
    descriptors: int


@dataclass(frozen=True)
class Served:
    process: subprocess.Popen[str]
    port: int

    def usage(self) -> Usage:
        folder = Path("/proc", str(self.process.pid))
        status = dict(re.findall(r"(\w+):\s+(\d+)", (folder / "status").read_text()))
        return Usage(int(status["VmRSS"]) / 1024, int(status["Threads"]), len([*(folder / "fd").iterdir()]))


@contextlib.contextmanager
def served(town: str | Path = "town", *flags: str, **options: Any) -> Iterator[Served]:
    """``options`` are those of `subprocess.Popen`."""
    command = [sys.executable, "-m", "carla_sensor_sim.cli", "serve", "--port", "0", "--town", str(town)]
    prctl = ctypes.CDLL(None).prctl  # The client can crash this process, and the server must not outlive it.
    options["preexec_fn"] = lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout
            found = re.fullmatch(rf"Serving .* on {re.escape(HOST)}:(\d+)\n", process.stdout.readline())
            if not found:
                raise OSError(f"the server did not start on {HOST}")
            yield Served(process, int(found[1]))
        finally:
            process.kill()
