"""The files that one run leaves."""

from __future__ import annotations

import json
import tempfile
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from carla_aeb_braking.evaluation.actor_log import ActorLog
from carla_aeb_braking.evaluation.compare.definitions import scene_digest
from carla_aeb_braking.evaluation.curves import Sample, write_plot
from carla_aeb_braking.evaluation.output_files import PLOT_NAME, TRACE_NAME
from carla_aeb_braking.evaluation.result import RunResult, conditions_of
from carla_aeb_braking.evaluation.summary import Summary
from carla_aeb_braking.evaluation.writers import write_run
from carla_aeb_braking.policies.configuration import values_read_by
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.client.address import Server
from carla_sensor_sim.scenario.trace import TraceRow

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.stage import Stage


class RunRecord:
    """A run's summary and curves, gathered a tick at a time."""

    def __init__(self, options: RunOptions, server: Server | None = None) -> None:
        """``server`` comes with the town that it plays."""
        self.scene, self.config = options.scene(), options.scene_config()
        self.parameters, self.policy = options.parameters(), options.chosen_policy()
        self.server, self._options = server, options
        self.start: Stage | None = None
        """The stage at time 0, if the run is played in this process."""
        self.summary, self.actors = Summary(), ActorLog()
        self.last_time_s: float | None = None
        # On disk, so that a long run's memory stays flat.
        self._samples = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        weakref.finalize(self, self._samples.close)

    def add(self, row: TraceRow) -> None:
        self.summary.add(row)
        sample = Sample.of(row.truth.time_s, row.truth.speed_mps, row.truth.gap_m, row.command)
        self._samples.write(json.dumps(sample) + "\n")
        self.last_time_s = row.truth.time_s

    def write(self, folder: Path, csv_name: str = TRACE_NAME, plot_name: str = PLOT_NAME) -> None:
        scene, town = self.scene, self.config.town or self.scene.map
        if not self.server and self.summary.ending:  # A server's run cannot be played again in process.
            from carla_aeb_braking.evaluation.avoidance import assess  # Only now does `live` need numba.

            assess(self.summary, self.start or self._options.stage(), self.parameters.cruise_throttle)
        given, conditions = asdict(self.config), conditions_of(scene)
        settings = given | {
            "town": town,
            "duration": scene.duration_s,
            "vehicle_preset": scene.vehicle_preset,
            **{name: given.get(name) or value for name, value in conditions.items()},
            "step_s": scene.step_s,
            "scene_digest": scene_digest(scene),
            "policy": self.policy,
            "parameters": values_read_by(self.policy, self.parameters),
        }
        vehicle = conditions["vehicle"] if scene.vehicle else f"{scene.vehicle_preset} preset"
        vehicle += f", {conditions['environment']}, errors: {conditions['errors']}"
        if self.server:
            town, vehicle = self.server.town or town, f"on {self.server}"
            settings |= asdict(self.server) | {"vehicle_preset": None}
        self._samples.seek(0)
        samples = [Sample(*json.loads(line)) for line in self._samples]
        del settings["seed"]
        result = RunResult(self.summary.verdict, self.summary, seed=self.config.seed, settings=settings)
        write_run(result, samples, folder, csv_name)
        title = scene.title or Path(self.config.scenario).stem
        heading = f"{title} ({Path(town).stem}, {vehicle})\n{self.summary.sentence()}"
        write_plot(
            samples,
            self.parameters.thresholds(),
            heading,
            folder / plot_name,
            self.policy,
            collision=self.summary.collision,
        )

    def conclude(self, plot: Path) -> int:
        """Prints the verdict, and gives its exit status."""
        print(f"{self.summary.sentence()}. Plot: {plot}")
        return self.summary.verdict.exit_status
