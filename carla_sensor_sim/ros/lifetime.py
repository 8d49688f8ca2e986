"""Running a node as a process, from start to a clean stop."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable

from carla_sensor_sim.command_line.exit_status import BAD_INPUT
from carla_sensor_sim.command_line.program_import import import_program
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.ros.dds_settings import configure_dds

AT_STOP = contextlib.ExitStack()
"""What a node must undo outside its process, however early it is stopped."""


def _on_stop_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


def _stop_at_once() -> None:
    try:
        AT_STOP.close()
    finally:
        os._exit(0)


def run_node(module_name: str) -> int:
    """Runs the `LockstepNode` class that the module names ``NODE``. Returns the exit status."""
    # KeyboardInterrupt in an import or in the compiler prints a traceback.
    _on_stop_signal(_stop_at_once)
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        node_type = import_program(module_name).NODE
    except ModuleNotFoundError as error:  # pip puts the nodes on PATH without ROS too.
        print(f"{error}. `carla-aeb doctor` says how to get it.", file=sys.stderr)
        return BAD_INPUT
    configure_dds(node_type.sends_images)
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # rcl refuses an argument or a parameter file.
        print(error, file=sys.stderr)
        return BAD_INPUT
    stopping = threading.Event()
    try:
        node = node_type()
        _on_stop_signal(stopping.set)
        node.spin_until(stopping)
        node.destroy_node()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        AT_STOP.close()
        rclpy.try_shutdown()
    return 0
