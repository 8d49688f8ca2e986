"""Which sensors the ego carries, and where."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.sensors.manager import SensorManager
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.world import World


@dataclass(frozen=True)
class Mount:
    role: str
    blueprint: str
    transform: Transform
    attributes: dict[str, str] = field(default_factory=dict)


AEB_RIG = (
    Mount(
        "lidar",
        "sensor.lidar.ray_cast",
        Transform(Location(z=2.0)),
        {
            "channels": "64",
            "points_per_second": "240000",
            "range": "100",
            "rotation_frequency": "20",
            "upper_fov": "15",
            "lower_fov": "-25",
        },
    ),
)


def noise_seed(seed: int, role: str) -> int:
    """A sensor's seed for a run. Hashed, since the engine gives seeds 0 and 1 the same stream."""
    return zlib.crc32(f"{seed}/{role}".encode()) >> 1


def spawn_rig(
    rig: tuple[Mount, ...], world: World, manager: SensorManager, ego: Actor, seed: int
) -> dict[int, str]:
    """Returns each sensor's role by its actor id."""
    roles = {}
    for mount in rig:
        blueprint = world.get_blueprint_library().find(mount.blueprint)
        if blueprint.has_attribute("noise_seed"):
            blueprint.set_attribute("noise_seed", str(noise_seed(seed, mount.role)))
        for name, value in {**mount.attributes, "role_name": mount.role}.items():
            blueprint.set_attribute(name, value)
        roles[manager.spawn_sensor(world, blueprint, mount.transform, ego).id] = mount.role
    return roles
