"""The ``carla-sim`` command. Each subcommand imports what it needs, so that ``--help`` is quick."""

from __future__ import annotations

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from carla_sensor_sim.command_line.exit_status import exit_status_of
from carla_sensor_sim.command_line.flags import (
    SCENE_HELP,
    Parser,
    add_scene_flags,
    add_version_flag,
    read_options,
    refuse_flags,
)
from carla_sensor_sim.command_line.output import Outputs, figure_signature, fixed_figure_size
from carla_sensor_sim.inputs.errors import InputError

_MAP_HELP = "a built-in name, a CARLA town or an .xodr file"
# Matplotlib's PNG, SVG or PDF of a figure that is 11 inches wide.
_MAP_PICTURE = b"|".join(
    (
        figure_signature(1650),
        rb'<\?xml.{,400}? width="792pt".{,1000}?(?i:matplotlib)',
        rb"%PDF-1\.4\n%\xac\xdc \xab\xba.{,400}?/MediaBox\s\[\s0\s0\s792\s",
    )
)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    return exit_status_of("carla-sim", lambda: arguments.run(arguments))


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="carla-sim", description="CARLA's sensors on a CPU.")
    add_version_flag(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    maps = commands.add_parser(
        "maps",
        help="list the maps, or describe and draw one",
        description="Lists the built-in maps and those found through CARLA_SIM_MAP_PATH and CARLA_ROOT.",
    )
    maps.add_argument("name", nargs="?", metavar="MAP", help=_MAP_HELP)
    maps.add_argument("--out", type=Path, metavar="FILE", help="draw the map to this .png, .svg or .pdf file")
    maps.add_argument(
        "--road", metavar="ID", help="draw only this road and what lies around it, with all its lanes"
    )
    maps.set_defaults(run=_maps)

    record = commands.add_parser(
        "record",
        help="play a scene into a ROS 2 bag",
        description="Plays a scene with no AEB, and writes its sensors and ground truth as a ROS 2 bag.",
    )
    add = record.add_argument
    add("scenario", nargs="?", metavar="SCENE", help=SCENE_HELP)
    add("--out", type=Path, metavar="BAG", required=True, help="the bag's folder")
    add("--overwrite", action="store_true", help="replace a bag that is there")
    add_scene_flags(record, default_errors="none")
    record.set_defaults(run=_record)

    export = commands.add_parser(
        "export",
        help="write a scene or a bag as a KITTI and a COCO data set",
        description="Writes pictures, scans, calibration and labels. A scene is played with no AEB, and "
        "unless it or --rig names a rig with a colour camera, with the rig `dataset`. Of the flags that "
        "change a scene, a bag takes only --duration.",
    )
    add = export.add_argument
    add("scenario", nargs="?", metavar="SOURCE", help=f"a bag that the simulator recorded, {SCENE_HELP}")
    add("--out", type=Path, metavar="DIR", required=True, help="the data set's folder")
    add("--overwrite", action="store_true", help="replace a data set that is there")
    add("--format", metavar="NAME", help="kitti, coco or both (default: both)")
    add("--every", metavar="S", help="simulated seconds between frames; 0 takes all (default: 0.5)")
    add("--camera", metavar="ROLE", help="the colour camera, or none (default: the rig's first)")
    add("--lidar", metavar="ROLE", help="the lidar, or none (default: the rig's first)")
    add_scene_flags(export, default_errors="none")
    export.set_defaults(run=_export)

    serve = commands.add_parser(
        "serve",
        help="serve the official CARLA client",
        description="Serves scripts that use the official carla 0.9.16 client, until Ctrl-C.",
    )
    add = serve.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add(
        "--port",
        type=int,
        default=2000,
        help="the port for calls; sensor data takes the next, and 0 finds two free ones (default: 2000)",
    )
    add("--town", default="town", metavar="MAP", help=f"{_MAP_HELP} (default: %(default)s)")
    add(
        "--recordings",
        type=Path,
        default=Path("recordings"),
        metavar="DIR",
        help="the only folder in which clients may write and read recordings (default: %(default)s)",
    )
    add("--strict", action="store_true", help="end with status 2 at the first call that changes nothing")
    serve.set_defaults(run=_serve)
    return parser


def _maps(arguments: argparse.Namespace) -> int:
    from carla_sensor_sim.road import catalog, overview

    if arguments.road is not None and not arguments.out:
        raise InputError("--road needs --out, since it chooses what is drawn")
    if arguments.name is None:
        if arguments.out:
            raise InputError(f"--out needs a map to draw, as in: carla-sim maps town --out {arguments.out}")
        maps = catalog.available_maps()
        width = max(map(len, maps))
        for name, path in maps.items():
            print(f"{name:<{width}}  {catalog.BUILT_IN.get(name, path)}")
        if len(maps) == len(catalog.BUILT_IN):
            print("\nFor CARLA's towns set CARLA_ROOT, or CARLA_SIM_MAP_PATH to a folder of .xodr files.")
        return 0
    if arguments.out:
        picture = arguments.out.resolve() if arguments.out.is_symlink() else arguments.out
        Outputs("a map that this command drew", {picture.name: _MAP_PICTURE}).refuse_others_in(picture.parent)
    road_map = catalog.load_map(arguments.name)
    print(overview.describe(road_map))
    if arguments.out:
        with fixed_figure_size():
            overview.draw(road_map, arguments.out, arguments.road)
        print(f"wrote {arguments.out}")
    return 0


def _record(arguments: argparse.Namespace) -> int:
    from carla_sensor_sim.bags.writing.record_scenario import record_scene
    from carla_sensor_sim.scenario.config import SceneConfig
    from carla_sensor_sim.scenario.scene import print_warnings

    config = read_options(SceneConfig, arguments)
    print_warnings([config.scene()])
    truth = record_scene(config, arguments.out, arguments.overwrite)
    for warning in filter(None, (*truth.warnings, truth.fault)):
        print(f"warning: {warning}", file=sys.stderr)
    ending = f"contact with {truth.contact_with}" if truth.contact_with else truth.ending
    print(f"wrote {arguments.out}: {truth.frame} ticks, {truth.time_s:.2f} s, ended by {ending}")
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from carla_sensor_sim.datasets.export import export
    from carla_sensor_sim.datasets.options import ExportOptions, names_a_bag
    from carla_sensor_sim.datasets.sampling import FrameSource
    from carla_sensor_sim.scenario.config import SceneConfig
    from carla_sensor_sim.scenario.scene import print_warnings

    options, config = read_options(ExportOptions, arguments), read_options(SceneConfig, arguments)
    source: FrameSource
    if names_a_bag(config.scenario):
        from carla_sensor_sim.datasets.bag_source import BagSource

        idle = {field.name for field in dataclasses.fields(config)} - {"scenario", "duration"}
        refuse_flags(arguments, idle, "changes a scene, and a bag is already recorded")
        source = BagSource(Path(config.scenario), options, config.duration)
    else:
        from carla_sensor_sim.datasets.scene_source import SceneSource

        print_warnings([config.scene()])
        source = SceneSource(config, options)
    summary, warnings = export(source, options, arguments.out, arguments.overwrite)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"wrote {arguments.out}: {summary}")
    return 0


def _serve(arguments: argparse.Namespace) -> int:
    import logging

    from carla_sensor_sim.server.serving import serve

    logging.basicConfig(format="carla-sim: %(message)s")
    serve(arguments.host, arguments.port, arguments.town, arguments.recordings, arguments.strict)
    return 0


if __name__ == "__main__":
    sys.exit(main())
