"""The sensors' blueprints, with the attributes and defaults of CARLA at commit 1360bb9."""

from __future__ import annotations

from carla_sensor_sim.world.blueprint import ActorAttribute, ActorAttributeType, ActorBlueprint

# An attribute's default, whose Python type is the attribute's. A tuple is text with several recommendations.
Default = bool | int | float | str | tuple[str, ...]
Group = dict[str, Default]

_TYPES = {bool: ActorAttributeType.Bool, int: ActorAttributeType.Int, float: ActorAttributeType.Float}

_SIDES: Group = {
    "role_name": ("front", "back", "left", "right", "front_left", "front_right", "back_left", "back_right")
}
_TICK: Group = {"sensor_tick": 0.0}
_SEED: Group = {"noise_seed": 0}
_ROTATING_LASERS: Group = {
    "channels": 64,
    "range": 50.0,
    "points_per_second": 600000,
    "rotation_frequency": 60.0,
    "upper_fov": 10.0,
    "lower_fov": -30.0,
    "horizontal_fov": 360.0,
}
_LIDAR_RETURNS: Group = {
    "atmosphere_attenuation_rate": 0.004,
    "dropoff_general_rate": 0.45,
    "dropoff_intensity_limit": 0.8,
    "dropoff_zero_intensity": 0.4,
    "noise_stddev": 0.0,
}

_SENSORS: dict[str, Group] = {
    "sensor.lidar.ray_cast": _SIDES | _TICK | _ROTATING_LASERS | _LIDAR_RETURNS | _SEED,
}


def sensor_blueprints() -> list[ActorBlueprint]:
    return [
        ActorBlueprint(
            id, [_attribute(name, default) for name, default in (group | {"ros_name": id}).items()]
        )
        for id, group in _SENSORS.items()
    ]


def _attribute(name: str, default: Default) -> ActorAttribute:
    if isinstance(default, tuple):
        return ActorAttribute(name, ActorAttributeType.String, default)
    text = str(default).lower() if isinstance(default, bool) else str(default)
    return ActorAttribute(name, _TYPES.get(type(default), ActorAttributeType.String), (text,))
