"""What a user chooses for a search."""

from __future__ import annotations

from dataclasses import dataclass

from carla_aeb_braking.evaluation.campaign.options import MAX_RUNS, CampaignOptions
from carla_sensor_sim.inputs.settings import SettingError, setting


@dataclass(frozen=True)
class SearchOptions(CampaignOptions):
    """The flags of ``carla-aeb search``, checked."""

    SWEEPS = False

    aim: str = setting("falsify", "What to search for.", choices=("falsify", "boundary", "rate", "tune"))
    budget: int = setting(200, "The most runs to play.", low=1, high=MAX_RUNS)
    vary: tuple[str, ...] = setting((), "Words of the form NAME=VALUES.")
    over: tuple[str, ...] = setting((), "The parameters of a boundary.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(self.policy)) > 1:
            raise SettingError("policy", "a search tests one policy")
        if self.over and self.aim != "boundary":
            raise SettingError("over", "is only for --aim boundary")
        if len(set(self.over)) > 2:
            raise SettingError("over", "a boundary is over one or two parameters")
        if self.aim == "tune" and not self.vary:
            raise SettingError("aim", "tuning needs a parameter of the policy, as in --vary NAME=LOW..HIGH")
