"""Whether any thread of some processes is at work, as Linux shows it in /proc."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

# What the kernel gives as the place where a thread waits, if it does not wait.
_RUNNING = b"0"
# A thread that has waited in one place for this long waits for work, and not for the result of any.
_LONGEST_PAUSE_S = 2.0
_FAST_DDS_VENDOR = (0x01, 0x0F)


def _read(path: str) -> bytes:
    """Empty if the thread has ended. It is called for each thread after each message, so it is kept bare."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 128)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def _threads(pids: Iterable[int]) -> list[str]:
    found: list[str] = []
    for pid in pids:
        with contextlib.suppress(OSError):
            names = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208 (a Path for each costs more than its reading)
            found += (f"/proc/{pid}/task/{name}/" for name in names)
    own = f"/{threading.get_native_id()}/"
    return [thread for thread in found if not thread.endswith(own)]


def is_running(pids: Iterable[int]) -> bool:
    return any(_state(thread) in (b"R", b"D") for thread in _threads(pids))


def has_ended(pid: int) -> bool:
    return _state(f"/proc/{pid}/") in (b"", b"Z")


def _state(folder: str) -> bytes:
    return _read(folder + "stat").rpartition(b")")[2][1:2]


def processes_behind(endpoint_ids: Iterable[Collection[int]]) -> set[int]:
    """The ROS processes of this host with these endpoints. Fast DDS puts 16 bits of the pid in each id."""
    ids = (tuple(each) for each in endpoint_ids)
    low_bits = {each[4] | each[5] << 8 for each in ids if each[:2] == _FAST_DDS_VENDOR}
    found = set()
    for pid in (int(folder.name) for folder in Path("/proc").glob("[0-9]*")):
        with contextlib.suppress(OSError):
            if pid & 0xFFFF in low_bits and b"librcl" in Path(f"/proc/{pid}/maps").read_bytes():
                found.add(pid)
    return found


class ThreadActivity:
    """A thread is at rest while it waits for a lock, or is where it mostly was while there was no work."""

    def __init__(self, pids: Collection[int]) -> None:
        self._pids = pids
        self._seen: dict[str, Counter[bytes]] = defaultdict(Counter)
        self._resting: dict[str, bytes] = {}
        self._paused_since: dict[tuple[str, bytes], float] = {}

    def note_rest(self) -> None:
        """Call it several times, while the processes have been given nothing to do."""
        for thread in _threads(self._pids):
            self._seen[thread][_read(thread + "wchan")] += 1
            self._resting[thread] = self._seen[thread].most_common(1)[0][0]

    def wakes_at_once(self, pids: Iterable[int]) -> bool:
        """No main thread of these processes looks for work between sleeps, or without pause."""
        return all(b"futex" in self._resting.get(f"/proc/{pid}/task/{pid}/", b"") for pid in pids)

    def is_at_rest(self) -> bool:
        threads = [each for each in _threads(self._pids) if self._resting.get(each) != _RUNNING]
        turns = [_read(thread + "schedstat") for thread in threads]
        places = ((thread, _read(thread + "wchan")) for thread in threads)
        busy = [
            (thread, place)
            for thread, place in places
            if place and b"futex" not in place and place != self._resting.get(thread)
        ]
        now = time.monotonic()
        self._paused_since = {each: self._paused_since.get(each, now) for each in busy if each[1] != _RUNNING}
        for (thread, place), since in self._paused_since.items():
            if now - since > _LONGEST_PAUSE_S:
                self._resting[thread] = place
        # A thread that ran while we looked may have woken one that we had already passed.
        return not busy and turns == [_read(thread + "schedstat") for thread in threads]
