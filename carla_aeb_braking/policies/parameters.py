"""The AEB's parameters."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, fields

from carla_aeb_braking.aeb_core import AEBParams
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import SettingError, Settings, setting

PARAMETER_FORMAT = 2
BRIDGE_NODE = "aeb_bridge_node"
CONTROLLER_NODE = "aeb_controller_node"
COMMON_PARAMETERS = frozenset(
    {"format", "cruise_throttle", "valid_max", "start_armed", "fixed_update", "peer_timeout"}
)
"""The nodes read these under every policy."""
RANGING_PARAMETERS = frozenset({"valid_min", "bumper_offset", "lidar_x_min", "lidar_min_points"})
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
    """The values that `--set`, a parameter file or `ros2 param set` can change."""

    format: int = setting(PARAMETER_FORMAT, "The version of the file.", low=1, high=PARAMETER_FORMAT)
    warn_enter: float = setting(
        AEBParams.warn_enter, "The AEB warns when the gap falls below this, in m.", above=0
    )
    warn_exit: float = setting(
        AEBParams.warn_exit, "The AEB cruises again when the gap rises above this, in m.", above=0
    )
    brake_enter: float = setting(
        AEBParams.brake_enter,
        "The AEB brakes when it is closing and the gap falls below this, in m.",
        above=0,
    )
    brake_exit: float = setting(
        AEBParams.brake_exit, "The AEB eases the brake when the gap rises above this, in m.", above=0
    )
    close_min: float = setting(
        AEBParams.close_min, "The ego counts as closing when the gap shrinks faster than this, in m/s.", low=0
    )
    cruise_throttle: float = setting(
        AEBParams.cruise_throttle,
        "The throttle in the state `cruise`, when there is no driver. `hysteresis` halves it in `warning`.",
        low=0,
        high=1,
    )
    warn_brake: float = setting(
        AEBParams.warn_brake, "The brake pedal in the state `warning`.", low=0, high=1
    )
    brake_max: float = setting(
        AEBParams.brake_max, "The brake pedal in the state `braking`.", above=0, high=1
    )
    valid_min: float = setting(
        AEBParams.valid_min, "Lidar returns nearer than this, in m, are ignored.", low=0
    )
    valid_max: float = setting(
        AEBParams.valid_max, "The gap that means a clear road, in m.", above=0, high=1000
    )
    start_armed: bool = setting(True, "Whether the AEB may brake before `/aeb/arm` is called.")
    bumper_offset: float | None = setting(
        None,
        "The distance from the lidar to the front bumper, in m. Default: taken from the ego's box.",
        low=0,
        high=20,
    )
    lidar_x_min: float = setting(
        3.0, "No new obstacle is detected nearer to the lidar than this, in m.", low=0
    )
    lidar_min_points: int = setting(
        6, "How many points of the fused scans, within 1 m of range, make an obstacle.", low=1
    )
    fixed_update: float = setting(
        0.05,
        "The period of `/aeb/obstacle_distance`, when no `/aeb/situation` gives the time. The wall clock's "
        "period counts instead where that makes the obstacle stand.",
        above=0,
    )
    peer_timeout: float = setting(
        5.0, "Wall-clock seconds before a silent node is a fault.", above=0, high=86_400
    )
    tuning: dict[str, Scalar] = field(default_factory=dict, hash=False)
    """Values for the policy's own parameters, by name. They replace those of its `tuning`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_order(self, ALL_PARAMETERS - COMMON_PARAMETERS)

    def thresholds(self) -> AEBParams:
        return AEBParams(**{each.name: getattr(self, each.name) for each in fields(AEBParams)})


ALL_PARAMETERS = frozenset(each.name for each in fields(AebParameters)) - {"tuning"}


def changed_parameters(parameters: AebParameters) -> set[str]:
    return {name for name in ALL_PARAMETERS if getattr(parameters, name) != getattr(AebParameters, name)}


def check_order(parameters: AebParameters, read: Collection[str]) -> None:
    """Checks the distances that are among ``read``, since the others cannot matter."""
    for lower, upper in (pair for pair in _ORDERED_PAIRS if all(name in read for name in pair)):
        low, high = getattr(parameters, lower), getattr(parameters, upper)
        # Blame the one that was changed.
        if low >= high and low == getattr(AebParameters, lower):
            raise SettingError(upper, f"must be more than {lower} ({low:g}), not {high:g}")
        if low >= high:
            raise SettingError(lower, f"must be less than {upper} ({high:g}), not {low:g}")
