"""Calls that record the world, ask about a recording, and replay one."""

from __future__ import annotations

from collections.abc import Callable

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.calls.table import Caller, Reply, call
from carla_sensor_sim.server.recording import summaries
from carla_sensor_sim.server.recording.log_file import LogFile
from carla_sensor_sim.server.recording.replayer import ReplayRequest
from carla_sensor_sim.server.shapes import TRANSFORM, flag, number, text, whole
from carla_sensor_sim.world.actors import check_pose

_MAX_TIME_FACTOR = 1000.0


def _answer(caller: Caller, name: str, use: Callable[[LogFile], str]) -> str:
    """CARLA answers a missing or foreign file with a text, and its examples do not expect an error."""
    try:
        log = caller.simulation.recordings.folder.read(name)
    except InputError as error:
        caller.dropped(str(error))
        return f"{error}\n"
    return use(log)


@call(text, flag, note="The file is inside the folder of `--recordings`")
def start_recorder(caller: Caller, name: str, additional_data: bool) -> str:
    path = caller.simulation.recordings.record(caller.simulation.episode, name, additional_data)
    caller.notice(
        f"recording to {path}"
    )  # Few scripts show the answer, and it may not be the path they gave.
    return str(path)


@call(reply=Reply.VOID)
def stop_recorder(caller: Caller) -> None:
    caller.simulation.recordings.stop_recorder()


@call(text, flag)
def show_recorder_file_info(caller: Caller, name: str, show_all: bool) -> str:
    return _answer(caller, name, lambda log: summaries.file_info(log, show_all))


@call(text, whole, whole)
def show_recorder_collisions(caller: Caller, name: str, first: int, second: int) -> str:
    return _answer(caller, name, lambda log: summaries.collisions(log, chr(first % 256), chr(second % 256)))


@call(text, number, number)
def show_recorder_actors_blocked(caller: Caller, name: str, seconds: float, centimetres: float) -> str:
    return _answer(caller, name, lambda log: summaries.blocked_actors(log, seconds, centimetres))


@call(text, number, number, whole, flag, TRANSFORM)
def replay_file(
    caller: Caller, name: str, start: float, duration: float, follow_id: int, sensors: bool, offset: Transform
) -> str:
    simulation = caller.simulation
    check_pose(offset)

    def replay(log: LogFile) -> str:
        if not len(log):
            caller.dropped(nothing := f"{log.path}: it has no whole frame to replay")
            return f"{nothing}\n"
        lines = [f"Replaying File: {log.path}"]
        if _town(log.map_name) != _town(simulation.episode.map_name):
            simulation.load(log.map_name, reset_settings=False)
            lines.append(f"Loading map {log.map_name}")
        request = ReplayRequest(start, duration, follow_id, offset, sensors)
        lines += simulation.recordings.replay(simulation.episode, log, request, caller.dropped)
        return "\n".join([*lines, ""])

    return _answer(caller, name, replay)


def _town(map_name: str) -> str:
    return map_name.rpartition("/")[2].removesuffix("_Opt")


@call(flag, reply=Reply.VOID)
def stop_replayer(caller: Caller, keep_actors: bool) -> None:
    caller.simulation.recordings.stop_replayer(keep_actors)


@call(number, reply=Reply.VOID)
def set_replayer_time_factor(caller: Caller, factor: float) -> None:
    if not 0 <= factor <= _MAX_TIME_FACTOR:
        raise InputError(f"the time factor must be from 0 to {_MAX_TIME_FACTOR:g}, not {factor:g}")
    caller.simulation.recordings.settings.time_factor = factor


@call(flag, reply=Reply.VOID)
def set_replayer_ignore_hero(caller: Caller, is_ignored: bool) -> None:
    caller.simulation.recordings.settings.ignores_hero = is_ignored


@call(flag, reply=Reply.VOID)
def set_replayer_ignore_spectator(caller: Caller, is_ignored: bool) -> None:
    caller.simulation.recordings.settings.ignores_spectator = is_ignored
