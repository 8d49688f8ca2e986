"""The wait while kernels are compiled: it is shown, and processes share the work."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import functools
import gc
import itertools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numba
from numba.core import event

from carla_sensor_sim.rays.kernel_list import called_with

_KERNELS_A_LINE = 10
_MOST_PROCESSES = 8  # More would only wait for the largest kernel.
_BYTES_A_PROCESS = 600e6
_CONTROL_GROUP = Path("/sys/fs/cgroup")
# No kernel takes this long, so its process has been stopped, as by Ctrl-Z or a debugger.
_PATIENCE_S, _POLL_S = 60.0, 0.05
_WORKER = "import sys; sys.path[:] = {!r}; import carla_sensor_sim.rays.compile_worker as w; w.work({}, {})"

_claims: dict[str, IO[bytes]] = {}
_workers: dict[int, subprocess.Popen[bytes]] = {}
_kernels = itertools.count(1)


class _CollectorPause(event.Listener):
    """Holds back the garbage collector while a kernel compiles, which saves about a tenth of the time."""

    def __init__(self) -> None:
        self._was_collecting: list[bool] = []

    def on_start(self, _: event.Event) -> None:
        self._was_collecting.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._was_collecting and self._was_collecting.pop():
            gc.enable()


def await_kernel(name: str, folder: str, load: Callable[[], Any]) -> Any:
    """For a kernel that is not in the cache: what ``load`` gives once no other process is compiling it.

    With None this process is to compile it, and then to `release` it. ``folder`` is for the locks.
    """
    announce(True)
    if (count := next(_kernels)) % _KERNELS_A_LINE == 0:
        print(f"Compiling: {count} kernels so far.", file=sys.stderr, flush=True)
    if called_with(name):
        _tell_workers(name, folder)
    given_up = time.monotonic() + _PATIENCE_S
    with contextlib.suppress(OSError):  # The folder allows no locks.
        while not claim(name, folder) and time.monotonic() < given_up:
            time.sleep(_POLL_S)
    return load()


def claim(name: str, folder: str) -> bool:
    """A kernel waits only for those that it calls, so no two processes can wait for each other."""
    if name not in _claims and (lock := _locked(Path(folder, f"{name.replace(':', '.')}.lock"))):
        _claims[name] = lock
    return name in _claims


def release(name: str) -> None:
    if lock := _claims.pop(name, None):
        with lock:
            fcntl.flock(lock, fcntl.LOCK_UN)  # A forked child may have the file open too.


def _locked(path: Path) -> IO[bytes] | None:
    """None if it is taken. The lock ends with the file or the process."""
    with contextlib.suppress(BlockingIOError), contextlib.ExitStack() as unless_locked:
        file = unless_locked.enter_context(path.open("ab"))
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        unless_locked.pop_all()
        return file
    return None


def _most_processes() -> int:
    """A container's limits count too. Without one, their files say "max"."""
    limits = [numba.config.NUMBA_NUM_THREADS, _MOST_PROCESSES]  # type: ignore[attr-defined]
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, (_CONTROL_GROUP / "cpu.max").read_text().split())
        limits.append(quota / period)
    with contextlib.suppress(OSError, ValueError):
        limits.append(int((_CONTROL_GROUP / "memory.max").read_text()) / _BYTES_A_PROCESS)
    return int(min(limits))


def _tell_workers(name: str, folder: str) -> None:
    """A worker holds the lock of its core, so the processes that share a cache start one set between them."""
    cores = _most_processes()
    for core in range(1, cores):
        if core in _workers and _workers[core].poll() is not None:
            _stop(_workers.pop(core))
        with contextlib.suppress(OSError):  # Without a worker, this process compiles it all.
            if core not in _workers and (lock := _locked(Path(folder, f"core-{core}.lock"))):
                with lock:
                    _workers[core] = _start(core, cores, lock)
            if core in _workers:
                os.write(_workers[core].stdin.fileno(), f"{name}\n".encode())  # type: ignore[union-attr]


def _start(core: int, cores: int, lock: IO[bytes]) -> subprocess.Popen[bytes]:
    # Not the working folder, which may have changed since this package was found in it.
    path = [*map(str, filter(None, sys.path)), str(Path(__file__).parents[2])]
    worker = subprocess.Popen(
        [sys.executable, "-c", _WORKER.format(path, core, cores)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock.fileno()],
        env=os.environ | {"NUMBA_NUM_THREADS": "1"},
    )
    threading.Thread(target=worker.wait, daemon=True).start()  # Or an idle one would end as a zombie.
    atexit.register(_stop, worker)
    return worker


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with worker:
        worker.kill()


@functools.cache
def announce(cached: bool) -> None:
    later = "later runs reuse them" if cached else "set NUMBA_CACHE_DIR to a writable folder to keep them"
    print(
        f"Compiling the simulator's kernels, which can take a minute; {later}.", file=sys.stderr, flush=True
    )
    event.register("numba:compile", _CollectorPause())
