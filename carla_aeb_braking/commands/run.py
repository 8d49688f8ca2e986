"""``carla-aeb run``."""

from __future__ import annotations

import argparse
import contextlib
import traceback
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from carla_aeb_braking.commands.flags.run import ROS_FLAGS
from carla_aeb_braking.evaluation.closed_loop import PolicyError, play
from carla_aeb_braking.evaluation.output_files import ACTORS_NAME, PLOT_NAME, RUN
from carla_aeb_braking.evaluation.run_files import RunRecord
from carla_aeb_braking.evaluation.suites import BUILT_IN_SUITES
from carla_aeb_braking.policies.catalog import ROS_POLICY, load_policy
from carla_aeb_braking.run_options import RunOptions
from carla_sensor_sim.command_line.flags import read_options, refuse_flags
from carla_sensor_sim.command_line.output import claimed, staged
from carla_sensor_sim.inputs.files import built_in_or_file
from carla_sensor_sim.inputs.yaml_file import read_yaml
from carla_sensor_sim.scenario.scene import BUILT_IN_SCENES, is_openscenario, print_warnings
from carla_sensor_sim.scenario.stage import Stage

if TYPE_CHECKING:
    from carla_aeb_braking.evaluation.replay.recorder import RunRecorder


def play_into(record: RunRecord, stage: Stage, recorder: RunRecorder | None = None) -> None:
    record.start = None if record.server else stage.without_sensors()
    record.actors.add(*stage.entities.named_poses())
    try:
        for row in play(stage, record.parameters, load_policy(record.policy), recorder=recorder):
            record.add(row)
            record.actors.add(*stage.entities.named_poses())
    except PolicyError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        record.summary.faults.append(str(error))


def _play_into_bag(record: RunRecord, stage: Stage, path: Path, overwrite: bool) -> None:
    from carla_aeb_braking.evaluation.replay.recorder import RunRecorder  # Only a bag needs its library.
    from carla_sensor_sim.bags.writing.progress import recording_progress

    with contextlib.closing(RunRecorder(path, stage, overwrite)) as recorder, recording_progress(recorder):
        play_into(record, stage, recorder)


def run_in_process(options: RunOptions, out: Path) -> int:
    record = RunRecord(options)
    stage = options.stage()
    with staged(out) as folder:
        if options.record:
            _play_into_bag(record, stage, Path(options.record), options.overwrite)
        else:
            play_into(record, stage)
        record.write(folder)
        record.actors.write(folder / ACTORS_NAME)
    return record.conclude(out / PLOT_NAME)


def _names_a_suite(options: RunOptions) -> bool:
    """To a campaign a YAML scene is a suite too, of one case."""
    if is_openscenario(options.scenario):
        return False
    path = built_in_or_file(options.scenario, BUILT_IN_SCENES, "scene", BUILT_IN_SUITES)
    if options.case or path.is_dir():
        return True
    return path.is_file() and "families" in read_yaml(path).entries()  # A pipe can be read only once.


def execute(arguments: argparse.Namespace) -> int:
    options = read_options(RunOptions, arguments)
    is_case = arguments.twins or _names_a_suite(options)
    if not (is_case and options.policy == ROS_POLICY):
        refuse_flags(arguments, ROS_FLAGS, "is for a suite's case with --policy ros")
    if is_case:
        from carla_aeb_braking.commands.run_case import run_case  # A scene needs none of a campaign's code.

        return run_case(options, arguments)
    cases = {} if options.record else options.cases()  # A bag holds one run.
    print_warnings(cases.values() or [options.scene()])
    if not cases:
        return run_in_process(options, arguments.out)
    statuses = []
    for case in cases:
        print(f"{case}: ", end="", flush=True)
        with claimed(arguments.out / case, RUN):
            statuses.append(run_in_process(replace(options, case=case), arguments.out / case))
    return max(statuses)
