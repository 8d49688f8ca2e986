"""Batches of commands. Each command is answered by itself, and one that fails does not stop the rest."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.calls.table import CALLS, REFUSALS, Caller, Reply, UnservedError, call
from carla_sensor_sim.server.episode import MAX_ANCESTORS
from carla_sensor_sim.server.shapes import (
    BLUEPRINT,
    TRANSFORM,
    anything,
    fields_of,
    flag,
    list_of,
    number,
    optional,
    record,
    whole,
)
from carla_sensor_sim.world.actors import Actor, Walker
from carla_sensor_sim.world.vehicle import Vehicle

_SPAWN, _DESTROY, _WALKER_STATE, _AUTOPILOT, _LIGHT_STATE = 0, 1, 7, 16, 18
# The other commands take the arguments of a call.
_CALLS = {
    _DESTROY: "destroy_actor",
    2: "apply_control_to_vehicle",
    3: "apply_ackermann_control_to_vehicle",
    4: "apply_control_to_walker",
    5: "apply_physics_control",
    6: "set_actor_transform",
    8: "set_actor_target_velocity",
    9: "set_actor_target_angular_velocity",
    10: "add_actor_impulse",
    11: "add_actor_force",
    12: "add_actor_angular_impulse",
    13: "add_actor_torque",
    14: "set_actor_simulate_physics",
    15: "set_actor_enable_gravity",
    17: "show_vehicle_debug_telemetry",
    _LIGHT_STATE: "set_vehicle_light_state",
    19: "set_actor_location",
    21: "set_traffic_light_state",
}
_FUTURE_ACTOR = 0

_COMMAND = record(anything, fields_of(whole, list_of(anything)))
# The client leaves the kind of attachment uninitialised, so every one is rigid.
_SPAWNING = fields_of(BLUEPRINT, TRANSFORM, optional(whole), anything, anything, list_of(anything))
_SUBJECT = record(int, whole)
_WALKING = fields_of(whole, TRANSFORM, number)


@call(list_of(anything), flag, reply=Reply.BARE)
def apply_batch(caller: Caller, commands: list[Any], do_tick: bool) -> list[Any]:
    stepped = _stepped_together(caller, commands)
    answers = [
        Reply.VALUE.success(stepped[place])
        if place in stepped
        else _answer(caller, command, _FUTURE_ACTOR, 0)
        for place, command in enumerate(commands)
    ]
    if do_tick:
        caller.simulation.cue_tick()
    return answers


def _stepped_together(caller: Caller, commands: list[Any]) -> dict[int, int]:
    """The client's crowd sends a batch of walkers' states in every tick. Gives the ids moved, by place."""
    try:
        rows = [
            (id, x, y, z, pitch, yaw, roll, speed)
            for ((index, (id, ((x, y, z), (pitch, yaw, roll)), speed)),) in commands
            if index == _WALKER_STATE and type(id) is int and 0 < id < 2**32
        ]
    except (TypeError, ValueError):  # Another kind of command, or a bad one.
        return {}
    ids = [row[0] for row in rows]
    if not rows or len(set(ids)) < len(commands) or {*map(type, itertools.chain(*rows))} != {int, float}:
        return {}
    is_moved = caller.simulation.episode.crowd.step(np.array(rows))
    return {place: ids[place] for place in np.flatnonzero(is_moved).tolist()}


def _answer(caller: Caller, command: Any, future_id: int, depth: int) -> Any:
    index = None
    try:
        index, fields = _COMMAND(command)
        if index == _SPAWN:
            return Reply.VALUE.success(_spawn(caller, fields, future_id, depth))
        actor_id = _SUBJECT(fields) or future_id
        if index != _DESTROY:
            caller.simulation.episode.actor(actor_id, Actor)
        _run(caller, index, [actor_id, *fields[1:]])
        return Reply.VALUE.success(actor_id)
    except REFUSALS as error:
        # Scripts destroy an actor twice as they clean up, and have lost nothing by it.
        # They also turn the autopilot off for all that they spawn, be it a vehicle or not.
        is_idle = index == _DESTROY or (index == _AUTOPILOT and fields[1:] == [False])
        is_lost = not is_idle and (depth > 0 or not caller.is_waiting)
        report = caller.dropped if is_lost or isinstance(error, UnservedError) else caller.notice
        report(f"apply_batch: {error}")
        return Reply.VALUE.failure(str(error))


def _spawn(caller: Caller, fields: list[Any], future_id: int, depth: int) -> int:
    """The new actor's id is the answer even if a chained command fails, or it could never be destroyed."""
    if depth > MAX_ANCESTORS:
        raise InputError(f"commands nest {MAX_ANCESTORS} deep at most")
    blueprint, transform, parent_id, _, _, chained = _SPAWNING(fields)
    actor = caller.simulation.episode.spawn(
        blueprint, transform, future_id if parent_id == _FUTURE_ACTOR else parent_id
    )
    for command in chained:
        _answer(caller, command, actor.id, depth + 1)
    return actor.id


def _run(caller: Caller, index: int, fields: list[Any]) -> None:
    episode = caller.simulation.episode
    if index == _AUTOPILOT:
        episode.actor(fields[0], Vehicle)  # On this answer the client hands it to its Traffic Manager.
    elif index == _WALKER_STATE:
        actor_id, pose, speed = _WALKING(fields)
        episode.crowd.lead(episode.actor(actor_id, Walker), pose, speed)
    elif (name := _CALLS.get(index, f"command {index}")) in CALLS:
        CALLS[name](caller, [fields[0], fields[1:]] if index == _LIGHT_STATE else fields)
    else:
        raise UnservedError(f"{name} is not supported by carla-sim")
