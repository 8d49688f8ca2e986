"""The bridge node: a tick's measurements in, the situation out; a decision in, the command out."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from std_msgs.msg import String

from carla_aeb_braking.policies.catalog import describe_error
from carla_aeb_braking.policies.contract import Decision, Situation
from carla_aeb_braking.policies.parameters import BRIDGE_NODE
from carla_aeb_braking.ros import topics
from carla_aeb_braking.ros.plain_answers import PlainAnswers
from carla_aeb_braking.ros.policy_parameters import declare_policy
from carla_aeb_braking.ros.situation_publisher import SituationPublisher
from carla_aeb_braking.ros.tick_listener import TickListener
from carla_aeb_braking.runtime.arbiter import PlannerCommand
from carla_aeb_braking.runtime.safety_gate import SafetyGate, too_late
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages import lockstep
from carla_sensor_sim.messages.json_messages import from_json, to_json
from carla_sensor_sim.messages.lockstep import Command, Tick
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.ros.lockstep_node import AFTER_UNREADABLE_S, LATCHED, STREAM, LockstepNode
from carla_sensor_sim.wire.measurement import SensorMeasurement

_INVITATION_PERIOD_S = 1.0


class AEBBridgeNode(LockstepNode):
    """Holds the AEB's `SafetyGate`, between the simulation and the AEB node."""

    def __init__(self) -> None:
        super().__init__(BRIDGE_NODE)
        policy_type, parameters = declare_policy(self, lambda tuned: self._gate.retune(tuned))
        self._timeout, self._cruise_throttle = parameters.peer_timeout, parameters.cruise_throttle
        policy_type.prepare()  # Before the peers meet, since from then on they wait only so long.
        self._gate = SafetyGate(policy_type, parameters)
        self._asked: Situation | None = None
        self._deadline = math.inf
        self._planner_due = math.inf
        self._has_met_aeb = False
        self._aeb_is_silent = False
        self._last_tick: Tick | None = None
        self._last_command: Command | None = None
        self._is_answered = True
        self._faults: dict[str, str] = {}
        """The newest from each source, until a command carries it."""
        self._missed_events: tuple[str, ...] = ()
        self._situations = SituationPublisher(self)
        self._command = self.create_publisher(String, lockstep.COMMAND_TOPIC, LATCHED)
        self._decisions = self.create_subscription(String, topics.DECISION, self._on_decision, LATCHED)
        self._plain = PlainAnswers(self, self._on_plain_answer)
        self.create_subscription(String, topics.PLANNER_COMMAND, self._on_planner, STREAM)
        self._ticks = TickListener(self, self._gate.wanted, self._on_tick, self._ask)
        self.report("waiting for the simulation", warn=True)

    def attend(self, now: float) -> float:
        if now < self._deadline:
            return self._deadline
        self._deadline = math.inf
        if self._ticks.gathering:
            self._ticks.give_up()
        elif not self._asked:
            self.report("", ("no tick from the simulation",))
            # The world has no deadline for its first command, so a lost one would stop it for good.
            if self._last_command and self._last_command.frame == 1:
                self._command.publish(String(data=to_json(self._last_command)))
                self._deadline = now + _INVITATION_PERIOD_S
        elif self._has_met_aeb or self._faults:
            self._aeb_is_silent = True
            self._plain.forget()
            self._answer(self._gate.fail_safe("no decision from the AEB node", *self._faults.values()))
        else:  # The two plain topics are not latched, so a node that joins late must be asked again.
            self._situations.publish_plain(self._asked)
            self._deadline = now + _INVITATION_PERIOD_S
        return self._deadline

    def _on_tick(self, tick: Tick) -> None:
        # A world past its first frame has been answered before: we are the newcomer, and must not hold it up.
        self._has_met_aeb |= tick.frame > 1
        last, self._last_tick = self._last_tick, tick
        if last is None and tick.frame > 1:
            self._faults[BRIDGE_NODE] = "the bridge has started over"
        if last and not self._is_answered and last.episode == tick.episode and last.frame < tick.frame:
            # The world has stopped waiting, and may outrun us for ever. Even a late command makes it wait.
            self._command.publish(String(data=to_json(too_late(last))))
        self._is_answered = False
        self._asked, self._deadline = None, time.monotonic() + self._timeout

    def _ask(
        self,
        tick: Tick,
        odometry: Odometry | None,
        measurements: list[tuple[str, SensorMeasurement]],
        faults: tuple[str, ...],
    ) -> None:
        if time.monotonic() > self._planner_due:
            self._gate.lose_planner("no command from the planner")
        try:
            situation = self._gate.perceive(tick, odometry, measurements, faults)
        except (ValueError, ArithmeticError) as error:  # Finite input can still overflow.
            situation = self._gate.perceive(tick, None, [], (*faults, describe_error(error)))
        self._asked = situation
        self._situations.publish(situation, odometry)
        patience = (
            0.0 if self._aeb_is_silent else self._timeout if self._has_met_aeb else _INVITATION_PERIOD_S
        )
        self._deadline = time.monotonic() + patience

    def _on_planner(self, message: String) -> None:
        try:
            self._gate.follow(from_json(PlannerCommand, message.data, topics.PLANNER_COMMAND))
        except InputError as error:
            self._gate.lose_planner(str(error))
        else:
            self._planner_due = time.monotonic() + self._timeout

    def _on_decision(self, message: String) -> None:
        try:
            decision = from_json(Decision, message.data, topics.DECISION)
        except InputError as error:
            self._faults[topics.DECISION] = str(error)
            if self._asked:
                self._deadline = min(self._deadline, time.monotonic() + AFTER_UNREADABLE_S)
            return
        self._aeb_is_silent = False
        if self._asked and (decision.episode, decision.frame) == (self._asked.episode, self._asked.frame):
            self._obey(decision)
        else:  # Its pedals are stale, but an abort or a reset must still release a held brake.
            called = (event for event in decision.events if event in topics.SERVICE_EVENTS)
            self._missed_events = tuple(dict.fromkeys((*self._missed_events, *called)))

    def _on_plain_answer(self, topic: str) -> None:
        if topic == topics.WARNING or not self._last_tick:  # A warning counts from the next command.
            return
        is_the_answer = not self.count_publishers(self._decisions.topic_name)
        if is_the_answer:
            self._aeb_is_silent = False
        try:
            decision = self._plain.held.decision(self._last_tick, self._cruise_throttle)
        except InputError as error:
            self._faults[topic] = str(error)
            if is_the_answer and self._asked:
                self._answer(self._gate.fail_safe(*self._faults.values()))
        else:
            if is_the_answer and self._asked:
                self._obey(decision)

    def _obey(self, decision: Decision) -> None:
        if self._missed_events:
            decision = replace(decision, events=(*self._missed_events, *decision.events))
        self._has_met_aeb, self._missed_events = True, ()
        self._answer(self._gate.command(decision, *self._faults.values()))

    def _answer(self, command: Command) -> None:
        self._command.publish(String(data=to_json(command)))
        self._last_command, self._is_answered, self._faults = command, True, {}
        self._asked, self._deadline = None, time.monotonic() + self._timeout
        details = {"frame": command.frame, "gap_m": command.status.gap_m, "reason": command.status.reason}
        self.report("running", command.faults, details)


NODE = AEBBridgeNode
