"""The record of one tick."""

from __future__ import annotations

from dataclasses import dataclass

from carla_sensor_sim.messages.lockstep import Command
from carla_sensor_sim.scenario.truth import Truth


@dataclass(frozen=True)
class TraceRow:
    truth: Truth
    command: Command
