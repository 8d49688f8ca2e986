"""The whole loop in one process, through the same objects that the three nodes hold."""

from __future__ import annotations

from collections.abc import Iterator

from carla_aeb_braking.policies.bridge import Bridge
from carla_aeb_braking.policies.contract import Policy
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.policies.supervisor import Supervisor
from carla_sensor_sim.messages.exchange import Episode
from carla_sensor_sim.messages.trace import TraceRow
from carla_sensor_sim.scenario.stage import Stage


def play(
    stage: Stage, parameters: AebParameters, policy_type: type[Policy] = HysteresisPolicy
) -> Iterator[TraceRow]:
    episode = Episode(stage)
    bridge, supervisor = Bridge(policy_type, parameters), Supervisor(policy_type, parameters)
    while not episode.over:
        outgoing = episode.outgoing
        situation = bridge.perceive(outgoing.tick, outgoing.odometry, outgoing.measurements)
        yield episode.answer(bridge.command(supervisor.decide(situation)))
