"""A process that plays runs, and is replaced when a policy takes it down."""

from __future__ import annotations

import contextlib
import fcntl
import mmap
import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing import Pipe

from carla_aeb_braking.evaluation.campaign.task import Task
from carla_aeb_braking.evaluation.result import RunResult

_DEADLINE = struct.Struct("d?")
_SIMULATOR_PATIENCE_S = 900.0
"""For imports, a large map and a first compile on a busy machine."""
POLL_PERIOD_S = 0.1
_LAST_WORDS_S = 2.0
_MAX_LOG_BYTES = 1 << 16
_ENDED_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM)
# Not a pool library: those time a whole task, not a tick, and multiprocessing refuses children to a daemon
# process such as a Dask worker.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[3:]
from carla_sensor_sim.command_line.program_import import import_program
import_program("carla_aeb_braking.evaluation.campaign.worker_main").serve(int(sys.argv[1]), int(sys.argv[2]))
"""
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class Deadline:
    """Shared memory: when the process must next be heard from, and whether the policy is at work."""

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, _DEADLINE.size)
        self._memory = mmap.mmap(descriptor, _DEADLINE.size)

    def read(self) -> tuple[float, bool]:
        return _DEADLINE.unpack(self._memory)

    def renew(self) -> None:
        self._memory[:] = _DEADLINE.pack(time.monotonic() + _SIMULATOR_PATIENCE_S, False)

    @contextlib.contextmanager
    def in_policy(self, timeout_s: float) -> Iterator[None]:
        self._memory[:] = _DEADLINE.pack(time.monotonic() + timeout_s, True)
        try:
            yield
        finally:
            self.renew()


class Worker:
    """`submit` a task, then call `result` until there is one. It ends with the thread that uses it."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # The mode does not set it, and each run's log would begin with as many zero bytes as came before.
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        self._shared = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._deadline = Deadline(self._shared.fileno())
        self._task: Task | None = None
        self._second_try = False
        self._start()

    def fileno(self) -> int:
        return self._connection.fileno()

    def submit(self, task: Task) -> None:
        self._task, self._second_try = task, False
        if self._process.poll() is not None:
            self._restart()
        elif self._ready:
            self._send()

    def result(self, wait_s: float = 0.0) -> RunResult | None:
        try:
            if self._connection.poll(wait_s):
                return self._receive()
        except (EOFError, OSError):
            return self._after_death()
        if self._process.poll() is not None:  # A child of the policy's holds the connection open.
            return self._after_death()
        due, in_policy = self._deadline.read()
        if time.monotonic() < due:
            return None
        assert self._task
        self._process.terminate()
        self._end()
        if in_policy:
            return self._broken(f"the policy hung: no answer in {self._task.timeout_s:g} s")
        return self._broken(f"the run made no progress in {_SIMULATOR_PATIENCE_S:g} s")

    def hang_up(self) -> None:
        """An idle process leaves by itself, so that DDS can tidy up. A busy one is killed."""
        self._connection.close()
        if (self._task or not self._ready) and self._process.poll() is None:
            self._process.kill()

    def close(self) -> None:
        self.hang_up()
        self._end()
        self._log.close()
        self._shared.close()

    def _start(self) -> None:
        self._ready = False
        self._deadline.renew()
        self._connection, theirs = Pipe()
        descriptors = (theirs.fileno(), self._shared.fileno())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _PROGRAM, *map(str, descriptors), *filter(None, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=descriptors,
                env=_ENVIRONMENT | os.environ,
                start_new_session=True,
            )
        self._ended = False

    def _restart(self) -> None:
        self._end()
        self._connection.close()
        self._start()

    def _end(self) -> None:
        """Waits a moment for the process, then kills it and all that it started."""
        if self._ended:
            return
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_LAST_WORDS_S)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._ended = True

    def _send(self) -> None:
        self._log.truncate(0)
        self._deadline.renew()
        with contextlib.suppress(ConnectionError):  # `result` finds that it has died.
            self._connection.send(self._task)

    def _receive(self) -> RunResult | None:
        message = self._connection.recv()
        if self._ready:
            return self._finish(message)
        self._ready = True
        self._send()
        return None

    def _after_death(self) -> RunResult | None:
        self._end()
        status = self._process.returncode
        if status in _ENDED_FROM_OUTSIDE and not self._second_try:
            self._second_try = True
            self._restart()
            return None
        who = "the policy" if self._deadline.read()[1] else "the worker"
        if status == -signal.SIGKILL:
            return self._broken(f"{who} was killed twice, as when memory runs out")
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        return self._broken(f"{who} {how}")

    def _broken(self, fault: str) -> RunResult:
        return self._finish(RunResult.broken(fault))

    def _finish(self, result: RunResult) -> RunResult:
        self._task = None
        start = max(os.fstat(self._log.fileno()).st_size - _MAX_LOG_BYTES, 0)
        log = os.pread(self._log.fileno(), _MAX_LOG_BYTES, start)
        return replace(result, log=log.decode(errors="replace"))
