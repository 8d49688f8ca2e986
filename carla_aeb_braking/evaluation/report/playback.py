"""Records a stage while it is played."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from carla_aeb_braking.evaluation.observed_row import ObservedRow
from carla_aeb_braking.evaluation.report.ground import ground_near
from carla_aeb_braking.evaluation.report.recording import (
    OUTLINE,
    AebInput,
    Outline,
    RecordedTick,
    Recording,
    reason_of,
)
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.assets.models import MODELS
from carla_sensor_sim.world.assets.shapes import SHAPES

if TYPE_CHECKING:
    from carla_sensor_sim.scenario.stage import Stage
    from carla_sensor_sim.scenario.trace import TraceRow

SIGHT_M = 250.0
"""Actors further from the ego are left out."""
MAX_TRAFFIC, TRAFFIC_SIGHT_M = 24, 80.0
"""Of the background traffic only so many are kept, and only this near, besides one that is a threat."""
_PEOPLE = {CityObjectLabel.Pedestrians, CityObjectLabel.Rider, CityObjectLabel.Bicycle}


class Playback:
    """Make it before the stage is played, and `add` each row as it comes.

    A policy's gap of ``clear_gap_m`` metres means that it sees nothing. The ``hidden`` actors are left out.
    """

    def __init__(
        self, stage: Stage, clear_gap_m: float = AebParameters.valid_max, hidden: Collection[str] = ()
    ) -> None:
        # Not at the top, since writing a page needs no numba.
        from carla_aeb_braking.evaluation.report.sensing import ReplaySampler

        self._stage = stage
        self._sampler, self._fields_of_view = ReplaySampler.of(stage)
        self._clear_gap_m = clear_gap_m
        self._recording = Recording()
        self._hidden = hidden

    def add(self, row: TraceRow) -> None:
        self._recording.add(self.moment(row))

    def moment(self, row: TraceRow) -> RecordedTick:
        truth, status = row.truth, row.command.status
        seen = self._outlines(truth.threat)
        moment = RecordedTick(
            truth.time_s,
            Outline("ego", *seen.item(0)[1:]),
            seen[1:],
            truth.speed_mps,
            status.state,
            reason_of(row.command),
            demand=status.brake,
            brake=row.command.controls.brake,
            measured_gap_m=None if status.gap_m == self._clear_gap_m else status.gap_m,
            true_gap_m=None if self._hidden else truth.gap_m,
            contact_with=truth.contact_with,
            ttc_s=None if self._hidden else 0.0 if truth.contact_with else truth.ttc_s,
            threat=None if self._hidden else truth.threat,
            demand_mps2=row.demand_mps2,
        )
        if not isinstance(row, ObservedRow):
            return moment
        pose = self._stage.ego.get_transform()
        given = AebInput(truth.frame, pose, pose, row.measurements, row.tracks, row.target_id)
        return self._sampler.added_to(moment, given)

    def _outlines(self, threat: str | None) -> np.ndarray:
        """(N,) `OUTLINE`: the ego, the scene's own actors, and the nearest of the traffic."""
        entities = self._stage.entities
        names, blueprints, boxes = entities.boxes()
        distances = np.hypot(*(boxes[:, :2] - boxes[0, :2]).T)
        is_shown = distances <= SIGHT_M
        first = len(names) - (len(entities.traffic.arrays().names) if entities.traffic else 0)
        if first < len(names):
            is_shown[first:] = (distances[first:] <= TRAFFIC_SIGHT_M) | (names[first:] == threat)
            order = np.where(names[first:] == threat, 0.0, distances[first:]).argsort(kind="stable")
            is_shown[first + order[MAX_TRAFFIC:]] = False
        for name in self._hidden:
            is_shown &= names != name
        seen = np.empty(is_shown.sum(), OUTLINE)
        seen["name"], seen["kind"] = names[is_shown], _kinds(blueprints[is_shown])
        seen["kind"][is_shown[:first].sum() :] += " in traffic"
        seen["x"], seen["y"], seen["yaw"], seen["length"], seen["width"] = boxes[is_shown].T
        return seen

    def encoded(self, part: Iterable[RecordedTick] | None = None) -> str:
        """The run, or that ``part`` of it, and the roads near it, as `Recording.encoded` gives them."""
        recording = self._recording if part is None else Recording()
        for moment in part or ():
            recording.add(moment)
        moments = recording.moments()
        places = [np.array([(moment.ego.x, moment.ego.y) for moment in moments]).reshape(-1, 2)]
        others = (np.asarray(moment.others) for moment in moments)
        places += [np.column_stack([seen["x"], seen["y"]]) for seen in others]
        ground = ground_near(self._stage.world.get_map(), np.concatenate(places))
        return recording.encoded(ground, self._fields_of_view)


def _kind(blueprint: str) -> str:
    if not _PEOPLE.isdisjoint(SHAPES[MODELS[blueprint].shape].tags):
        return "person"
    return "vehicle" if blueprint.startswith("vehicle.") else "object"


_kinds = np.frompyfunc({blueprint: _kind(blueprint) for blueprint in MODELS}.get, 1, 1)
