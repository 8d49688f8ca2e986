"""A case, and what it asks of a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from carla_sensor_sim.inputs.distributions import Distribution
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.settings import SettingError, Settings, setting
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.scene import Scene


@dataclass(frozen=True)
class Criteria(Settings):
    """What a run must do to pass."""

    max_impact_kph: float = setting(
        0.0,
        "The fastest impact on the target that passes. 0 allows no contact. Contact with anything else "
        "always fails.",
        low=0,
    )
    min_demand_mps2: float | None = setting(
        None, "The policy must demand at least this deceleration while a collision is ahead.", above=0
    )
    warning_lead_s: float | None = setting(
        None, "The warning must come at least this long before the demand of `min_demand_mps2`.", low=0
    )
    warning_first: bool = setting(
        False, "The state `warning` must begin no later than the demand of `min_demand_mps2`."
    )
    warning_ttc_s: float | None = setting(
        None, "The warning must come before the time to collision falls below this.", above=0
    )
    max_added_g: float | None = setting(
        None, "The policy must add less than this deceleration to the test driver's own braking.", above=0
    )
    braking: str = setting(
        "timely",
        "`timely` fails a run that brakes more than 3 s from a collision or stops more than 4 m short. "
        "The 3 s grow where the brakes or the road need it. "
        "`never` fails a run that brakes at all. `any` accepts all braking, and only measures it.",
        choices=("timely", "never", "any"),
    )
    score: str | None = setting(
        None,
        "`ncap_2026` adds Euro NCAP's colour and points to the result. With `ncap_2026_avoidance`, any "
        "contact is red. `ncap_2026_head_on` goes by the speed that the ego had shed.",
        choices=("ncap_2026", "ncap_2026_avoidance", "ncap_2026_head_on"),
    )
    min_speed_reduction_kph: float | None = setting(
        None,
        "Contact with the target also passes if the ego is by then this much slower than at the start.",
        above=0,
    )
    earliest_warning_s: float | None = setting(
        None,
        "No warning may begin unless the ego is within this time of a collision, or of drawing level with an "
        "actor.",
        above=0,
    )
    longest_warning_s: float | None = setting(
        None, "The warnings of a run may last this long in all. With 0, any warning fails.", low=0
    )
    twin: bool = setting(
        False,
        "A campaign also plays the scene without its `target`. The case fails if the policy warns or brakes "
        "there.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_demand_mps2 is None and (self.warning_lead_s is not None or self.warning_first):
            name = "warning_first" if self.warning_first else "warning_lead_s"
            raise SettingError(name, "needs 'min_demand_mps2', the demand that the warning comes before")


@dataclass(frozen=True)
class Case:
    """One scene with its criteria."""

    suite: str
    name: str
    """Unique in the suite, and safe in a shell and as a file name."""
    family: str
    speed_kph: float
    """The ego's, at the start."""
    values: dict[str, Scalar] = field(hash=False)
    """The swept parameters."""
    scene: Scene
    criteria: Criteria
    has_test_speed: bool = False
    """A suite or a protocol has laid out its scene and criteria for this speed of the ego."""
    drawn: dict[str, Scalar] = field(default_factory=dict, hash=False)
    """The parameters that the seed chose."""
    drawn_from: dict[str, Distribution] = field(default_factory=dict, compare=False)
    """What it chose each of them from."""
    written: Value = field(default=Value(None, ""), compare=False, repr=False)
    """Its scene as a suite file would write it, with no parameter left in it."""

    @classmethod
    def deferred(cls, read: Callable[[], Case], **known: Any) -> Case:
        """Has the ``known`` fields, and calls ``read`` when another is first used."""
        case = object.__new__(cls)
        vars(case).update(known, _read=read)
        return case

    @property
    def is_read(self) -> bool:
        return "scene" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if "_read" in vars(self) and name in {each.name for each in fields(self)}:
                vars(self).update(vars(self._read()))
            return object.__getattribute__(self, name)
