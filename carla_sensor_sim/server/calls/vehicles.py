"""Calls about a vehicle's doors, wheels, instruments and physics."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.server.calls.table import Caller, Reply, call, idle_calls
from carla_sensor_sim.server.fleet.fittings import Fittings
from carla_sensor_sim.server.shapes import PHYSICS, fields_of, number, whole
from carla_sensor_sim.world.physics.physics_control import VehiclePhysicsControl

_NO_GAINS = "the controller inverts the vehicle's model, and has no gains"
_POSED = "with physics off. The getter gives it back, and no sensor sees it"


def _fittings(caller: Caller, vehicle_id: int) -> Fittings:
    return caller.simulation.episode.fittings(vehicle_id)


@call(whole)
def get_physics_control(caller: Caller, vehicle_id: int) -> VehiclePhysicsControl:
    return _fittings(caller, vehicle_id).physics_control()


@call(
    whole,
    PHYSICS,
    reply=Reply.VOID,
    note="[seven fields act](python-api.md#vehiclephysicscontrol), and the rest are kept",
)
def apply_physics_control(caller: Caller, vehicle_id: int, control: VehiclePhysicsControl) -> None:
    _fittings(caller, vehicle_id).apply_physics_control(control)


@call(whole, note="the wheels share the load evenly and never spin, and there is one gear")
def get_telemetry_data(caller: Caller, vehicle_id: int) -> list[Any]:
    return _fittings(caller, vehicle_id).telemetry()


@call(whole, whole, reply=Reply.VOID, note="sensors see an open door, and nothing hits it")
def open_vehicle_door(caller: Caller, vehicle_id: int, door: int) -> None:
    _fittings(caller, vehicle_id).set_door(door, True)


@call(whole, whole, reply=Reply.VOID)
def close_vehicle_door(caller: Caller, vehicle_id: int, door: int) -> None:
    _fittings(caller, vehicle_id).set_door(door, False)


@call(whole, whole)
def get_wheel_steer_angle(caller: Caller, vehicle_id: int, wheel: int) -> float:
    return _fittings(caller, vehicle_id).wheel_angle("steer", wheel)


@call(whole, whole)
def get_wheel_pitch_angle(caller: Caller, vehicle_id: int, wheel: int) -> float:
    return _fittings(caller, vehicle_id).wheel_angle("pitch", wheel)


@call(whole, whole, number, reply=Reply.VOID, note=_POSED)
def set_wheel_steer_direction(caller: Caller, vehicle_id: int, wheel: int, angle_deg: float) -> None:
    _fittings(caller, vehicle_id).pose_wheel("steer", wheel, angle_deg)


@call(whole, whole, number, reply=Reply.VOID, note=_POSED)
def set_wheel_pitch_angle(caller: Caller, vehicle_id: int, wheel: int, angle_deg: float) -> None:
    _fittings(caller, vehicle_id).pose_wheel("pitch", wheel, angle_deg)


@call(whole, note="what was last applied, or else CARLA's defaults")
def get_ackermann_controller_settings(caller: Caller, vehicle_id: int) -> tuple[float, ...]:
    return _fittings(caller, vehicle_id).ackermann_gains


@call(
    whole,
    fields_of(*[number] * 6),
    reply=Reply.VOID,
    note=f"they are only kept, and that is logged: {_NO_GAINS}",
)
def apply_ackermann_controller_settings(caller: Caller, vehicle_id: int, gains: tuple[float, ...]) -> None:
    _fittings(caller, vehicle_id).ackermann_gains = gains
    caller.dropped(f"apply_ackermann_controller_settings changes nothing: {_NO_GAINS}")


idle_calls(
    "enable_carsim",
    "use_carsim_road",
    "enable_chrono_physics",
    "restore_physx_physics",
    cause="there is one vehicle model",
)
idle_calls("show_vehicle_debug_telemetry", cause="the server has no window; read `get_telemetry_data`")
idle_calls(
    "set_actor_autopilot", cause="the autopilot is the client's Traffic Manager, which needs no such call"
)
