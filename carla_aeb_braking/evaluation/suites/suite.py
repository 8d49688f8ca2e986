"""A suite, and the families that make its cases for any seed and vehicle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, replace
from typing import Protocol

from carla_aeb_braking.evaluation.suites.cases import Case
from carla_sensor_sim.inputs.distributions import Distribution
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.inputs.parameters import ParameterSpace
from carla_sensor_sim.inputs.settings import Settings, setting
from carla_sensor_sim.scenario.config import Conditions


@dataclass(frozen=True)
class Repeats(Settings):
    """How often each case of a family is run, and how many of those runs may fail."""

    runs: int = setting(
        MISSING, "A case is run this many times, and needs this many runs that pass.", low=1, high=100
    )
    retries: int = setting(0, "So many of a case's failed runs may be run again.", low=0, high=100)
    category: str | None = setting(
        None, "Families with the same category share `max_failed_percent`. Default: the family.", filled=True
    )
    max_failed_percent: float = setting(
        100.0,
        "The largest share of all the category's runs, retries included, that may fail.",
        low=0,
        high=100,
    )


class CaseMaker(Protocol):
    """Makes a family's case at any values of the parameters, listed or not. Raises `InputError`."""

    def __call__(
        self, values: Mapping[str, Scalar], seed: int = 0, conditions: Conditions | None = None
    ) -> Case: ...


@dataclass(frozen=True)
class Family:
    """A scene with parameters: one family of a suite file, or one OpenSCENARIO file."""

    name: str
    space: ParameterSpace[Scalar]
    """The values that the file lists."""
    case: CaseMaker
    repeats: Repeats | None = None
    is_fixed: bool = False
    """Its layout depends neither on the seed nor on the vehicle."""
    seed: int = 0
    """Is added to a campaign's."""
    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    """Those that the file's values were sampled from."""


@dataclass(frozen=True)
class Suite:
    """Every case of a file or a folder, and the families that they come from."""

    name: str
    title: str
    cases: tuple[Case, ...]
    """As they are for seed 0, with each scene's own vehicle."""
    families: tuple[Family, ...] = field(compare=False)
    _family_by_case: Mapping[str, Family] = field(compare=False, repr=False)
    skipped: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """By name, why a scenario's constraints forbid each combination that is left out of `cases`."""

    def family_of(self, case: Case) -> Family:
        """The family that one of `cases` comes from."""
        return self._family_by_case[case.name]

    def case_for(self, case: Case, seed: int, conditions: Conditions | None = None) -> Case:
        """One of `cases` with the draws of ``seed``, laid out for ``conditions``. Raises `InputError`."""
        family = self.family_of(case)
        return under(conditions, case) if family.is_fixed else family.case(case.values, seed, conditions)


def under(conditions: Conditions | None, case: Case) -> Case:
    return replace(case, scene=conditions.applied(case.scene)) if conditions else case
