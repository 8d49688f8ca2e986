"""What one run comes to, whether `run`, `live`, `demo`, `replay` or a campaign played it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from carla_aeb_braking.evaluation.summary import ReplaySummary, Summary, Verdict
from carla_sensor_sim.inputs.expressions import Scalar
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile

_LABELS = (
    *("name", "verdict", "reasons", "suite", "case", "family", "speed_kph", "values", "policy", "seed"),
    *("drawn", "twin", "repeats", "swept"),
)
_LISTED_OF_A_REPLAY = ("warning_time_s", "brake_time_s", "faults", "duration_s")
CONDITIONS = ("vehicle", "environment", "errors")


def conditions_of(scene: Scene) -> dict[str, Any]:
    """For a result's settings: a name for each of `CONDITIONS`, and under ``conditions`` all their values."""
    presets = {
        "vehicle": scene.vehicle or VehicleFile(),
        "environment": scene.environment,
        "errors": scene.errors or SensorErrors(),
    }
    values = {name: preset.as_data() for name, preset in presets.items()}
    return {**{name: preset.label for name, preset in presets.items()}, "conditions": values}


@dataclass(frozen=True)
class RunResult:
    """A verdict with its evidence, and what tells the run from others. The writers take only this."""

    verdict: Verdict
    summary: Summary | ReplaySummary
    reasons: list[str] = field(default_factory=list)
    measures: dict[str, Any] = field(default_factory=dict)
    playback: str | None = None
    """The encoded recording that the report plays."""
    wall_time_s: float = 0.0
    log: str = ""
    files_read: tuple[str, ...] = ()
    """Those that a user's policy opened, for ``--resume``."""
    name: str | None = None
    suite: str | None = None
    case: str | None = None
    family: str | None = None
    speed_kph: float | None = None
    values: dict[str, Scalar] | None = None
    policy: str | None = None
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    repeat: str | None = None
    """The command that plays it again."""
    drawn: dict[str, Scalar] | None = None
    """The parameters that the seed chose."""
    twin: dict[str, Any] | None = None
    """What the run without its target drew from the policy."""
    twin_playback: str | None = None
    repeats: list[dict[str, Any]] | None = None
    """Each run of a case that a regulation has played more than once."""
    swept: dict[str, Scalar | None] | None = None
    """The values of the policy's parameters that tell it from the other runs of a sweep."""

    @classmethod
    def broken(cls, fault: str) -> RunResult:
        """For a run that left nothing behind."""
        return cls(Verdict.ERROR, Summary(faults=[fault]), [fault])

    @property
    def warnings(self) -> list[str]:
        """About the scene."""
        return self.summary.warnings if isinstance(self.summary, Summary) else []

    def document(self) -> dict[str, Any]:
        """As summary.json holds it. The first key tells a run's file from a replay's."""
        if isinstance(self.summary, ReplaySummary):
            return {**asdict(self.summary), "settings": self.settings}
        return {"verdict": self.verdict, **asdict(self.summary), "seed": self.seed, "settings": self.settings}

    def entry(self) -> dict[str, Any]:
        """As results.json and the report list it."""
        labels = {name: value for name in _LABELS if (value := getattr(self, name)) is not None}
        figures = asdict(self.summary)
        if isinstance(self.summary, ReplaySummary):
            figures = {name: figures[name] for name in _LISTED_OF_A_REPLAY}
        repeat = {"repeat": self.repeat} if self.repeat else {}
        return {**labels, **figures, "measures": self.measures, "settings": self.settings, **repeat}
