"""Playing what is left of a plan, on this machine's cores or on a cluster."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from multiprocessing.connection import wait

from carla_aeb_braking.evaluation.campaign.cluster import Cluster
from carla_aeb_braking.evaluation.campaign.plan import Plan
from carla_aeb_braking.evaluation.campaign.store import Store
from carla_aeb_braking.evaluation.campaign.task import Task
from carla_aeb_braking.evaluation.campaign.twins import CaseResult, TwinRun, shared
from carla_aeb_braking.evaluation.campaign.worker import POLL_PERIOD_S, Worker
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.catalog import ROS_POLICY
from carla_sensor_sim.command_line.progress import progress_bar


def play_remaining(plan: Plan, store: Store, cluster: Cluster | None) -> None:
    """The cases come first, since how long they last decides which of them can share a twin."""
    for over_ros in (True, False):
        systems = [index for index, each in enumerate(plan.systems) if (each.name == ROS_POLICY) == over_ros]
        jobs = plan.options.ros_jobs if over_ros else plan.options.jobs
        with contextlib.closing(LocalWorkers(jobs)) as local:
            if systems:
                workers = cluster if cluster and not over_ros else local
                _play_cases(plan, store, workers, over_ros)
                _play_twins(plan, store, workers, systems)


def _play_cases(plan: Plan, store: Store, workers: Cluster | LocalWorkers, over_ros: bool) -> None:
    """A run that broke is played again, since the cause may have been the machine's.

    So is a ROS node's, since nothing tells whether the node is the same.
    """
    verdicts: Counter[str] = Counter()
    remaining = []
    for run in (run for run in plan if (run.system.name == ROS_POLICY) == over_ros):
        kept = store.load(run)
        if kept and kept.verdict is not Verdict.ERROR and not over_ros:
            verdicts[_standing(kept)] += 1
        else:
            remaining.append(run.number)
    with progress_bar(None, verdicts.total() + len(remaining), "run", verdicts.total()) as bar:
        for number, result in workers.play((number, plan.task(plan[number])) for number in remaining):
            store.save(plan[number], result)
            verdicts[_standing(result)] += 1
            bar.set_postfix(verdicts, refresh=False)
            bar.update()


def _standing(result: RunResult) -> str:
    is_open = isinstance(result, CaseResult) and any(twin.is_due for twin in result.twins)
    return "twin due" if is_open and result.verdict is Verdict.PASS else result.verdict


def _play_twins(plan: Plan, store: Store, workers: Cluster | LocalWorkers, systems: list[int]) -> None:
    """Only runs of one system and one seed share twins, so only those are held at a time."""
    alike = [plan.numbers_of(system, seed) for system in systems for seed in range(plan.options.seeds)]
    in_flight: dict[int, list[tuple[int, TwinRun]]] = {}

    def groups() -> Iterator[list[tuple[int, TwinRun]]]:
        for numbers in alike:
            twins = ((number, twin) for number in numbers for twin in store.kept(plan[number]).twins)
            yield from shared((number, twin) for number, twin in twins if twin.is_due)

    def tasks() -> Iterator[tuple[int, Task]]:
        for key, group in enumerate(groups()):
            in_flight[key], (number, longest) = group, group[0]
            yield key, plan.twin_task(plan[number], longest)

    if count := sum(1 for _ in groups()):
        with progress_bar(None, count, "twin") as bar:
            for key, played in workers.play(tasks()):
                for number, twin in in_flight.pop(key):
                    store.save_twin(plan[number], twin, played)
                bar.update()


class LocalWorkers:
    """Up to ``jobs`` processes on this machine, or one a core. Each starts when it is first needed."""

    def __init__(self, jobs: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._jobs = jobs or cores
        self._workers: list[Worker] = []

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for worker in self._workers:
                stack.callback(worker.close)
            for worker in self._workers:  # All are told before any is waited for.
                stack.callback(worker.hang_up)

    def play(self, tasks: Iterable[tuple[int, Task]]) -> Generator[tuple[int, RunResult], None, None]:
        """Gives each task's number with its result, as they finish."""
        waiting = iter(tasks)
        busy: dict[Worker, int] = {}
        for index, (number, task) in enumerate(itertools.islice(waiting, self._jobs)):
            if index == len(self._workers):
                self._workers.append(Worker())
            self._workers[index].submit(task)
            busy[self._workers[index]] = number
        while busy:
            wait([worker.fileno() for worker in busy], POLL_PERIOD_S)
            for worker in list(busy):
                if result := worker.result():
                    finished = busy.pop(worker)
                    if following := next(waiting, None):
                        busy[worker] = following[0]
                        worker.submit(following[1])
                    yield finished, result
