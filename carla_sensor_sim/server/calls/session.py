"""Calls about the connection, time, maps and the world as a whole."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server import release
from carla_sensor_sim.server.calls.table import Caller, Reply, call
from carla_sensor_sim.server.maps import FOLDER
from carla_sensor_sim.server.shapes import (
    LOCATION,
    VECTOR,
    WEATHER,
    anything,
    fields_of,
    flag,
    number,
    optional,
    record,
    text,
    whole,
)
from carla_sensor_sim.server.simulation import EpisodeSettings
from carla_sensor_sim.world.weather import WeatherParameters

_SETTINGS = record(
    EpisodeSettings, flag, flag, optional(number), flag, number, whole, number, flag, number, number, flag
)
_MAX_GRAVITY = 1e6
_MAX_PORT = 65535
_MAX_ADDRESS = 255


@call()
def version(caller: Caller) -> str:
    return release.VERSION


@call()
def get_episode_info(caller: Caller) -> list[Any]:
    simulation = caller.simulation
    return [simulation.episode.id, [simulation.streams.token(simulation.state_stream)]]


@call(whole)
def get_sensor_token(caller: Caller, stream_id: int) -> list[bytes]:
    stream = caller.simulation.streams.find(stream_id)
    caller.simulation.expect_subscriber(stream, caller)
    return [caller.simulation.streams.token(stream)]


@call()
def get_episode_settings(caller: Caller) -> list[Any]:
    synchronous, no_rendering, step, *rest = caller.simulation.settings
    return [synchronous, no_rendering, [False] if step is None else [True, step], *rest]


@call(_SETTINGS)
def set_episode_settings(caller: Caller, settings: EpisodeSettings) -> int:
    caller.simulation.apply_settings(settings)
    return caller.simulation.world.frame  # The client waits for this frame.


@call()
def tick_cue(caller: Caller) -> int:
    return caller.simulation.cue_tick()


@call()
def get_map_info(caller: Caller) -> list[Any]:
    return [FOLDER + caller.simulation.episode.map_name, caller.simulation.episode.spawn_points]


@call()
def get_map_data(caller: Caller) -> str:
    return caller.simulation.episode.opendrive


@call()
def get_available_maps(caller: Caller) -> list[str]:
    return [f"/Game/{FOLDER}{name}" for name in caller.simulation.maps.names()]


@call(text, flag, whole, reply=Reply.VOID)
def load_new_episode(caller: Caller, name: str, reset_settings: bool, layers: int) -> None:
    caller.simulation.load(name, reset_settings)
    caller.simulation.episode.level.objects.load_layers(~layers, False)


@call(text, anything, reply=Reply.VOID)
def copy_opendrive_to_file(caller: Caller, opendrive: str, mesh_parameters: Any) -> None:
    """It is kept in memory."""
    caller.simulation.maps.generate(opendrive)


@call()
def get_weather_parameters(caller: Caller) -> WeatherParameters:
    return caller.simulation.world.get_weather()


@call(WEATHER, reply=Reply.VOID, note="Wind and the scattering of light have no effect")
def set_weather_parameters(caller: Caller, weather: WeatherParameters) -> None:
    caller.simulation.world.set_weather(weather)


@call()
def get_imui_gravity(caller: Caller) -> float:
    return caller.simulation.world.imu_gravity


@call(number, reply=Reply.VOID)
def set_imui_gravity(caller: Caller, gravity: float) -> None:
    if abs(gravity) > _MAX_GRAVITY:
        raise InputError(f"gravity must be within {_MAX_GRAVITY:g} m/s2, not {gravity:g}")
    caller.simulation.world.imu_gravity = gravity


@call(LOCATION, LOCATION)
def cast_ray(caller: Caller, start: Location, end: Location) -> list[Any]:
    return caller.simulation.world.cast_ray(start, end)


@call(LOCATION, VECTOR, number)
def project_point(caller: Caller, start: Location, direction: Vector3D, reach: float) -> list[Any]:
    point = caller.simulation.world.project_point(start, direction, reach)
    return [point is not None, point or [Location(), 0]]


# A Traffic Manager runs inside a client. The server only tells other clients where it is.


@call(whole)
def is_traffic_manager_running(caller: Caller, port: int) -> bool:
    caller.sought_port = port
    return port in caller.simulation.traffic_managers


@call(whole)
def get_traffic_manager_running(caller: Caller, port: int) -> list[Any]:
    if port not in caller.simulation.traffic_managers:
        raise InputError(f"no Traffic Manager runs on port {port}")
    return [caller.simulation.traffic_managers[port][0], port]


@call(fields_of(text, whole))
def add_traffic_manager_running(caller: Caller, endpoint: tuple[str, int]) -> bool:
    # On a machine with no network it names neither, and a second client could not join it.
    address, port = endpoint[0] or caller.address, endpoint[1] or caller.sought_port
    if len(address) > _MAX_ADDRESS or not 0 <= port <= _MAX_PORT:
        raise InputError("not an address and a port")
    if port in caller.simulation.traffic_managers:
        return False
    caller.simulation.traffic_managers[port] = address, caller
    return True


@call(whole)
def destroy_traffic_manager(caller: Caller, port: int) -> bool:
    return caller.simulation.traffic_managers.pop(port, None) is not None
