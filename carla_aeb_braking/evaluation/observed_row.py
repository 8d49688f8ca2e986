"""A tick's row with what the AEB was given and what it made of that, for the report's replay."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from carla_aeb_braking.policies.contract import Track
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.wire.measurement import SensorMeasurement


@dataclass(frozen=True)
class ObservedRow(TraceRow):
    """A row, with the measurements that arrived in its tick and the policy's tracks."""

    measurements: Sequence[tuple[str, SensorMeasurement]] = field(default=(), compare=False, repr=False)
    tracks: Sequence[Track] = field(default=(), compare=False, repr=False)
    target_id: int | None = field(default=None, compare=False, repr=False)
    """The track that the policy warns of or brakes for."""

    @classmethod
    def of(
        cls,
        row: TraceRow,
        measurements: Sequence[tuple[str, SensorMeasurement]],
        tracks: Sequence[Track] = (),
        target_id: int | None = None,
    ) -> ObservedRow:
        return cls(**vars(row), measurements=measurements, tracks=tracks, target_id=target_id)
