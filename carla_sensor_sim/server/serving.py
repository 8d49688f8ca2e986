"""Runs the server: one thread, one world, and two listening sockets."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import ipaddress
import logging
import os
import socket
from pathlib import Path

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.sensors.manager import SensorManager
from carla_sensor_sim.server import release
from carla_sensor_sim.server.level.level import Level
from carla_sensor_sim.server.maps import MapCatalog
from carla_sensor_sim.server.recording.recordings import Recordings
from carla_sensor_sim.server.rpc import RpcConnection
from carla_sensor_sim.server.simulation import Simulation
from carla_sensor_sim.server.streams import StreamConnection, Streams
from carla_sensor_sim.wire.registry import CARLA_SENSORS
from carla_sensor_sim.world.control import VehicleAckermannControl
from carla_sensor_sim.world.vehicle import Vehicle
from carla_sensor_sim.world.weather import WeatherParameters
from carla_sensor_sim.world.world import World

_MAX_PORT = 65534

_log = logging.getLogger(__name__)
_SMALL = {"image_size_x": 64, "image_size_y": 48}
# Settings that lead to other kernels.
_VARIANTS = (
    {
        "shading": "natural",
        "noise_stddev": 0.1,
        "camera_model": "equidistant",
        "sigma_positive_threshold": 0.1,
    },
    {"shading": "tags", "channels": 1, "points_per_second": 1000, "path_loss_model": "geometric"},
)


def serve(host: str, port: int, town: str, recordings: Path, strict: bool = False) -> None:
    """Calls come to ``port`` and streams to the next. With 0 each takes a free one. It never returns.

    If ``strict``, the first call that changes nothing raises `InputError`.
    """
    if not 0 <= port <= _MAX_PORT:
        raise InputError(f"--port must be from 0 to {_MAX_PORT}, not {port}")
    if not host.strip():  # To the system that means every interface, and an unset variable should not.
        raise InputError("--host is empty; give 127.0.0.1, or 0.0.0.0 for every interface")
    # The ports are tried at once, but accept nobody until the world can answer.
    with _bound(host, port) as for_calls, _bound(host, port and port + 1) as for_streams:
        maps, recorded = MapCatalog(town), Recordings(recordings)
        warm_up(load_map("straight"))
        gc.collect()
        gc.freeze()  # Later collections need not walk through numba.
        asyncio.run(_run(maps, recorded, for_calls, for_streams, strict))


def _bound(host: str, port: int) -> socket.socket:
    with contextlib.ExitStack() as unless_bound:
        # The client speaks IPv4 alone. asyncio turns Nagle's delay off only if the protocol is named.
        listener = unless_bound.enter_context(socket.socket(socket.AF_INET, proto=socket.IPPROTO_TCP))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        try:
            listener.bind((host, port))
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"cannot listen on {quoted(host)}, port {port}: {cause}") from None
        unless_bound.pop_all()
    return listener


async def _run(
    maps: MapCatalog,
    recordings: Recordings,
    for_calls: socket.socket,
    for_streams: socket.socket,
    strict: bool,
) -> None:
    loop, streams = asyncio.get_running_loop(), Streams()
    ended = loop.create_future()

    def on_dropped(message: str) -> None:
        if strict and not ended.done():
            ended.set_exception(InputError(f"stopped by --strict: {message}"))

    streams.port = for_streams.getsockname()[1]
    simulation = Simulation(maps, streams, recordings)
    simulation.apply_settings(simulation.settings)
    await loop.create_server(lambda: StreamConnection(streams), sock=for_streams)
    await loop.create_server(lambda: RpcConnection(simulation, on_dropped), sock=for_calls)
    address, port = for_calls.getsockname()
    if not ipaddress.ip_address(address).is_loopback:
        _log.warning("the protocol has no authentication: anyone who reaches %s controls the world", address)
    print(f"Serving {maps.first.name} to carla {release.VERSION} on {address}:{port}", flush=True)
    await ended


def warm_up(road_map: Map) -> None:
    """Loads or compiles every kernel before the first client comes, whose calls time out after seconds."""
    world, manager = World(road_map, scenery=False), SensorManager()
    Level(world)
    world.set_weather(WeatherParameters(sun_altitude_angle=-90.0))
    library = world.get_blueprint_library()
    start = world.get_spawn_points()[0]
    for index, variant in enumerate(_VARIANTS):
        pose = start.compose(Transform(Location(x=6.0 * index), Rotation(yaw=180.0 * index)))
        car = world.spawn_actor(library.find("vehicle.tesla.model3"), pose)
        assert isinstance(car, Vehicle)
        car.set_target_velocity(pose.get_forward_vector() * 5.0)
        car.apply_ackermann_control(VehicleAckermannControl(speed=5.0))
        for blueprint in map(library.find, CARLA_SENSORS):
            for name, value in (_SMALL | variant).items():
                if blueprint.has_attribute(name):
                    blueprint.set_attribute(name, str(value))
            manager.spawn_sensor(world, blueprint, Transform(Location(z=2.0)), car)
    for _ in range(4):
        manager.tick(world)
    world.project_point(start.location, Vector3D(z=-1.0))
