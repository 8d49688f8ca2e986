"""The inside of a worker process: a task in, a result out, until the connection closes."""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import os
import random
import signal
import time
import traceback
from collections.abc import Generator, Iterator
from dataclasses import replace
from multiprocessing.connection import Connection

import numpy as np

from carla_aeb_braking.evaluation.avoidance import assess
from carla_aeb_braking.evaluation.campaign.files_read import file_watch
from carla_aeb_braking.evaluation.campaign.rehearsal import twin_for
from carla_aeb_braking.evaluation.campaign.task import PackedMap, Task
from carla_aeb_braking.evaluation.campaign.twins import CaseResult, Intervention, TwinRun
from carla_aeb_braking.evaluation.campaign.worker import Deadline
from carla_aeb_braking.evaluation.closed_loop import PolicyError
from carla_aeb_braking.evaluation.report import Playback
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites import Judge
from carla_aeb_braking.evaluation.summary import Summary, Verdict
from carla_aeb_braking.policies.catalog import describe_error
from carla_sensor_sim.command_line.exit_status import OUT_OF_MEMORY, end_with_parent
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.scenario.twin import TwinStage

_OF_A_REPEAT = ("seed", "verdict", "reasons", "collision", "collided_with", "impact_speed_kph", "margin_m")
unpacked = functools.lru_cache(maxsize=4)(PackedMap.unpack)


def serve(connection_descriptor: int, deadline_descriptor: int) -> None:
    end_with_parent(signal.SIGKILL)
    os.set_inheritable(connection_descriptor, False)
    # The log then shows where a policy crashed or hung.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    connection, deadline = Connection(connection_descriptor), Deadline(deadline_descriptor)
    with contextlib.suppress(EOFError, ConnectionError):
        connection.send(None)
        while True:
            connection.send(play_task(connection.recv(), deadline))


def play_task(task: Task, deadline: Deadline) -> RunResult:
    started = time.monotonic()
    play = task.player or _play_case
    result = _play_twin(task, task.twin, deadline) if task.twin else play(task, deadline)
    return replace(result, files_read=file_watch().take(), wall_time_s=time.monotonic() - started)


def _play_case(task: Task, deadline: Deadline) -> CaseResult:
    """Of several runs, the result is the first that has the case's verdict."""
    runs: list[CaseResult] = []
    most_failures = 1 + len(task.repeats) - task.passes_needed
    for each in (task, *task.repeats):
        runs.append(last := _play_run(each, deadline))
        verdicts = [run.verdict for run in runs]
        is_decided = (
            verdicts.count(Verdict.PASS) == task.passes_needed or verdicts.count(Verdict.FAIL) > most_failures
        )
        if is_decided or last.verdict is Verdict.ERROR:
            break
    if not task.repeats:
        return last
    return replace(
        runs[verdicts.index(last.verdict)],
        repeats=[{key: entry[key] for key in _OF_A_REPEAT} for entry in map(CaseResult.entry, runs)],
        twins=() if last.verdict is Verdict.ERROR else tuple(twin for run in runs for twin in run.twins),
    )


def _play_run(task: Task, deadline: Deadline) -> CaseResult:
    judge = Judge(task.case)
    summary, playback, twin, first = judge.summary, None, None, Intervention()
    with noting_faults(summary):
        stage = Stage(task.case.scene, road_map := unpacked(task.road_map), task.seed, task.rig)
        start, playback = stage.without_sensors(), Playback(stage, task.parameters.valid_max)
        for row in rows_of(task, stage, deadline):
            judge.add(row)
            playback.add(row)
            first.add(row)
        assess(summary, start, task.parameters.cruise_throttle)
        judgement = judge.judgement()
        # A policy that failed by doing nothing has earned nothing that a twin could take away.
        has_earned = first.kind or judgement.verdict is Verdict.PASS
        if task.case.criteria.twin and has_earned and not summary.faults:
            twin = twin_for(task, road_map, summary, first.time_s)
    if summary.faults:
        result = CaseResult(Verdict.ERROR, summary, summary.faults)
    else:
        result = CaseResult(
            judgement.verdict, summary, list(judgement.reasons), judgement.measures, missed=judgement.missed
        )
    has_escaped = summary.conflict and not (summary.collision or summary.collision_course)
    # A test driver who follows perception stops with no help from the policy.
    if twin and has_escaped and not first.kind and task.case.scene.ego.stop_short_m is None:
        how = "only because a fault lifted the throttle" if summary.degraded else "with no warning or braking"
        result = result.unearned("unearned", f"Avoided the contact {how}.")
    encoded = playback.encoded() if playback and summary.states else None
    return replace(result, playback=encoded, seed=task.seed, twins=(twin,) if twin else ())


def _play_twin(task: Task, twin: TwinRun, deadline: Deadline) -> RunResult:
    """Ends at the first intervention, so that the result holds for every shorter twin of the same drive."""
    summary, first = Summary(), Intervention()
    with noting_faults(summary):
        stage = TwinStage(task.case.scene, unpacked(task.road_map), task.seed, task.rig, twin.without)
        playback = Playback(stage, task.parameters.valid_max, twin.without)
        with contextlib.closing(rows_of(task, stage, deadline)) as rows:
            for row in rows:
                playback.add(row)
                summary.duration_s = round(row.truth.time_s, 6)
                first.add(row)
                if first.kind or summary.duration_s >= twin.duration_s:
                    break
    if summary.faults:
        return RunResult(Verdict.ERROR, summary, summary.faults)
    if first.kind:
        return RunResult(Verdict.FAIL, summary, playback=playback.encoded(), twin={"drew": first.kind})
    return RunResult(Verdict.PASS, summary)


def rows_of(task: Task, stage: Stage, deadline: Deadline) -> Generator[TraceRow, None, None]:
    random.seed(task.seed)
    np.random.seed(task.seed)  # noqa: NPY002 (for a policy that draws from the global generator)
    watch = functools.partial(deadline.in_policy, task.timeout_s)
    with contextlib.closing(task.system.play(stage, task, watch)) as rows:
        for row in rows:
            deadline.renew()
            yield row


@contextlib.contextmanager
def noting_faults(summary: Summary) -> Iterator[None]:
    try:
        yield
    except (PolicyError, InputError) as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        summary.faults.append(str(error))
    except MemoryError:
        summary.faults.append(f"the worker {OUT_OF_MEMORY}")
    except Exception as error:
        traceback.print_exc()
        summary.faults.append(f"the simulator raised {describe_error(error)}")
