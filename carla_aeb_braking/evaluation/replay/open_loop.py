"""A policy over a recorded drive, through the same objects as in a run. Its decisions move nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from carla_aeb_braking.evaluation.closed_loop import blaming_policy, checked
from carla_aeb_braking.policies.contract import Decision, Policy, Situation
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.runtime.stack import AebStack
from carla_sensor_sim.bags.reading.drive import Drive, Frame
from carla_sensor_sim.messages.lockstep import Command


class ReplayStep(NamedTuple):
    """A recorded frame, and what the AEB made of it."""

    frame: Frame
    situation: Situation
    decision: Decision
    command: Command


def replay(drive: Drive, parameters: AebParameters, policy_type: type[Policy]) -> Iterator[ReplayStep]:
    """Raises `PolicyError`."""
    with blaming_policy():
        policy_type.prepare()
        stack = AebStack(checked(policy_type), parameters)
    for frame in drive.frames():
        with blaming_policy():
            outcome = stack.step(frame.tick, frame.odometry, frame.measurements)
        yield ReplayStep(frame, *outcome)
