"""The flags of ``carla-aeb replay``."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from carla_aeb_braking.commands.flags.shared import POLICY_HELP, add_parameter_flags
from carla_aeb_braking.evaluation import output_files
from carla_sensor_sim.command_line.output import claimed

SUMMARY = "run a policy open loop over a bag"
OUT = Path("artifacts/replay")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=Path, metavar="BAG", help="a rosbag2 folder, or an .mcap, .db3 or ROS 1 .bag file")
    add("--policy", help=POLICY_HELP)
    add_parameter_flags(parser)
    add = parser.add_argument_group("topics", "needed only where the bag leaves a choice").add_argument
    add("--lidar", metavar="TOPIC", help="the lidar's PointCloud2 topic, or its raw_data topic")
    add(
        "--radar",
        metavar="TOPIC",
        help="the radar's PointCloud2 topic with a velocity field, its raw_data topic, or none",
    )
    add("--odometry", metavar="TOPIC", help="the vehicle's nav_msgs/Odometry topic")
    add("--standard", action="store_true", help="read the point clouds even where there are raw topics")
    add(
        "--receive-time",
        action="store_true",
        help="use the times of receipt, for stamps that are zero or on different clocks",
    )
    add(
        "--twist-in-map",
        action="store_true",
        help="the odometry's twist is in the frame of its pose, and not in its child frame",
    )
    add = parser.add_argument_group(
        "vehicle", "measured from the odometry's child frame, with y to the left"
    ).add_argument
    add(
        "--lidar-mount",
        nargs="+",
        metavar="N",
        help="the lidar's X Y Z [ROLL PITCH YAW], in m and degrees (default: from TF)",
    )
    add("--radar-mount", nargs="+", metavar="N", help="the same for the radar")
    add("--base-height", metavar="M", help="that frame's height above the road (default: 0)")
    add(
        "--front",
        metavar="M",
        help="the distance to the front bumper, where gaps start (default: the recorded ego's, else 2.4)",
    )
    add("--rear", metavar="M", help="the distance to the rear bumper (default: the recorded ego's, else 2.4)")
    add("--width", metavar="M", help="the vehicle's width (default: the recorded ego's, else 2.16)")


def claim(arguments: argparse.Namespace) -> AbstractContextManager[None]:
    return claimed(arguments.out, output_files.REPLAY)
