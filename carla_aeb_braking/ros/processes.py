"""Starting, watching and stopping the nodes where there is no ``ros2 launch``."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator

from carla_aeb_braking.ros.description import (
    EXECUTABLES,
    REMAPPINGS,
    SIMULATION_NODE,
    STOP_WITHIN_S,
    NodeDescription,
    describe_nodes,
)
from carla_aeb_braking.run_options import LaunchOptions
from carla_sensor_sim.command_line.exit_status import BAD_INPUT, end_with_parent

_WATCH_PERIOD_S = 0.1
# A first compile, or a new episode on a CARLA server, keeps a sound simulation node busy for a long time.
_LONGEST_STEP_S = 60.0


class NodeFailed(Exception):
    """A node has died or frozen, and the run cannot go on."""


def node_command(node: NodeDescription, namespace: str = "") -> list[str]:
    command = [sys.executable, "-m", EXECUTABLES, node.name, "--ros-args"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    for old, new in (*REMAPPINGS, ("__ns", "/" + namespace.lstrip("/"))):
        command += ["-r", f"{old}:={new}"]
    return command


def _is_stopped(process: subprocess.Popen[bytes]) -> bool:
    if process.poll() is not None:
        return False
    change = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
    return change is not None and change.si_code == os.CLD_STOPPED


class Watchdog:
    """Tells when a simulation will never tick again, from the time in which the caller listened in vain."""

    def __init__(self, peer_timeout: float) -> None:
        self._timeout = peer_timeout
        self._has_ticked = False
        self._silent_s: float | None = None
        self._stopped_s: dict[str, float] = {}

    def hear(self, is_tick: bool) -> None:
        """A tick, or else a heartbeat."""
        self._has_ticked |= is_tick
        self._silent_s = 0.0

    def fault_after(self, waited_s: float, stopped: Collection[str]) -> str | None:
        """``stopped`` names the nodes that a signal holds."""
        # Once the peers have met, the world ticks on without any other node, and records that fault itself.
        needed = [name for name in stopped if name == SIMULATION_NODE or not self._has_ticked]
        self._stopped_s = {name: self._stopped_s.get(name, 0.0) + waited_s for name in needed}
        for name, seconds in self._stopped_s.items():
            if seconds >= self._timeout:
                return f"{name} was frozen for {self._timeout:g} s (peer_timeout)"
        if self._silent_s is not None:
            self._silent_s += waited_s
            if self._silent_s >= (limit := self._timeout + _LONGEST_STEP_S):
                return f"{SIMULATION_NODE} hung for {limit:g} s"
        return None


class NodeProcesses:
    """The nodes of one launch, from entering the context to leaving it."""

    def __init__(self, options: LaunchOptions, screenshot_file: str = "") -> None:
        self._options = options
        self._nodes = {node.name: node for node in describe_nodes(options)}
        self._nodes[SIMULATION_NODE].parameters["screenshot_file"] = screenshot_file
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> NodeProcesses:
        self._trace_out, self._trace_in = os.pipe()
        for name in ("trace_file", "actors_file", "heartbeat_file"):
            self._nodes[SIMULATION_NODE].parameters[name] = f"/dev/fd/{self._trace_in}"
        for name in self._nodes:
            self._start(name)
        return self

    def __exit__(self, *_: object) -> None:
        # A second Ctrl-C must not cut the clean-up short.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for process in self._processes.values():
            process.terminate()
            process.send_signal(signal.SIGCONT)  # A frozen node, too, must close its bag and tidy its server.
        deadline = time.monotonic() + STOP_WITHIN_S
        for process in self._processes.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0.0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        os.close(self._trace_out)
        os.close(self._trace_in)
        signal.signal(signal.SIGINT, handler)

    def trace_lines(self, with_poses: bool = False) -> Iterator[str]:
        """The simulation's trace, and perhaps the poses, until the scene ends. Raises `NodeFailed`."""
        unfinished = b""
        while True:
            ended = self._simulation_has_ended()
            if select.select([self._trace_out], [], [], 0 if ended else _WATCH_PERIOD_S)[0]:
                *lines, unfinished = (unfinished + os.read(self._trace_out, 1 << 16)).split(b"\n")
                self._watchdog.hear(is_tick=any(lines))
                yield from (line.decode() for line in lines if line and (with_poses or line[:1] != b"["))
            elif ended:
                return
            else:
                stopped = [name for name, process in self._processes.items() if _is_stopped(process)]
                if fault := self._watchdog.fault_after(_WATCH_PERIOD_S, stopped):
                    raise NodeFailed(fault)

    def _start(self, name: str) -> None:
        if name == SIMULATION_NODE:
            self._watchdog = Watchdog(self._options.parameters().peer_timeout)
        self._processes[name] = subprocess.Popen(
            node_command(self._nodes[name], self._options.namespace),
            stdin=subprocess.DEVNULL,
            pass_fds=[self._trace_in],
            start_new_session=True,
            preexec_fn=lambda: end_with_parent(signal.SIGTERM),
        )

    def _simulation_has_ended(self) -> bool:
        for name, process in self._processes.items():
            status = process.poll()
            if status is None:
                continue
            if name == SIMULATION_NODE and status == 0:
                return True
            if not self._options.respawn or status == BAD_INPUT:
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                raise NodeFailed(f"{name} {how}")
            self._start(name)
        return False
