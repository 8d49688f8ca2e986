"""``carla-aeb demo``."""

from __future__ import annotations

import argparse
import inspect
from dataclasses import replace
from pathlib import Path

from carla_aeb_braking.aeb_core import simulate_aeb_scenario
from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_aeb_braking.evaluation.output_files import (
    DEMO_PLOT_NAME,
    DEMO_SCREENSHOT_NAME,
    DEMO_TRACE_NAME,
    POINT_MASS_PLOT_NAME,
    POINT_MASS_TRACE_NAME,
)
from carla_aeb_braking.evaluation.run_files import RunRecord
from carla_aeb_braking.evaluation.summary import Verdict
from carla_aeb_braking.policies.catalog import HYSTERESIS_POLICY
from carla_aeb_braking.run_options import LiveOptions, RunOptions
from carla_sensor_sim.command_line.exit_status import stopping_as_ctrl_c
from carla_sensor_sim.command_line.flags import given_flags, read_options, refuse_flags
from carla_sensor_sim.command_line.output import staged
from carla_sensor_sim.inputs.errors import InputError

_OF_THE_POINT_MASS = {"gap", "params_file", "set", "out"}


def execute(arguments: argparse.Namespace) -> int:
    if not arguments.live:
        refuse_flags(arguments, given_flags(arguments) - _OF_THE_POINT_MASS, "needs --live")
    options = read_options(LiveOptions, arguments)
    if options.policy not in (None, HYSTERESIS_POLICY):
        raise InputError(
            f"--policy: the demo always runs {HYSTERESIS_POLICY}; "
            "`carla-aeb run` and `carla-aeb live` play the same scene with any policy"
        )
    options = replace(options, policy=HYSTERESIS_POLICY)
    return _live_demo(options, arguments.out) if arguments.live else _point_mass_demo(options, arguments.out)


def _live_demo(options: LiveOptions, out: Path) -> int:
    from carla_aeb_braking.commands.run import play_into  # The point mass needs no numba.

    record = RunRecord(options, options.checked_server())
    # However the run is stopped, a server must be tidied.
    with stopping_as_ctrl_c(even_in_background=True), options.open_stage() as stage, staged(out) as folder:
        stage.screenshot_braking(folder / DEMO_SCREENSHOT_NAME)
        play_into(record, stage)
        record.write(folder, DEMO_TRACE_NAME, DEMO_PLOT_NAME)
    return record.conclude(out / DEMO_PLOT_NAME)


def _point_mass_demo(options: RunOptions, out: Path) -> int:
    thresholds = options.parameters().thresholds()
    start = {
        name: entry.default for name, entry in inspect.signature(simulate_aeb_scenario).parameters.items()
    }
    gap = options.gap or start["d0"]
    history, outcome = simulate_aeb_scenario(d0=gap, p=thresholds)
    samples = [Sample(*row) for row in history]
    verdict = Verdict.FAIL if outcome["min_gap"] <= 0 else Verdict.PASS
    braked = (
        "never braked fully" if outcome["brake_time"] is None else f"braked at {outcome['brake_time']:.2f} s"
    )
    nearest = "contact" if verdict is Verdict.FAIL else f"smallest gap {outcome['min_gap']:.2f} m"
    sentence = f"{verdict.upper()}: {nearest}, {braked}"
    title = (
        f"Point mass at {start['v0']:g} m/s, {gap:g} m behind a lead at {start['v_obs']:g} m/s\n{sentence}"
    )
    with staged(out) as folder:
        write_csv(samples, folder / POINT_MASS_TRACE_NAME, with_truth=False)
        write_plot(samples, thresholds, title, folder / POINT_MASS_PLOT_NAME, HYSTERESIS_POLICY)
    print(f"{sentence}. Plot: {out / POINT_MASS_PLOT_NAME}")
    return verdict.exit_status
