"""``carla-aeb demo``."""

from __future__ import annotations

import argparse
import inspect
from pathlib import Path

from carla_aeb_braking.aeb_core import simulate_aeb_scenario
from carla_aeb_braking.commands.options import read_options
from carla_aeb_braking.evaluation.curves import Sample, write_csv, write_plot
from carla_aeb_braking.evaluation.run_files import staged
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.inputs.errors import InputError

_LIVE_ONLY = ("policy", "town", "rig", "seed", "duration", "vehicle_preset", "start_armed")


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(RunOptions, arguments)
    if arguments.live:
        from carla_aeb_braking.commands.run import run_in_process

        return run_in_process(options, arguments.out, "aeb_live_data.csv", "aeb_live_curve.png")
    for name in _LIVE_ONLY:
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} needs --live")
    return _point_mass_demo(options, arguments.out)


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
