"""The nodes' entry points. They import little, so that Ctrl-C is handled from the first moment."""

from __future__ import annotations

import sys

from carla_sensor_sim.ros.lifetime import run_node

NODE_MODULES = {
    "simulation_node": "carla_aeb_braking.ros.recording_node",
    "aeb_bridge_node": "carla_aeb_braking.ros.bridge_node",
    "aeb_controller_node": "carla_aeb_braking.ros.controller_node",
    "perception_node": "carla_aeb_braking.ros.perception_node",
}


def simulation_node() -> int:
    return run_node(NODE_MODULES["simulation_node"])


def aeb_bridge_node() -> int:
    return run_node(NODE_MODULES["aeb_bridge_node"])


def aeb_controller_node() -> int:
    return run_node(NODE_MODULES["aeb_controller_node"])


def perception_node() -> int:
    return run_node(NODE_MODULES["perception_node"])


if __name__ == "__main__":
    sys.exit(run_node(NODE_MODULES[sys.argv.pop(1)]))
