"""What a case asks of a run."""

from __future__ import annotations

from dataclasses import dataclass

from carla_sensor_sim.inputs.settings import SettingError, Settings, setting


@dataclass(frozen=True)
class Criteria(Settings):
    max_impact_kph: float = setting(0.0, "The fastest impact on the target. 0 allows no contact.", low=0)
    min_demand_mps2: float | None = setting(None, "The least peak demand with a collision ahead.", above=0)
    warning_lead_s: float | None = setting(None, "The warning leads that demand by at least this.", low=0)
    warning_first: bool = setting(False, "A warning of its own comes before that demand.")
    warning_ttc_s: float | None = setting(None, "The warning comes by this time to collision.", above=0)
    max_added_g: float | None = setting(
        None, "The policy adds less than this to the driver's braking.", above=0
    )
    braking: str = setting(
        "timely",
        "`timely` applies the rule against early braking, `never` makes a nuisance case, `any` does neither.",
        choices=("timely", "never", "any"),
    )
    score: str | None = setting(
        None, "Adds a colour and points.", choices=("ncap_2026", "ncap_2026_avoidance")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_demand_mps2 is None and (self.warning_lead_s is not None or self.warning_first):
            name = "warning_first" if self.warning_first else "warning_lead_s"
            raise SettingError(name, "needs 'min_demand_mps2', the demand that the warning comes before")
