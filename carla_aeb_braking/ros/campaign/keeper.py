"""A program that runs a shell command, and ends all that the command started when standard input closes.

That happens however the caller ends, even if it is killed outright. It needs only the standard library.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_POLL_PERIOD_S = 0.02
# Ctrl-C first: on that a launch file stops its nodes, and DDS frees its shared memory.
_STOP_SIGNALS = ((signal.SIGINT, 3.0), (signal.SIGTERM, 1.0), *[(signal.SIGKILL, 0.2)] * 10)


def descendants(ancestor: int) -> list[int]:
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(folder.name))
    found = [ancestor]
    for pid in found:
        found += children[pid]
    return found[1:]


def _has_children(statuses: dict[int, int]) -> bool:
    """Notes the exit status of those that have ended, as a shell gives it."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])
            statuses[ended[0]] = 128 - status if status < 0 else status
    except ChildProcessError:
        return False
    return True


def keep(command: str) -> int:
    # A process that leaves its parent, as a daemon does, then becomes our child.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    shell = os.posix_spawnp(
        "bash",
        ["bash", "-c", command],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setsigdef=(signal.SIGINT, signal.SIGPIPE),
    )
    statuses: dict[int, int] = {}
    while _has_children(statuses) and not statuses.get(shell):
        if select.select([sys.stdin], [], [], _POLL_PERIOD_S)[0]:
            break
    for number, patience_s in _STOP_SIGNALS:
        for pid in descendants(os.getpid()):
            with contextlib.suppress(OSError):
                os.kill(pid, number)
        deadline = time.monotonic() + patience_s
        while _has_children(statuses) and time.monotonic() < deadline:
            time.sleep(_POLL_PERIOD_S)
        if not _has_children(statuses):
            break
    return statuses.get(shell, 0)


if __name__ == "__main__":
    sys.exit(keep(sys.argv[1]))
