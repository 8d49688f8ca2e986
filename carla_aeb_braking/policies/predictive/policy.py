"""The predictive policy's two stages."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.aeb_core import CRUISE, WARNING
from carla_aeb_braking.perception.fusion.objects import snapshot
from carla_aeb_braking.perception.fusion.settings import FusionSettings
from carla_aeb_braking.perception.fusion.surroundings import Surroundings
from carla_aeb_braking.perception.fusion.warm_up import warm_up
from carla_aeb_braking.perception.health.monitor import STALE_AFTER_S
from carla_aeb_braking.policies.contract import Conflict, Decision, Observation, Policy, Situation, Track
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.policies.predictive.conflicts import KINDS, find_conflicts
from carla_aeb_braking.policies.predictive.decision import Decider
from carla_aeb_braking.policies.predictive.tuning import Tuning, brake_limits
from carla_sensor_sim.wire.measurement import SensorKind

MAX_LISTED = 16
_LEAST_HORIZON_S = 3.2


class PredictivePolicy(Policy):
    """Brakes when most plausible futures collide and waiting would lose the stop.

    It reads any lidars and radars, and its own rig fits any ego. The radar is optional.
    """

    sensor_kinds = frozenset({SensorKind.LIDAR, SensorKind.RADAR})
    rig = "predictive"
    parameter_names = frozenset({"cruise_throttle", "valid_max"})
    longest_blind_s = STALE_AFTER_S
    perceives_without_data = True
    tuning = Tuning()

    def __init__(self, parameters: AebParameters) -> None:
        super().__init__(parameters)
        self._surroundings = Surroundings(self.tuning, self.tuning.side_margin_m)
        self._decider = Decider(self.tuning)

    @classmethod
    def prepare(cls) -> None:
        outlook = warm_up()
        find_conflicts(outlook, outlook.in_path(), 0j, _LEAST_HORIZON_S, FusionSettings().assumptions())

    def perceive(self, observation: Observation) -> Situation:
        tuning, surroundings, speed = self.tuning, self._surroundings, observation.odometry.speed
        outlook = surroundings.look(
            observation.time_s,
            observation.ego,
            observation.odometry,
            observation.measurements,
            observation.steer,
        )
        if outlook is None:
            return Situation(None, speed)
        brakes = brake_limits(tuning, observation.ego.data_sheet, outlook.grip_mps2)
        horizon_s = max(_LEAST_HORIZON_S, 1.0 + abs(speed) / (2 * brakes.available_mps2))
        in_path = outlook.in_path()
        margins = complex(tuning.stop_margin_m, tuning.side_margin_m)
        found = find_conflicts(outlook, in_path, margins, horizon_s, surroundings.assumed)
        matters = np.maximum(found["probability"], found["release_probability"]) > tuning.safe_probability
        in_path_ids = np.append(outlook.objects["id"], 0)[np.isfinite(in_path)].tolist()
        conflicts = [
            Conflict(
                number,
                KINDS[kind],
                round(gap, 2),
                round(along, 2),
                round(slowing, 2),
                probability >= tuning.likely_probability,
                round(probability, 2),
                round(released, 2),
            )
            for (number, kind, gap, along, slowing, probability, released), counts in zip(
                found.tolist(), matters, strict=True
            )
            if counts or number in in_path_ids
        ]
        conflicts.sort(key=lambda each: (not each.on_course and each.track_id not in in_path_ids, each.gap_m))
        conflicts = sorted(conflicts[:MAX_LISTED], key=lambda each: each.gap_m)
        gap, closing = self.parameters.valid_max, 0.0
        first = next((each for each in conflicts if each.on_course or each.track_id in in_path_ids), None)
        if first and first.gap_m < gap:
            gap, closing = first.gap_m, abs(speed) - first.speed_mps
        elif not surroundings.has_fused_all_scans:
            return Situation(None, speed)
        tracks = _listed(
            outlook.objects, [each.track_id for each in conflicts], surroundings.motion.direction
        )
        return Situation(
            gap, speed, closing, tracks, conflicts=tuple(conflicts), grip_mps2=round(outlook.grip_mps2, 2)
        )

    def decide(self, situation: Situation) -> Decision:
        asked = self._decider.decide(situation, situation.conflicts or self._from_gap(situation))
        # A warning leaves the pedals alone. The throttle is what drives a car that has no driver.
        throttle = self.parameters.cruise_throttle if asked.state in (CRUISE, WARNING) else 0.0
        events = (asked.event,) if asked.event else ()
        return Decision(
            asked.state, throttle, 0.0, asked.brake, asked.reason, events, target_id=asked.target_id
        )

    def _from_gap(self, situation: Situation) -> tuple[Conflict, ...]:
        """For a source that gives only a distance."""
        if situation.gap_m is None or situation.gap_m >= self.parameters.valid_max:
            return ()
        speed = max(abs(situation.ego_speed_mps) - situation.closing_mps, 0.0)
        kind = "ahead" if speed else "standing"
        return (Conflict(0, kind, situation.gap_m, speed, on_course=situation.closing_mps > 0),)


def _listed(objects: np.ndarray, wanted_ids: list[int], direction: int) -> tuple[Track, ...]:
    """Those that are wanted, then those that move, then the nearest."""
    unwanted = (objects["id"][:, None] != np.array(wanted_ids, np.intp)).all(axis=1)
    chosen = objects[np.lexsort((np.abs(objects["centre"]), objects["velocity"] == 0, unwanted))[:MAX_LISTED]]
    centres, velocities = chosen["centre"] * direction, chosen["velocity"] * direction
    accelerations, headings = chosen["acceleration"].real * direction, np.angle(chosen["heading"] * direction)
    vectors = centres, velocities, 2 * chosen["half"]
    columns = [*(part for vector in vectors for part in (vector.real, vector.imag)), accelerations, headings]
    kinds = [snapshot.KINDS[kind] for kind in chosen["kind"].tolist()]
    rows = (np.round(columns, 2) + 0.0).tolist()
    return tuple(map(Track, chosen["id"].tolist(), *rows, kinds, chosen["existence"].round(2).tolist()))
