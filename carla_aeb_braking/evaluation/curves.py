"""A run's curves, as a CSV file and a plot."""

from __future__ import annotations

import csv
import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, RECOVER, WARNING, AEBParams
from carla_aeb_braking.evaluation.plain_text import csv_cell, printable
from carla_aeb_braking.policies.catalog import HYSTERESIS_POLICY
from carla_sensor_sim.command_line.output import fixed_figure_size
from carla_sensor_sim.messages.lockstep import Command
from carla_sensor_sim.scenario.scene import KPH

STATE_COLOURS = {CRUISE: "#e8f3e8", WARNING: "#fdeeb8", BRAKING: "#f7c6c0", RECOVER: "#cfe3f7"}


class Sample(NamedTuple):
    """The CSV file's columns."""

    t: float
    state: str
    distance_m: float | None
    speed_mps: float
    closing_mps: float
    throttle: float
    brake: float
    event: str | None
    true_gap_m: float | None = None

    @classmethod
    def of(cls, time_s: float, speed_mps: float, true_gap_m: float | None, command: Command) -> Sample:
        status, pedals = command.status, (command.controls.throttle, command.controls.brake)
        motion = status.gap_m, speed_mps, status.closing_mps
        return cls(time_s, status.state, *motion, *pedals, " ".join(status.events), true_gap_m)


def write_csv(samples: Sequence[Sample], path: Path, with_truth: bool = True) -> None:
    columns = len(Sample._fields) - (not with_truth)
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(Sample._fields[:columns])
        for sample in samples:
            writer.writerow(map(csv_cell, sample[:columns]))


def write_plot(
    samples: Sequence[Sample],
    thresholds: AEBParams,
    title: str,
    path: Path,
    policy: str,
    collision: bool = False,
) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    samples = samples or [Sample(0.0, "", None, np.nan, 0.0, np.nan, np.nan, None)]  # It broke at once.

    def column(name: str) -> np.ndarray:
        return np.array([getattr(sample, name) for sample in samples], dtype=float)

    figure = Figure(figsize=(10, 7.5), dpi=110, constrained_layout=True)
    gaps, speeds, pedals = figure.subplots(3, 1, sharex=True, gridspec_kw={"height_ratios": [3, 2, 2]})
    time, measured, true_gap = column("t"), column("distance_m"), column("true_gap_m")
    measured[measured >= thresholds.valid_max] = np.nan
    if np.isfinite(true_gap).any():
        gaps.plot(time, true_gap, color="black", linewidth=1.2, label="true gap")
    gaps.plot(time, measured, ".", color="#1f6fb2", markersize=4, label="gap that the AEB sees")
    fixed_gaps = ((thresholds.warn_enter, "warn", "#b07d00"), (thresholds.brake_enter, "brake", "#c0392b"))
    for gap, name, colour in fixed_gaps if policy == HYSTERESIS_POLICY else ():
        gaps.axhline(gap, color=colour, linestyle="--", linewidth=1, label=f"{name} below {gap:g} m")
    gaps.set_ylim(bottom=0)
    speed = column("speed_mps") / KPH
    if (
        collision
    ):  # The last tick has the speed of the rebound, which reads as if the car had stopped in time.
        speed[-1] = np.nan
    speeds.plot(time, speed, color="black", linewidth=1.2, label="ego speed")
    closing = np.where(np.isfinite(measured), column("closing_mps") / KPH, np.nan)
    speeds.plot(time, closing, ".", color="#1f6fb2", markersize=4, label="closing speed")
    pedals.step(time, column("throttle"), where="post", color="#2e7d32", label="throttle")
    pedals.step(time, column("brake"), where="post", color="#c0392b", label="brake")
    pedals.set(ylim=(-0.05, 1.05), xlabel="Time (s)")

    starts = [next(group) for _, group in itertools.groupby(samples, lambda sample: sample.state)]
    for axes, label in ((gaps, "Gap (m)"), (speeds, "Speed (km/h)"), (pedals, "Pedals")):
        for start, end in zip(starts, [*starts[1:], samples[-1]], strict=True):
            axes.axvspan(start.t, end.t, color=STATE_COLOURS.get(start.state, "white"), linewidth=0, zorder=0)
        axes.set_ylabel(label)
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        handles = axes.get_legend_handles_labels()[0]
        if axes is gaps:
            handles += [
                Patch(facecolor=colour, edgecolor="grey", label=state)
                for state, colour in STATE_COLOURS.items()
            ]
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.0, 1.0), frameon=False)
    figure.suptitle(printable(title).replace("$", r"\$"), fontsize=11, wrap=True)
    with fixed_figure_size(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The font has no Chinese, for one.
        figure.savefig(path, format="png")
