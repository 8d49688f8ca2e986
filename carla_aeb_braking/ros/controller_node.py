"""The AEB node: situations in, decisions out, and the three services."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import cast

from std_msgs.msg import Float32, Float32MultiArray, String
from std_srvs.srv import Trigger

from carla_aeb_braking.aeb_core import BRAKING
from carla_aeb_braking.policies.contract import Decision, Situation
from carla_aeb_braking.policies.parameters import CONTROLLER_NODE
from carla_aeb_braking.ros import topics
from carla_aeb_braking.ros.policy_parameters import declare_policy
from carla_aeb_braking.runtime.bare_topics import BareInputs
from carla_aeb_braking.runtime.supervisor import Supervisor
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.messages.json_messages import from_json, to_json
from carla_sensor_sim.ros.direct_executor import DirectExecutor
from carla_sensor_sim.ros.lockstep_node import LATCHED, STREAM, LockstepNode, sendable


def _standing(decision: Decision) -> str:
    return f"{'armed' if decision.armed else 'disarmed'}, state {decision.state}"


class AEBControllerNode(LockstepNode):
    """Holds the AEB's `Supervisor`."""

    def __init__(self) -> None:
        super().__init__(CONTROLLER_NODE)
        policy_type, parameters = declare_policy(self, lambda tuned: self._supervisor.retune(tuned))
        self._supervisor = Supervisor(policy_type, parameters)
        self._bare = BareInputs()
        self._ego_speed: float | None = None
        self._overdue_at = math.inf
        self._situations_overdue = False
        # Discovery keeps this order, so no bridge takes our control for a bare one.
        self._decision = self.create_publisher(String, topics.DECISION, LATCHED)
        self._control = self.create_publisher(Float32MultiArray, topics.CONTROL, STREAM)
        self._state = self.create_publisher(String, topics.STATE, LATCHED)
        self._event = self.create_publisher(String, topics.EVENT, STREAM)
        self._situations = self.create_subscription(String, topics.SITUATION, self._on_situation, LATCHED)
        self.create_subscription(Float32, topics.EGO_SPEED, self._on_speed, STREAM)
        self.create_subscription(Float32, topics.OBSTACLE_DISTANCE, self._on_distance, STREAM)
        self._serve(topics.ARM, "arm", self._supervisor.arm)
        self._serve(topics.ABORT, "abort", self._supervisor.abort)
        self._serve(topics.RESET, "reset", self._supervisor.reset)
        decision = self._supervisor.decision
        self._logged_state = decision.state
        self.get_logger().info(f"policy {self.get_parameter('policy').value}: {_standing(decision)}")
        self._show(decision)

    def attend(self, now: float) -> float:
        if now >= self._overdue_at:
            self._overdue_at, self._situations_overdue = math.inf, True
            self._announce(
                self._supervisor.fail(f"no input for {self._supervisor.parameters.peer_timeout:g} s")
            )
        return self._overdue_at

    def _on_situation(self, message: String) -> None:
        self._situations_overdue = False
        try:
            situation = from_json(Situation, message.data, topics.SITUATION)
        except InputError as error:
            self._announce(self._supervisor.fail(str(error)))
        else:
            self._decide(situation)

    def _on_speed(self, message: Float32) -> None:
        self._ego_speed = message.data

    def _on_distance(self, message: Float32) -> None:
        # A killed bridge stays in the graph for a while, so its silence counts as absence.
        if self._situations_overdue or not self.count_publishers(self._situations.topic_name):
            braking = self._supervisor.decision.state == BRAKING
            published_s = cast(DirectExecutor, self.executor).published_ns / 1e9
            parameters = self._supervisor.parameters
            self._decide(
                self._bare.situation(message.data, self._ego_speed, braking, parameters, published_s)
            )

    def _decide(self, situation: Situation) -> None:
        self._overdue_at = time.monotonic() + self._supervisor.parameters.peer_timeout
        decision = self._supervisor.decide(situation)
        self._announce(decision)
        self._decision.publish(String(data=to_json(decision)))

    def _announce(self, decision: Decision) -> None:
        self._control.publish(Float32MultiArray(data=[decision.throttle, decision.steer, decision.brake]))
        for event in decision.events:
            if event not in topics.SERVICE_EVENTS:  # Those went out when the service was called.
                self._event.publish(String(data=event))
        self._show(decision)

    def _show(self, decision: Decision) -> None:
        self._state.publish(String(data=decision.state))
        if decision.state != self._logged_state:
            change = f"state {self._logged_state} -> {decision.state}"
            self.get_logger().info(sendable(f"{change}: {decision.reason}" if decision.reason else change))
            self._logged_state = decision.state
        summary = decision.state if decision.armed else "disarmed"
        details = {
            "state": decision.state,
            "armed": decision.armed,
            "reason": decision.reason,
            "target": decision.target_id,
            "frame": decision.frame,
        }
        self.report(summary, self._supervisor.faults, details, warn=not decision.armed)

    def _serve(self, name: str, event: str, action: Callable[[], None]) -> None:
        def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            action()
            decision = self._supervisor.decision
            self.get_logger().info(f"{name} was called: {_standing(decision)}")
            self._event.publish(String(data=event))
            if event == "arm":
                self._show(decision)
            else:
                self._announce(decision)
            response.success, response.message = True, _standing(decision)
            return response

        self.create_service(Trigger, name, respond)


NODE = AEBControllerNode
