"""The AEB's parameters, and the file that holds them."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

from carla_aeb_braking.aeb_core import AEBParams
from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.settings import SettingError, Settings, read_settings, setting
from carla_sensor_sim.inputs.yaml_file import Value, read_yaml

PARAMETER_FORMAT = 1
BRIDGE_NODE = "aeb_bridge_node"
CONTROLLER_NODE = "aeb_controller_node"
# ROS gives these to every node, and `ros2 param dump` writes them. They change nothing here.
_EVERY_NODES_PARAMETERS = ("use_sim_time", "start_type_description_service")
_ORDERED_PAIRS = (
    ("brake_enter", "brake_exit"),
    ("warn_enter", "warn_exit"),
    ("brake_enter", "warn_enter"),
    ("brake_exit", "warn_exit"),
    ("warn_exit", "valid_max"),
    ("valid_min", "valid_max"),
    ("lidar_x_min", "valid_max"),
)


@dataclass(frozen=True)
class AebParameters(Settings):
    format: int = setting(PARAMETER_FORMAT, "The version of the file.", low=1, high=PARAMETER_FORMAT)
    warn_enter: float = setting(AEBParams.warn_enter, "Warn below this gap, in m.", above=0)
    warn_exit: float = setting(AEBParams.warn_exit, "Cruise again above this gap, in m.", above=0)
    brake_enter: float = setting(AEBParams.brake_enter, "Brake below this gap, in m, if closing.", above=0)
    brake_exit: float = setting(AEBParams.brake_exit, "Ease the brake above this gap, in m.", above=0)
    close_min: float = setting(AEBParams.close_min, "Closing means faster than this, in m/s.", low=0)
    cruise_throttle: float = setting(
        AEBParams.cruise_throttle, "Throttle in cruise. Warning has half of it.", low=0, high=1
    )
    warn_brake: float = setting(AEBParams.warn_brake, "Brake in warning.", low=0, high=1)
    brake_max: float = setting(AEBParams.brake_max, "Brake in braking.", above=0, high=1)
    valid_min: float = setting(
        AEBParams.valid_min, "Lidar returns nearer than this, in m, are ignored.", low=0
    )
    valid_max: float = setting(
        AEBParams.valid_max, "The gap that means a clear road, in m.", above=0, high=1000
    )
    start_armed: bool = setting(True, "Whether the AEB may brake before `/aeb/arm` is called.")
    bumper_offset: float | None = setting(
        None, "From the lidar to the front bumper, in m. Default: from the ego's box.", low=0, high=20
    )
    lidar_x_min: float = setting(3.0, "The gate: nothing new is detected nearer to the lidar, in m.", low=0)
    lidar_min_points: int = setting(6, "Fused points in a 1 m bin that make an obstacle.", low=1)
    fixed_update: float = setting(0.05, "Seconds between distances that come with no time.", above=0)
    peer_timeout: float = setting(
        5.0, "Wall-clock seconds before a silent node is a fault.", above=0, high=86_400
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for lower, upper in _ORDERED_PAIRS:
            low, high = getattr(self, lower), getattr(self, upper)
            # Blame the one that was changed.
            if low >= high and low == getattr(AebParameters, lower):
                raise SettingError(upper, f"must be more than {lower} ({low:g}), not {high:g}")
            if low >= high:
                raise SettingError(lower, f"must be less than {upper} ({high:g}), not {low:g}")

    def thresholds(self) -> AEBParams:
        return AEBParams(**{field.name: getattr(self, field.name) for field in fields(AEBParams)})


def load_parameters(path: str | Path | None) -> AebParameters:
    """Reads a ROS 2 parameter file, or a flat one. Both nodes get the one set of values."""
    if not path:
        return AebParameters()
    document = read_yaml(Path(path))
    merged: dict[str, Value] = {}
    for section in _sections(document):
        for name, value in section.items():
            if name in merged and merged[name].data != value.data:
                raise value.error(
                    f"differs from line {merged[name].line}; both nodes must have the same value"
                )
            merged[name] = value
    for name in _EVERY_NODES_PARAMETERS:
        merged.pop(name, None)
    return read_settings(AebParameters, replace(document, data=merged))


def _sections(level: Value) -> list[dict[str, Value]]:
    """The groups of parameters under any nesting of namespace and node names."""
    entries = level.entries()
    if "ros__parameters" in entries:
        node = level.path.rpartition("/")[2].rpartition(".")[2]
        if node not in ("", "*", "**", BRIDGE_NODE, CONTROLLER_NODE):
            raise level.error(f"unknown node; {suggestion(node, ['/**', BRIDGE_NODE, CONTROLLER_NODE])}")
    sections, flat = [], {}
    for name, value in entries.items():
        if name == "ros__parameters":
            sections.append(value.entries())
        elif _has_parameter_level(value) or (name.startswith("/") or name in (BRIDGE_NODE, CONTROLLER_NODE)):
            sections += _sections(value)
        elif level.path:
            raise value.error("unknown key; did you mean to put it under 'ros__parameters'?")
        else:
            flat[name] = value
    return [flat, *sections]


def _has_parameter_level(level: Value) -> bool:
    return isinstance(level.data, dict) and (
        "ros__parameters" in level.data or any(map(_has_parameter_level, level.data.values()))
    )
