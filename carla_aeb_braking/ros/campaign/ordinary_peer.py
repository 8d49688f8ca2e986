"""Playing a tick to nodes that know nothing of ticks, so that their speed does not change the result."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from carla_aeb_braking.evaluation.closed_loop import PolicyError
from carla_aeb_braking.policies.catalog import DEFAULT_POLICY, HYSTERESIS_POLICY, load_policy
from carla_aeb_braking.policies.contract import Decision, Situation
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.ros import topics
from carla_aeb_braking.ros.campaign import user_graph
from carla_aeb_braking.ros.campaign.user_stack import UserStack
from carla_aeb_braking.ros.plain_answers import PLAIN_TYPES, PlainAnswers
from carla_aeb_braking.ros.situation_publisher import SituationPublisher
from carla_aeb_braking.runtime.arbiter import arbitrate
from carla_aeb_braking.runtime.safety_gate import SafetyGate
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.lockstep import Command, Status
from carla_sensor_sim.ros.tick_publisher import Outgoing, TickPublisher, publish_all
from carla_sensor_sim.ros_messages.markers import MARKERS_TOPIC
from carla_sensor_sim.ros_messages.objects import OBJECT_MARKERS_TOPIC, OBJECTS_TOPIC
from carla_sensor_sim.scenario.episode import Episode

TickOutcome = tuple[Situation | None, Decision | None, Command]
CANNOT_REPEAT = "the node cannot repeat a run"
# A timer fires once at most when the clock moves, so one of up to 100 Hz keeps its rate.
_CLOCK_STEP_NS = 10_000_000
_STRAY_WITHIN_S = 0.3
_FIRST_ANSWER_WITHIN_S = 0.5
_RANGING_TOPICS = (topics.OBSTACLE_DISTANCE, topics.SITUATION)
_OF_THE_EGO_ALONE = ("/clock", "/odometry", "/ego_speed", "/tf", "/tf_static")
_TRACK_TOPICS = (topics.TRACKS, topics.TRACK_MARKERS)


class OrdinaryPeer:
    """Sends one message at a time, and lets the nodes deal with each. Their last answer holds.

    A tick's data goes out while the clock is a nanosecond short of the tick. So a callback sees the time of
    its data, and a timer that is due at the tick sees all of that data.
    """

    def __init__(self, node: Node, stack: UserStack, situations: SituationPublisher, is_strict: bool) -> None:
        self._node, self._stack, self._situations, self._is_strict = node, stack, situations, is_strict
        self._heard: list[str] = []
        self._answers = PlainAnswers(node, self._heard.append)
        self._reset: Any = node.create_client(Trigger, topics.RESET)
        self._clock_topic = node.resolve_topic_name("clock")
        self._distance_topic = node.resolve_topic_name(topics.OBSTACLE_DISTANCE)

    @property
    def can_be_reset(self) -> bool:
        return self._reset.service_is_ready()

    def meet(self) -> None:
        """Sends the nodes nothing, since there may be no way to make them forget it."""
        for topic, kind in PLAIN_TYPES.items():
            name, expected = self._node.resolve_topic_name(topic), _type_name(kind)
            for publisher in self._node.get_publishers_info_by_topic(name):
                if publisher.topic_type != expected:
                    raise PolicyError(f"{name} must be {expected}, but the node's is {publisher.topic_type}")
        self._answers.subscribe()
        self._stack.connect()
        clock = self._clock_topic
        if clock != "/clock" and "/clock" in self._stack.reads:
            raise PolicyError(f"the node reads /clock, but ours is {clock}; start it with -r /clock:=clock")

    def begin(self, ticks: TickPublisher, parameters: AebParameters, patience_s: dict[str, float]) -> None:
        """``patience_s`` keeps from run to run how long an answer to each topic is worth waiting for."""
        self._patience_s = patience_s
        self._ticks, self._parameters, self._time_ns = ticks, parameters, 0
        self._due_at = time.monotonic()
        self._check_inputs()
        # A node that does its own perception gets no help from ours, nor from its fail-safe.
        policy = DEFAULT_POLICY if self._reads(_TRACK_TOPICS) else HYSTERESIS_POLICY
        has_gate = self._reads((*_RANGING_TOPICS, *_TRACK_TOPICS))
        self._gate = SafetyGate(load_policy(policy), replace(parameters, tuning={})) if has_gate else None
        publish_all(ticks.clock_messages([0]))  # ROS starts a timer's period anew when time goes back.
        self._stack.settle()
        if self.can_be_reset:
            call = self._reset.call_async(Trigger.Request())
            if not self._stack.listen_until(call.done, timeout_s := self._stack.timeout_s):
                raise PolicyError(f"the node did not answer {topics.RESET} in {timeout_s:g} s")
            self._stack.settle()
        self._answers.forget()
        self._heard.clear()

    def answer(self, episode: Episode) -> TickOutcome:
        tick, step, now_ns = episode.tick, episode.step, episode.stage.world.elapsed_ns
        if not self._is_strict:  # A timer on the wall clock then fires as often as it would on the road.
            self._due_at = max(self._due_at + (now_ns - self._time_ns) / 1e9, time.monotonic())
            self._stack.listen_until(lambda: False, self._due_at - time.monotonic())
        self._move_clock(now_ns - 1)
        self._send(self._ticks.messages(episode))
        situation = None
        if self._gate:
            situation = self._gate.perceive(tick, step.odometry, step.measurements)
            self._send(self._situations.messages(situation, step.odometry))
        else:
            self._send(self._situations.motion_messages(step.odometry))
        self._move_clock(now_ns)
        if step.ended:
            self._end()
        try:
            decision = self._answers.held.decision(tick, self._parameters.cruise_throttle)
        except InputError as error:
            raise PolicyError(f"the node's answer is not valid: {error}") from None
        decision = replace(decision, episode=tick.episode, frame=tick.frame)
        if self._gate:
            return situation, decision, self._gate.command(decision)
        status = Status(decision.state, brake=decision.brake, reason=decision.reason)
        return None, decision, Command(tick.episode, tick.frame, arbitrate(tick.driver, decision), status)

    def _move_clock(self, to_ns: int) -> None:
        on_the_way = range(self._time_ns + _CLOCK_STEP_NS, to_ns, _CLOCK_STEP_NS)
        if self._clock_topic in self._stack.reads:
            self._refuse_strays(0.0)
            for publisher, message in self._ticks.clock_messages(on_the_way):
                publisher.publish(message)
                self._stack.settle_roughly()
        publish_all(self._ticks.clock_messages([to_ns]))
        if self._clock_topic in self._stack.reads:
            self._stack.settle()
            self._heard.clear()
        self._time_ns = to_ns

    def _send(self, messages: Outgoing) -> None:
        for publisher, message in messages:
            is_read = publisher.topic_name in self._stack.reads
            if is_read:
                self._refuse_strays(0.0)
            publisher.publish(message)
            if is_read:
                self._stack.settle()
                self._await_usual_answer(publisher.topic_name)
                self._heard.clear()

    def _await_usual_answer(self, topic: str) -> None:
        """A node that has answered each message of a topic is waited for, even if its work is unseen."""
        within_s = self._patience_s.setdefault(topic, self._first_patience_s(topic))
        if within_s and not self._heard:
            is_late = self._stack.listen_until(lambda: self._heard, within_s)
            self._patience_s[topic] = self._stack.timeout_s if is_late else 0.0
            self._stack.settle()

    def _first_patience_s(self, topic: str) -> float:
        if topic == self._distance_topic and self._clock_topic not in self._stack.reads:
            return _FIRST_ANSWER_WITHIN_S if self._stack.is_observable else self._stack.timeout_s
        return _FIRST_ANSWER_WITHIN_S if self._is_strict else 0.0

    def _refuse_strays(self, within_s: float) -> None:
        self._stack.take_answers()
        if self._is_strict and self._stack.listen_until(lambda: self._heard, within_s):
            raise PolicyError(
                f"{CANNOT_REPEAT}: it published {self._heard[0]} while simulated time stood still, "
                "as a timer on the wall clock does. Put its timers on the node's clock and set use_sim_time, "
                "or give --accept-unrepeatable"
            )

    def _end(self) -> None:
        # A run may be over before a slow timer on the wall clock has fired between two messages.
        self._refuse_strays(_STRAY_WITHIN_S)
        if newcomers := self._stack.newcomers():
            raise PolicyError(f"{newcomers[0]} started during the run")

    def _reads(self, names: Iterable[str]) -> bool:
        return any(self._node.resolve_topic_name(name) in self._stack.reads for name in names)

    def _check_inputs(self) -> None:
        """A node that is wired to no sensor would pass every case in which it must not brake."""
        unpublished = user_graph.unpublished(self._node, self._stack.nodes)
        fed = self._stack.reads.difference(unpublished, *(each.writes for each in self._stack.nodes))
        if missing := [topic for topic in unpublished if not topic.endswith(_OF_THE_EGO_ALONE)]:
            note = f"nobody publishes {', '.join(missing)}; check --rig and the node's remappings"
            if all(topic.endswith(_OF_THE_EGO_ALONE) for topic in fed):
                raise PolicyError(f"the node gets no sensor's data, since {note}")
            print(f"The node lacks an input: {note}.")
        if self._reads((OBJECTS_TOPIC, OBJECT_MARKERS_TOPIC, MARKERS_TOPIC)):
            print("The node reads the true objects, so this run does not test its perception.")


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
