"""A tick's row with what the AEB was given and what it made of that, for the report's replay."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from carla_aeb_braking.policies.contract import Track
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.wire.measurement import SensorMeasurement


@dataclass(frozen=True, eq=False)
class ObservedRow(TraceRow):
    """A row, with the measurements that arrived in its tick and the policy's tracks."""

    measurements: Sequence[tuple[str, SensorMeasurement]] = field(default=(), repr=False)
    tracks: Sequence[Track] = field(default=(), repr=False)
    target_id: int | None = field(default=None, repr=False)
    """The track that the policy warns of or brakes for."""

    def __eq__(self, other: object) -> bool:
        """It equals the plain row of the same tick."""
        names = [each.name for each in fields(TraceRow)]
        return isinstance(other, TraceRow) and all(
            getattr(self, name) == getattr(other, name) for name in names
        )

    __hash__ = TraceRow.__hash__

    @classmethod
    def of(
        cls,
        row: TraceRow,
        measurements: Sequence[tuple[str, SensorMeasurement]],
        tracks: Sequence[Track] = (),
        target_id: int | None = None,
    ) -> ObservedRow:
        return cls(**vars(row), measurements=measurements, tracks=tracks, target_id=target_id)
