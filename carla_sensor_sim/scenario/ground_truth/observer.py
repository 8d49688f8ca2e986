"""Reading a tick's `Truth` off the world."""

from __future__ import annotations

import math

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.scenario.ego_speed import NEVER_MOVED, leaves_ego_speed_open
from carla_sensor_sim.scenario.engine.entity_manager import EntityManager
from carla_sensor_sim.scenario.ground_truth.margin import Margin
from carla_sensor_sim.scenario.ground_truth.prediction import Prediction
from carla_sensor_sim.scenario.ground_truth.relative_kinematics import measure_ahead
from carla_sensor_sim.scenario.ground_truth.speed_loss import SpeedLoss
from carla_sensor_sim.scenario.ground_truth.time_to_collision import CollisionForecast
from carla_sensor_sim.scenario.ground_truth.truth import STANDSTILL_MPS, CollisionCourse, Truth
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.traffic.frenet_table import TIME_SLACK_S
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.control import VehicleControl
from carla_sensor_sim.world.outlines import clearance_and_gaps
from carla_sensor_sim.world.physics.presets import GRAVITY
from carla_sensor_sim.world.physics.state import Contact

# Two speeds that are meant to be equal differ by a rounding error, and so would meet in the end.
_LONGEST_TTC_S = 1000.0
# How often the way of an ego that is kept standing is looked at.
_LOOK_PERIOD_S = 0.25
# More than a cut throttle gives.
_LEAST_BRAKING_MPS2 = 1.5


class TruthObserver:
    """Measures the ground truth of one run, once after each tick."""

    def __init__(self, scene: Scene, entities: EntityManager, speed_loss: SpeedLoss) -> None:
        self._scene, self._entities, self._speed_loss = scene, entities, speed_loss
        self._ego, self._driver, self._world = entities.ego, entities.driver, entities.context.world
        self._held_since: float | None = None
        self._looked_at = -math.inf
        self._keeps_path, self._margin = True, Margin(self._ego, scene.step_s)
        errors = scene.errors or SensorErrors()
        self._has_errors, self._faults = errors != SensorErrors(), errors.faults
        self._threat: int | None = None
        self._hardest = 0.0
        self._escapes: dict[int, float] = {}
        """By actor id, the deceleration with which the driving function has ended a threat."""

    def observe(self, heading: Vector3D, wanted: VehicleControl | None, keeps_path: bool) -> Truth:
        """``heading`` is the ego's from before the tick, and ``wanted`` the test driver's next control.

        With ``keeps_path`` the ego is being steered along its path. Asking at time 0 changes nothing later.
        """
        context, ego, world = self._entities.context, self._ego, self._world
        rows = context.body_rows()
        others, bodies = self._entities.other_rows(), world._physics.bodies.rows
        clearance, gaps = clearance_and_gaps(ego, others)
        target = rows.item(context.target.frenet.index) if context.target else -1
        gap, level_in, target_gap, target_speed = measure_ahead(bodies, rows.item(0), others, gaps, target)
        self._keeps_path, name_of = keeps_path, self._entities.name_of
        forecast = self.forecast()
        threat = forecast.threat()
        obstacle = forecast.obstacle() if abs(self._driver.speed) < STANDSTILL_MPS else None
        self._note_escape(threat and threat.actor_id, wanted)
        contact = next((contact for contact in world.contacts if contact.actor_id == ego.id), None)
        hit, impact_speed = None, 0.0
        if contact:
            hit, impact_speed = self._name_of_other(contact), abs(contact.relative_velocity.dot(heading))
        ending = "contact" if contact else self._ending() if world.frame else None
        return Truth(
            frame=world.frame,
            time_s=world.elapsed_seconds,
            speed_mps=self._driver.speed,
            gap_m=_finite(gap),
            clearance_m=_finite(clearance),
            contact_with=hit,
            impact_speed_mps=impact_speed,
            ending=ending,
            ttc_s=threat and threat.seconds,
            target_gap_m=_finite(target_gap),
            target_speed_mps=_finite(target_speed),
            speed_lost_mps=self._speed_loss.lost,
            collision_course=self._collision_course(keeps_path) if ending and not contact else None,
            held_s=self._time_held(wanted, keeps_path, is_last_tick=ending is not None)
            if world.frame
            else 0.0,
            fault=self._why_untested(ending, wanted) if ending and context.ego_stopped_since == 0 else None,
            warnings=self._entities.new_warnings() if world.frame else (),
            threat=threat and name_of(threat.actor_id),
            margin_m=_finite(self._margin.after_tick(others, clearance, contact)),
            level_in_s=level_in if level_in < _LONGEST_TTC_S else None,
            obstacle=obstacle and name_of(obstacle[0]),
            obstacle_gap_m=obstacle and obstacle[1],
            failed_criteria=self._entities.failures(not contact) if ending else (),
            sensors_may_fail=self._has_errors or not world.environment.is_dry_and_clear,
            scheduled_faults=tuple(
                f"{fault.role}: {fault.kind} from {fault.from_s:g} s, as scheduled"
                for fault in self._faults
                if fault.from_s <= world.elapsed_seconds + TIME_SLACK_S
            ),
        )

    def forecast(self) -> CollisionForecast:
        """From the tick that was last observed."""
        return CollisionForecast(self._entities, self._keeps_path)

    def _note_escape(self, threat: int | None, wanted: VehicleControl | None) -> None:
        last, self._threat = self._threat, threat
        if last is None:
            return
        if wanted is None or self._speed_loss.lost >= STANDSTILL_MPS:
            slowing = -self._ego.get_acceleration().dot(self._driver.heading)
            self._hardest = max(self._hardest, math.copysign(1.0, self._driver.speed) * slowing)
        if threat != last:
            if self._hardest >= _LEAST_BRAKING_MPS2:
                self._escapes[last] = max(self._hardest, self._escapes.get(last, 0.0))
            self._hardest = 0.0

    def _why_untested(self, ending: str, wanted: VehicleControl | None) -> str | None:
        """For a run in which the ego has never moved."""
        if leaves_ego_speed_open(self._scene):
            return NEVER_MOVED
        has_had_no_chance = self._world.frame == 1 and (wanted is None or wanted.throttle > 0)
        if ending == "event" and (has_had_no_chance or self._ego.get_control().throttle > 0):
            return "the scene ended before the ego had moved off; its end trigger holds from a standing start"
        return None

    def _name_of_other(self, contact: Contact) -> str:
        name = self._entities.name_of(contact.other_id)
        return CityObjectLabel(contact.tag).name if name is None else name

    def _collision_course(self, keeps_path: bool) -> CollisionCourse | None:
        driver = self._driver
        is_stopping = driver.frenet.braking is not None or driver.room_m is not None
        holds_speed = self._scene.ego.driver and not (is_stopping or self._speed_loss.is_overridden)
        # Making up the speed that an intervention has cost starts a new encounter, and is not judged.
        speeds_up = holds_speed and self._speed_loss.lost < STANDSTILL_MPS
        prediction, traffic = (
            Prediction(self._entities, keeps_path, self._threat or 0),
            self._entities.traffic,
        )
        if not (found := prediction.collision(holds_speed, speeds_up)):
            return None
        seconds, contact = found
        braking, other = 0.0, self._world.get_actor(contact.other_id)
        if traffic and contact.other_id in traffic.names:  # It reacts, so its course is no sure thing.
            grip = self._world.friction_at(self._ego.get_location()) * GRAVITY
            braking = min(self._ego.data_sheet.max_braking_mps2, grip)
        elif other and other.id in self._escapes and other.get_velocity().length() >= STANDSTILL_MPS:
            # Behind a slow lead, braking and catching up take turns for ever, and the end may fall in either.
            braking = max(self._escapes[other.id], self._hardest)
        if braking:
            braked = prediction.collision(False, False, braking)
            if not braked or braked[1].other_id != contact.other_id:
                return None
        return CollisionCourse(self._name_of_other(contact), seconds, contact.relative_speed)

    def _time_held(self, wanted: VehicleControl | None, keeps_path: bool, is_last_tick: bool) -> float:
        time = self._world.elapsed_seconds
        may_be_held = wanted is None or (wanted.throttle > 0 and self._speed_loss.is_overridden)
        if self._entities.context.ego_stopped_since is None or not may_be_held:
            self._held_since = None
        elif is_last_tick or time - self._looked_at >= _LOOK_PERIOD_S - TIME_SLACK_S:
            self._looked_at = time
            reverse = (wanted or self._ego.get_control()).reverse
            if not Prediction(self._entities, keeps_path).is_way_clear(reverse):
                self._held_since = None
            elif self._held_since is None:
                self._held_since = time
        return 0.0 if self._held_since is None else time - self._held_since

    def _ending(self) -> str | None:
        if self._entities.context.ended:
            return "event"
        if self._world.elapsed_ns >= round(self._scene.duration_s * 1e9):
            return "duration"
        speed, traffic = self._driver.speed, self._entities.traffic
        is_leaving = abs(speed) >= STANDSTILL_MPS and self._driver.is_past_lane_end(speed)
        is_leaving |= bool(traffic and traffic.ego_is_at_dead_end)
        return "end of road" if is_leaving else None


def _finite(value: float) -> float | None:
    return value if value < math.inf else None
