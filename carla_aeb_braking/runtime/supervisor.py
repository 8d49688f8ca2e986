"""The AEB node's logic: a policy's second stage, with arming, faults and episodes around it."""

from __future__ import annotations

from dataclasses import replace

from carla_aeb_braking.aeb_core import BRAKING, CRUISE, RECOVER, WARNING
from carla_aeb_braking.policies.contract import Decision, Policy, Situation
from carla_aeb_braking.policies.parameters import COMMON_PARAMETERS, AebParameters, check_order
from carla_aeb_braking.policies.tuning import own_parameters
from carla_aeb_braking.runtime.arbiter import OVERRIDDEN
from carla_aeb_braking.runtime.known_threat import KnownThreat
from carla_sensor_sim.inputs.errors import suggestion
from carla_sensor_sim.inputs.settings import SettingError
from carla_sensor_sim.messages.lockstep import throttle_off

_BY_URGENCY = (CRUISE, RECOVER, WARNING, BRAKING)


class Supervisor:
    """Holds a policy, and stands in for it while disarmed, overridden or without sound input."""

    def __init__(self, policy_type: type[Policy], parameters: AebParameters) -> None:
        self._policy_type = policy_type
        self._policy = policy_type(parameters)
        self._is_outdated = False
        own = own_parameters(self._policy.tuning)
        check_order(parameters, COMMON_PARAMETERS.union(policy_type.parameter_names).difference(own))
        for name in sorted(parameters.tuning.keys() - own.keys()):
            raise SettingError(name, f"is not in the policy's tuning; {suggestion(name, own)}")
        self._threat = KnownThreat()
        self._armed = parameters.start_armed
        self._at = (0, 0)
        self._sequence = 0
        self._untold: list[str] = []
        self.faults: tuple[str, ...] = ()
        self.decision = self._idle("no input yet")

    @property
    def parameters(self) -> AebParameters:
        return self._policy.parameters

    def retune(self, parameters: AebParameters) -> None:
        """A policy reads its tuning when it is made, so a new one takes over once there is no threat."""
        self._is_outdated |= parameters.tuning != self.parameters.tuning
        self._policy.parameters = parameters

    def decide(self, situation: Situation) -> Decision:
        if situation.episode:  # Input with no episode has no time of its own.
            episode, frame = self._at
            if situation.episode != episode or situation.frame < frame:
                self._start_over("a new episode")
                self._sequence = 0  # So that a bridge whose time did not go back sees that we forgot.
            self._at = situation.episode, situation.frame
        faults = situation.faults
        if self._is_outdated and self.decision.state == CRUISE:
            self._policy, self._is_outdated = self._policy_type(self.parameters), False
        if situation.overridden:
            if self.decision.reason != OVERRIDDEN:
                self._untold.append("override")
                self._start_over(OVERRIDDEN)
            decision = self._idle(OVERRIDDEN)
        elif faults or situation.gap_m is None:
            decision = self._degraded(situation)
        elif self._armed:
            self._threat.observe(situation, self.parameters.valid_max)
            decision = self._policy.decide(situation)
        else:
            decision = Decision(CRUISE, self.parameters.cruise_throttle, reason="disarmed")
        return self._issue(replace(decision, episode=situation.episode, frame=situation.frame), faults)

    def fail(self, fault: str) -> Decision:
        """For input that is unreadable, or overdue."""
        untold, self._untold = self._untold, []
        decision = self._issue(self._cautious((fault,)), (fault,))
        self._untold = untold  # This decision answers no situation, so the bridge will not hear it.
        return decision

    def arm(self) -> None:
        self._armed = True
        self.decision = replace(self.decision, armed=True)
        self._untold.append("arm")

    def abort(self) -> None:
        """Ends an intervention, and disarms."""
        self._armed = False
        self._start_over("aborted")
        self._untold.append("abort")

    def reset(self) -> None:
        self._start_over("reset")
        self._untold.append("reset")

    def _start_over(self, reason: str) -> None:
        self._policy, self._threat = self._policy_type(self.parameters), KnownThreat()
        self.decision = self._idle(reason)

    def _idle(self, reason: str) -> Decision:
        return Decision(CRUISE, reason=reason, armed=self._armed)

    def _degraded(self, situation: Situation) -> Decision:
        """The throttle is off. The policy may still raise the state and the brake, and can lower neither."""
        held = self._cautious(situation.faults or ("the gap is not known yet",))
        if not self._armed:
            return held
        if situation.gap_m is not None:
            self._threat.observe(situation, self.parameters.valid_max)
        is_blind = situation.gap_m is None and bool(situation.faults)
        is_alarmed = held.state in (WARNING, BRAKING)
        known = self._threat.predict(situation, self.parameters.valid_max, is_blind and is_alarmed)
        if known is None:
            return held
        asked = self._policy.decide(known)
        if _BY_URGENCY.index(asked.state) < _BY_URGENCY.index(held.state) or asked.state == CRUISE:
            return held
        return replace(
            throttle_off(asked, held.brake), steer=held.steer, reason=f"{held.reason}; {asked.reason}"
        )

    def _cautious(self, faults: tuple[str, ...]) -> Decision:
        last = self.decision
        return throttle_off(Decision(last.state, steer=last.steer, reason="; ".join(faults)), last.brake)

    def _issue(self, decision: Decision, faults: tuple[str, ...]) -> Decision:
        events = list(dict.fromkeys(self._untold))
        if bool(faults) != bool(self.faults):
            events.append("fault" if faults else "fault_cleared")
        self._untold, self.faults = [], faults
        self._sequence += 1
        self.decision = replace(
            decision,
            events=(*events, *decision.events),
            armed=self._armed,
            sequence=self._sequence,
        )
        return self.decision
