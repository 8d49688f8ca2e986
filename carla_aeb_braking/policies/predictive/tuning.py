"""The predictive policy's one set of parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from carla_aeb_braking.perception.fusion.settings import FusionSettings
from carla_sensor_sim.inputs.settings import SettingError, setting
from carla_sensor_sim.messages.lockstep import DataSheet

_ONSET_SHARE = 0.57
# A decision that is not taken now is taken a tick later.
_DECISION_S = 0.05


class BrakeLimits(NamedTuple):
    """What the vehicle can do on this road."""

    full_braking_mps2: float
    """What the full pedal asks for."""
    available_mps2: float
    """What the road leaves of that."""
    onset_mps2: float
    brake_lag_s: float


@dataclass(frozen=True)
class Tuning(FusionSettings):
    """The predictive policy's parameters. Each name ends in its unit, if it has one."""

    full_braking_mps2: float | None = setting(
        None, "What the full pedal gives. Default: the data sheet's figure.", above=0
    )
    onset_mps2: float | None = setting(
        None,
        "Braking for a sure collision starts when this much is needed, or as much less as the grip is low. "
        "Default: 57% of the full braking, which leaves enough for a slippery road that looks dry.",
        above=0,
    )
    brake_lag_s: float | None = setting(
        None,
        "From a decision to its effect. Default: the data sheet's delay, half of its rise, and 0.05 s.",
        low=0,
    )
    warning_lead_s: float = setting(1.15, "The warning comes this long before braking would.", low=0)
    earliest_ttc_s: float = setting(
        2.7, "Braking never starts further from a collision, or as much further as the grip is low.", above=0
    )
    stop_margin_m: float = setting(1.2, "The gap that braking aims to leave.", low=0)
    side_margin_m: float = setting(0.1, "Added to each side of the car's path.", low=0)
    confirmation_s: float = setting(0.04, "A conflict must last this long before it is braked for.", low=0)
    hold_s: float = setting(2.0, "The brake stays on this long after the car has stopped.", low=0)
    hold_gap_m: float = setting(4.0, "It stays on for as long as something is in the path this near.", low=0)
    sure_probability: float = setting(
        0.9, "A collision this likely is braked for at the onset.", above=0, high=1
    )
    likely_probability: float = setting(
        0.6, "One this likely is warned of, and braked for at the last moment.", above=0, high=1
    )
    safe_probability: float = setting(
        0.15, "The brake lets go once driving on is this unlikely to collide.", low=0, high=1
    )
    last_reserve: float = setting(
        0.03,
        "At the last moment this share of the deceleration is to spare, and a quarter of the margin.",
        low=0,
        high=0.9,
    )
    mitigation_ttc_s: float = setting(
        1.0, "No braking avoids a head-on collision, so it starts only this near to one.", above=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.likely_probability >= self.sure_probability:
            raise SettingError(
                "likely_probability", f"must be less than sure_probability ({self.sure_probability:g})"
            )
        if self.onset_mps2 and self.full_braking_mps2 and self.onset_mps2 > self.full_braking_mps2:
            raise SettingError(
                "onset_mps2", f"must be at most full_braking_mps2 ({self.full_braking_mps2:g})"
            )


def brake_limits(tuning: Tuning, sheet: DataSheet, grip_mps2: float | None = None) -> BrakeLimits:
    full = tuning.full_braking_mps2 or sheet.max_braking_mps2
    available = min(full, grip_mps2 or full)
    onset = min(tuning.onset_mps2 or _ONSET_SHARE * full, full) * available / full
    lag = sheet.brake_delay_s + sheet.brake_rise_s / 2 + _DECISION_S
    return BrakeLimits(full, available, onset, lag if tuning.brake_lag_s is None else tuning.brake_lag_s)
