"""Playing tasks on this machine's cores."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Generator, Iterable
from multiprocessing.connection import wait

from carla_aeb_braking.evaluation.campaign.task import Outcome, Task
from carla_aeb_braking.evaluation.campaign.worker import POLL_PERIOD_S, Worker


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def play_locally(tasks: Iterable[tuple[int, Task]], jobs: int) -> Generator[tuple[int, Outcome], None, None]:
    """Gives each task's number with its outcome, as they finish. Closing it ends the workers."""
    waiting = iter(tasks)
    busy: dict[Worker, int] = {}
    with contextlib.ExitStack() as stack:
        for number, task in itertools.islice(waiting, jobs):
            worker = stack.enter_context(contextlib.closing(Worker()))
            worker.submit(task)
            busy[worker] = number
        for worker in busy:  # All are told before any is waited for.
            stack.callback(worker.hang_up)
        while busy:
            wait([worker.fileno() for worker in busy], POLL_PERIOD_S)
            for worker in list(busy):
                if outcome := worker.outcome():
                    finished = busy.pop(worker)
                    if following := next(waiting, None):
                        busy[worker] = following[0]
                        worker.submit(following[1])
                    else:
                        worker.hang_up()
                    yield finished, outcome
