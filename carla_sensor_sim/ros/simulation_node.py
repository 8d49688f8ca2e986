"""The simulation node: owns the world and the clock, and keeps one tick in flight."""

from __future__ import annotations

import json
import math
import time
from pathlib import Path
from typing import Protocol, TextIO

from std_msgs.msg import String
from std_srvs.srv import Trigger

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages import lockstep
from carla_sensor_sim.messages.json_messages import from_json, to_json
from carla_sensor_sim.messages.lockstep import Command, ObstacleReport
from carla_sensor_sim.ros.lifetime import AT_STOP
from carla_sensor_sim.ros.lockstep_node import AFTER_UNREADABLE_S, LATCHED, LockstepNode
from carla_sensor_sim.ros.obstacle_inbox import ObstacleInbox
from carla_sensor_sim.ros.parameters import declare_settings
from carla_sensor_sim.ros.simulation_settings import TUNABLE_SIMULATION_PARAMETERS, SimulationSettings
from carla_sensor_sim.ros.tick_publisher import HAS_TF, TickPublisher
from carla_sensor_sim.scenario.episode import Episode

RESTART_SERVICE = "carla/restart"
# The bridge may itself be waiting out a silent AEB node, and should get to say so.
_BRIDGE_GRACE_S = 0.5
_HEARTBEAT_PERIOD_S = 1.0


class TickObserver(Protocol):
    """Sees each tick and its command, as a recorder must."""

    def on_tick(self, episode: Episode) -> None: ...

    def holds_until(self, command: Command, now: float) -> float | None:
        """None once the tick may close."""

    def on_command(self, episode: Episode, command: Command) -> None: ...


def _appending(path: str) -> TextIO | None:
    return Path(path).open("a", buffering=1) if path else None


class SimulationNode(LockstepNode):
    """Publishes a stage's ticks, and steps it with the bridge's commands."""

    sends_images = True
    observer: TickObserver | None = None

    def __init__(self) -> None:
        super().__init__("simulation_node")
        self._settings = settings = declare_settings(
            self, SimulationSettings, TUNABLE_SIMULATION_PARAMETERS, self._retune
        )
        stage = AT_STOP.enter_context(settings.open_stage())
        self._unwritten_poses = [stage.entities.named_poses()]
        self._episode = Episode(stage)
        self._actors_file = _appending(settings.actors_file)
        self._trace = _appending(settings.trace_file)
        self._heartbeat = _appending(settings.heartbeat_file)
        self._heartbeat_due = 0.0
        self._in_flight = False
        self._next_tick_at = 0.0
        self._overdue_at = math.inf
        self._has_met_bridge = False
        self._bridge_is_silent = False
        self._unreadable: str | None = None
        if settings.screenshot_file:
            stage.screenshot_braking(Path(settings.screenshot_file))
        self._ticks = TickPublisher(self, stage, lambda *sent: stage.sensors.send(*sent))
        self.create_subscription(String, lockstep.COMMAND_TOPIC, self._on_command, LATCHED)
        self._reports = ObstacleInbox(self) if stage.follows_perception else None
        self._command: Command | None = None
        self.create_service(Trigger, RESTART_SERVICE, self._on_restart)
        if not HAS_TF:
            self.get_logger().warning("TF is off, because tf2_msgs is not installed")
        self.report("waiting for the bridge and an AEB node", warn=True)

    def attend(self, now: float) -> float:
        if self._heartbeat and now >= self._heartbeat_due:
            self._heartbeat.write("\n")
            self._heartbeat_due = now + _HEARTBEAT_PERIOD_S
        if self._in_flight and not self._command and now >= self._overdue_at:
            self._bridge_is_silent = True
            self._command = self._episode.unanswered(self._unreadable or "no command from the bridge")
        if self._in_flight and self._command:
            if self.observer and (due := self.observer.holds_until(self._command, now)):
                return due
            tick, timeout = self._episode.tick, self._settings.peer_timeout + _BRIDGE_GRACE_S
            report = self._reports.report_for(tick, now, timeout) if self._reports else None
            if self._reports and not report:
                return self._reports.overdue_at
            self._close_tick(self._command, report)
        if not (self._in_flight or self.finished) and now >= self._next_tick_at:
            self._publish_tick(now)
        return self._overdue_at if self._in_flight else self._next_tick_at

    def _retune(self, settings: SimulationSettings) -> None:
        self._settings, self._next_tick_at = settings, 0.0

    def _restart(self) -> None:
        stage = self._episode.stage
        stage.reset()
        self._unwritten_poses = [stage.entities.named_poses()]
        self._episode, self._in_flight = Episode(stage, self._episode.number + 1), False

    def _publish_tick(self, now: float) -> None:
        self._ticks.publish(self._episode)
        if self.observer:
            self.observer.on_tick(self._episode)
        self._in_flight, self._command = True, None
        factor = self._settings.real_time_factor
        period = self._episode.stage.scene.step_s / factor if factor else 0.0
        # Keeps the beat, but never hurries to make up for a late tick.
        on_the_beat = self._next_tick_at + period
        self._next_tick_at = on_the_beat if on_the_beat > now else now + period
        if self._bridge_is_silent:
            self._overdue_at = self._next_tick_at
        elif self._has_met_bridge:
            self._overdue_at = time.monotonic() + self._settings.peer_timeout + _BRIDGE_GRACE_S

    def _on_command(self, message: String) -> None:
        try:
            command = from_json(Command, message.data, lockstep.COMMAND_TOPIC)
        except InputError as error:
            self._unreadable = str(error)
            self._overdue_at = min(self._overdue_at, time.monotonic() + AFTER_UNREADABLE_S)
            return
        if self._bridge_is_silent:  # Even a late command shows that it is worth waiting for again.
            self._bridge_is_silent = False
            self._overdue_at = time.monotonic() + self._settings.peer_timeout + _BRIDGE_GRACE_S
        tick = self._episode.tick
        if self._in_flight and (command.episode, command.frame) == (tick.episode, tick.frame):
            self._has_met_bridge = True
            self._command = self._command or command

    def _close_tick(self, command: Command, report: ObstacleReport | None) -> None:
        self._in_flight = False
        own_faults = command.faults if self._bridge_is_silent else ()
        if self._unreadable and self._unreadable not in command.faults:
            own_faults += (self._unreadable,)
            command = self._episode.doubted(command, self._unreadable)
        self._unreadable = None
        if self.observer:
            self.observer.on_command(self._episode, command)
        row = self._episode.answer(command, report)
        if self._actors_file:
            for poses in (*self._unwritten_poses, self._episode.stage.entities.named_poses()):
                self._actors_file.write(json.dumps(poses) + "\n")
            self._unwritten_poses = []
        if self._trace:
            self._trace.write(to_json(row) + "\n")
        own_faults += report.faults if report else ()
        self.report("running", own_faults, {"episode": command.episode, "frame": command.frame})
        if not self._episode.step.ended:
            self._episode.advance()
            return
        outcome = f"contact with {row.truth.contact_with}" if row.truth.contact_with else "no contact"
        self.get_logger().info(f"episode {command.episode} ended at {row.truth.time_s:.2f} s: {outcome}")
        if self._settings.repeat:
            self._restart()
        else:
            self.finished = True

    def _on_restart(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._restart()
        response.success, response.message = True, f"episode {self._episode.number}"
        self.get_logger().info(f"{RESTART_SERVICE} was called: {response.message}")
        return response


NODE = SimulationNode
