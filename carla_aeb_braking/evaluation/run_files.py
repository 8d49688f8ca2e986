"""The files that one run leaves."""

from __future__ import annotations

import contextlib
import json
import math
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.policies.catalog import DEFAULT_POLICY
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.client.choice import Server
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.trace import TraceRow
from carla_sensor_sim.scenario.choice import SceneChoice

SUMMARY_FORMAT = 1
CSV_NAME, PLOT_NAME = "trace.csv", "plot.png"
_BEFORE_ANY_TICK = Sample(0.0, "", None, math.nan, 0.0, math.nan, math.nan, None)


@contextlib.contextmanager
def staged(folder: Path, optional: str | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into ``folder`` only once all of them are written.

    An earlier run's file of the ``optional`` name goes, even if this run has none.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".writing-", dir=folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be the output folder: {error.strerror}") from None
    with scratch:
        yield Path(scratch.name)
        written = list(Path(scratch.name).iterdir())
        if written and optional:
            (folder / optional).unlink(missing_ok=True)
        for path in written:
            path.replace(folder / path.name)


@dataclass
class RunRecord:
    choice: SceneChoice
    parameters: AebParameters
    policy: str = DEFAULT_POLICY
    server: Server | None = None
    """With the town that it played."""
    summary: Summary = field(default_factory=Summary)
    samples: list[Sample] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scene = self.choice.scene()

    def add(self, row: TraceRow) -> None:
        self.summary.add(row)
        self.samples.append(Sample.of(row))

    def write(self, folder: Path, csv_name: str = CSV_NAME, plot_name: str = PLOT_NAME) -> None:
        scene, town = self.scene, self.choice.town or self.scene.map
        settings = asdict(self.choice) | {
            "town": town,
            "duration": scene.duration_s,
            "vehicle_preset": scene.vehicle_preset,
            "step_s": scene.step_s,
            "policy": self.policy,
            "parameters": asdict(self.parameters),
        }
        vehicle = f"{scene.vehicle_preset} preset"
        if self.server:
            town, vehicle = self.server.town or town, f"on {self.server}"
            settings |= asdict(self.server) | {"vehicle_preset": None}
        document = {
            "format": SUMMARY_FORMAT,
            "verdict": self.summary.verdict,
            **asdict(self.summary),
            "seed": settings.pop("seed"),
            "settings": settings,
        }
        (folder / "summary.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        write_csv(self.samples, folder / csv_name)
        title = scene.title or Path(self.choice.scenario).stem
        heading = f"{title} ({Path(town).stem}, {vehicle})"
        write_plot(
            self.samples or [_BEFORE_ANY_TICK],
            self.parameters.thresholds(),
            f"{heading}\n{self.summary.sentence()}",
            folder / plot_name,
            self.policy,
        )
