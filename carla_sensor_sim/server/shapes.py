"""The protocol's values. A shape is a function that checks what a client sent, and converts it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from carla_sensor_sim.geometry.transform import BoundingBox, Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.catalogue import blueprint_from
from carla_sensor_sim.world.control import VehicleAckermannControl, VehicleControl, WalkerControl
from carla_sensor_sim.world.physics.physics_control import VehiclePhysicsControl, WheelPhysicsControl
from carla_sensor_sim.world.weather import WeatherParameters

Shape = Callable[[Any], Any]

_FLOAT32_MAX = 3.4028234663852886e38


def _refusal(wanted: str, value: Any) -> InputError:
    found = repr(value) if isinstance(value, int | float) else type(value).__name__
    return InputError(f"expected {wanted}, not {found}")


def anything(value: Any) -> Any:
    return value


def flag(value: Any) -> bool:
    if type(value) is not bool:
        raise _refusal("true or false", value)
    return value


def whole(value: Any) -> int:
    if type(value) is not int:
        raise _refusal("a whole number", value)
    return value


def number(value: Any) -> float:
    if type(value) not in (float, int) or not abs(value) <= _FLOAT32_MAX:
        raise _refusal("a finite number", value)
    return float(value)


def text(value: Any) -> str:
    if type(value) is not str:
        raise _refusal("text", value)
    return value


def list_of(item: Shape) -> Shape:
    def read(value: Any) -> list[Any]:
        if type(value) is not list:
            raise _refusal("a list", value)
        return [item(each) for each in value]

    return read


def record(build: Callable[..., Any], *fields: Shape) -> Shape:
    """As in CARLA, fields past the last known one are ignored."""

    def read(value: Any) -> Any:
        if type(value) is not list or len(value) < len(fields):
            raise _refusal(f"a list of {len(fields)}", len(value) if type(value) is list else value)
        return build(*[field(each) for field, each in zip(fields, value, strict=False)])

    return read


def fields_of(*fields: Shape) -> Shape:
    return record(lambda *values: values, *fields)


def optional(item: Shape) -> Shape:
    present = record(lambda _, value: value, flag, item)
    return lambda value: None if value == [False] else present(value)


def _control(
    throttle: float, steer: float, brake: float, hand_brake: bool, reverse: bool, manual: bool, gear: int
) -> VehicleControl:
    """The model has no gearbox, so a gear chosen by hand says only which way, if any."""
    if manual:
        throttle, reverse = throttle if gear else 0.0, gear < 0
    return VehicleControl(throttle, steer, brake, hand_brake, reverse)


VECTOR = record(Vector3D, *[number] * 3)
LOCATION = record(Location, *[number] * 3)
TRANSFORM = record(Transform, LOCATION, record(Rotation, *[number] * 3))
_ATTRIBUTE = record(lambda name, _, value: (name, value), text, whole, text)
BLUEPRINT = record(lambda _, id, values: blueprint_from(id, values), whole, text, list_of(_ATTRIBUTE))
CONTROL = record(_control, *[number] * 3, *[flag] * 3, whole)
ACKERMANN = record(VehicleAckermannControl, *[number] * 5)
WALKER_CONTROL = record(
    lambda direction, speed, jump: (WalkerControl(direction, speed), jump), VECTOR, number, flag
)
WEATHER = record(WeatherParameters, *[number] * 14)
_CURVE = list_of(fields_of(number, number))
PHYSICS = record(
    VehiclePhysicsControl,
    *(
        _CURVE,
        *[number] * 5,
        flag,
        *[number] * 3,
        list_of(fields_of(*[number] * 3)),
        number,
        number,
        LOCATION,
    ),
    *(_CURVE, list_of(record(WheelPhysicsControl, *[number] * 9, VECTOR)), flag),
)


def as_fields(value: Any) -> list[Any]:
    """For MessagePack, which asks about what it does not know: a dataclass is the list of its fields."""
    return [getattr(value, field.name) for field in dataclasses.fields(value)]


def box_fields(box: BoundingBox, actor_id: int = 0) -> list[Any]:
    return [*([*map(float, part)] for part in (box.location, box.extent, box.rotation)), actor_id]
