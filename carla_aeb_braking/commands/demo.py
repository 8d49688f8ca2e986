"""``carla-aeb demo``."""

from __future__ import annotations

import argparse
import inspect
from pathlib import Path

from carla_aeb_braking.aeb_core import simulate_aeb_scenario
from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_aeb_braking.evaluation.run_files import RunRecord, staged
from carla_aeb_braking.evaluation.summary import EXIT_STATUS
from carla_aeb_braking.run_options import LiveOptions, RunOptions
from carla_sensor_sim.command_line.flags import read_options
from carla_sensor_sim.command_line.signals import stopping_as_ctrl_c
from carla_sensor_sim.inputs.errors import InputError

_LIVE_ONLY = ("policy", "town", "rig", "seed", "duration", "vehicle_preset", "start_armed")
_SERVER_ONLY = ("host", "port", "ego_blueprint")
_PLOT_NAME, _SCREENSHOT_NAME = "aeb_live_curve.png", "aeb_live_brake.png"


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(LiveOptions, arguments)
    if arguments.live:
        return _live_demo(options, arguments.out)
    for name in (*_LIVE_ONLY, *_SERVER_ONLY):
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} needs --live")
    return _point_mass_demo(options, arguments.out)


def _live_demo(options: LiveOptions, out: Path) -> int:
    from carla_aeb_braking.commands.run import play_into  # The point mass needs no numba.

    record = RunRecord(options, options.checked_server())
    # However the run is stopped, a server must be tidied.
    with stopping_as_ctrl_c(even_in_background=True), options.stages() as new_stage:
        stage = new_stage()
        with staged(out, _SCREENSHOT_NAME) as folder:
            stage.screenshot_braking(folder / _SCREENSHOT_NAME)
            play_into(record, stage)
            record.write(folder, "aeb_live_data.csv", _PLOT_NAME)
    print(f"{record.summary.sentence()}. Plot: {out / _PLOT_NAME}")
    return EXIT_STATUS[record.summary.verdict]


def _point_mass_demo(options: RunOptions, out: Path) -> int:
    thresholds = options.parameters().thresholds()
    start = {
        name: entry.default for name, entry in inspect.signature(simulate_aeb_scenario).parameters.items()
    }
    gap = options.gap or start["d0"]
    history, outcome = simulate_aeb_scenario(d0=gap, p=thresholds)
    samples = [Sample(*row) for row in history]
    contact = outcome["min_gap"] <= 0
    braked = (
        "never braked fully" if outcome["brake_time"] is None else f"braked at {outcome['brake_time']:.2f} s"
    )
    sentence = (
        f"FAIL: contact, {braked}" if contact else f"PASS: smallest gap {outcome['min_gap']:.2f} m, {braked}"
    )
    title = (
        f"Point mass at {start['v0']:g} m/s, {gap:g} m behind a lead at {start['v_obs']:g} m/s\n{sentence}"
    )
    with staged(out) as folder:
        write_csv(samples, folder / "aeb_offline_data.csv", with_truth=False)
        write_plot(samples, thresholds, title, folder / "aeb_offline_curve.png")
    print(f"{sentence}. Plot: {out / 'aeb_offline_curve.png'}")
    return int(contact)
