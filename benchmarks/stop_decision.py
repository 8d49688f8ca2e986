"""Counts right and wrong stops for traffic lights, on the pictures of the rig ``perception``.

The ego is carried up to a stop line, with its camera a little askew. Every other light is red throughout,
and the sun sets straight ahead.
"""

from __future__ import annotations

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from carla_aeb_braking.evaluation.signal_survey import survey_signals
from carla_aeb_braking.perception import observation_from_measurements, traffic_light_from_camera
from carla_aeb_braking.perception.signals.light_watcher import LightWatcher
from carla_sensor_sim import InputError, Rotation, SensorManager, Transform, Vector3D, World, load_map
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.rig.rig_file import load_rig
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.infrastructure.light_cycle import TrafficLightState
from carla_sensor_sim.world.infrastructure.stop_zones import SETBACK

ENVIRONMENTS = {name: Environment.load(name) for name in ("dry", "night", "fog", "rain")}
ENVIRONMENTS["sunset"] = Environment(sun_altitude_deg=2, illuminance_lux=1000)
# Metres from the ego's middle to the line. A stop must show from the third frame on.
PLACES_M = (32.0, 30.0, 28.0, 20.0, 12.0, 7.0, 4.0)
_SPEED_MPS, _FRAME_S, _MOUNT_DEG = 8.0, 0.25, 0.2
_RED, _YELLOW = "200,20,20", "240,190,20"
_TAIL_AND_BRAKE, _INDICATORS, _LOW_BEAM = 0b1001, 0b110000, 0b11
# Each as its blueprint, its colour, and its metres ahead of the ego and to the right.
COMPANY = {
    "nobody": (),
    "cars": (
        ("vehicle.audi.tt", _RED, 9, 0),
        ("vehicle.nissan.patrol", _YELLOW, 18, 0),
        ("vehicle.mercedes.sprinter", _RED, 14, -3.5),
        ("walker.pedestrian.0001", None, 8, 3),
    ),
    "truck": (("vehicle.carlamotors.firetruck", _RED, 11, 0),),
    "bus": (("vehicle.mitsubishi.fusorosa", _YELLOW, 12, 0), ("vehicle.carlamotors.carlacola", _RED, 22, 3)),
}
CASES = (("Red", "nobody"), ("Yellow", "cars"), ("Green", "cars"), ("Green", "truck"), ("Green", "bus"))


class Sighting(NamedTuple):
    """One frame, with the poses that the car believes in."""

    odometry: Odometry
    camera: Transform
    observation: dict[str, Any]


class Course:
    """A map with its lights held, on which approaches are played."""

    def __init__(self, town: str) -> None:
        self.world = World(load_map(town))
        self.world.freeze_all_traffic_lights(True)
        self.signals = survey_signals(self.world)
        self.lights: Any = self.world.get_actors().filter("traffic.traffic_light")
        self.approaches = [
            (light, stop)
            for light in self.lights
            for stop in light.get_stop_waypoints()
            if stop.previous(PLACES_M[0])
        ]

    def sightings(
        self, approach: int, environment: str, state: str, company: str, places_m: Sequence[float] = PLACES_M
    ) -> list[Sighting]:
        world, (light, stop) = self.world, self.approaches[approach]
        world.environment = ENVIRONMENTS[environment]
        if environment == "sunset":
            world.environment = replace(world.environment, sun_azimuth_deg=stop.transform.rotation.yaw)
        for each in self.lights:
            own = each is light or any(_is_beside(stop, other) for other in each.get_stop_waypoints())
            each.set_state(TrafficLightState[state if own else "Red"])
        mount, manager, seen = load_rig("perception").sensors[1], SensorManager(), []
        askew = Transform(
            rotation=Rotation(*np.random.RandomState(approach).normal(0, _MOUNT_DEG, 3).tolist())
        )
        cast = [("vehicle.tesla.model3", None, 0, 0), *COMPANY[company]]
        actors = [self._spawn(model, colour, index) for index, (model, colour, *_) in enumerate(cast)]
        camera = manager.spawn_sensor(
            world, mount.configured(approach), mount.at.transform().compose(askew), actors[0]
        )
        for frame, metres in enumerate(places_m):
            pose = stop.previous(metres - SETBACK)[0].transform
            for actor, (_, _, ahead, right) in zip(actors, cast, strict=True):
                up = actor.bounding_box.extent.z - actor.bounding_box.location.z
                actor.set_transform(Transform(pose.transform(Vector3D(ahead, right, up)), pose.rotation))
            observation = observation_from_measurements(manager.tick(world))
            velocity = pose.get_forward_vector() * _SPEED_MPS
            odometry = Odometry.from_carla(round(frame * _FRAME_S * 1e9), pose, velocity, Vector3D())
            seen.append(Sighting(odometry, pose.compose(mount.at.transform()), observation))
        for actor in (camera, *actors):
            actor.destroy()
        return seen

    def stops(self, sightings: list[Sighting], has_map: bool) -> list[float | None]:
        """After each frame, the metres to where the car is told to stop."""
        watcher, told = LightWatcher(self.signals if has_map else None, front_m=2.4), []
        for odometry, camera, observation in sightings:
            watcher.follow(odometry.time_ns / 1e9, odometry)
            watcher.look(observation["camera"], observation["focal_pixels"], camera)
            should_stop, metres = watcher.stop_signal(odometry.carla_pose()).tolist()
            told.append(metres if should_stop else None)
        return told

    def _spawn(self, model: str, colour: str | None, index: int) -> Any:
        blueprint = self.world.get_blueprint_library().find(model)
        if colour and blueprint.has_attribute("color"):
            blueprint.set_attribute("color", colour)
        actor: Any = self.world.spawn_actor(blueprint, Transform(Vector3D(20.0 * index, 0, 500)))
        actor.set_simulate_physics(False)
        if model.startswith("vehicle"):
            actor.set_light_state(_LOW_BEAM | (_TAIL_AND_BRAKE | _INDICATORS if index else 0))
        return actor


def _is_beside(stop: Any, other: Any) -> bool:
    return (stop.road_id, stop.lane_id) == (other.road_id, other.lane_id) and abs(stop.s - other.s) < SETBACK


def rows(course: Course, approaches: Sequence[int]) -> Iterator[str]:
    yield "| Environment | Stops: map | Stops: no map | False: map | False: no map | False: colour alone |"
    yield "|---|---|---|---|---|---|"
    for environment in ENVIRONMENTS:
        counts: Counter[object] = Counter()
        for approach, (state, company) in itertools.product(approaches, CASES):
            sightings, is_green = course.sightings(approach, environment, state, company), state == "Green"
            counts[is_green] += 1
            for has_map in (True, False):
                told = [metres is not None for metres in course.stops(sightings, has_map)]
                counts[is_green, has_map] += any(told) if is_green else all(told[2:])
            pictures = (sighting.observation["camera"] for sighting in sightings)
            counts["colour"] += is_green and any(traffic_light_from_camera(each)[0] for each in pictures)
        cells = [
            f"{counts[green, has_map]} of {counts[green]}" for green in (0, 1) for has_map in (True, False)
        ]
        yield f"| {environment} | {' | '.join(cells)} | {counts['colour']} of {counts[True]} |"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stop_decision", description=__doc__)
    parser.add_argument("--town", default="town", help="a map with traffic lights (default: town)")
    parser.add_argument("--every", type=int, default=1, help="plays only every Nth approach")
    options = parser.parse_args(arguments)
    try:
        course = Course(options.town)
        if not (approaches := range(len(course.approaches))[:: max(options.every, 1)]):
            raise InputError(f"{options.town}: has no traffic light with {PLACES_M[0]:g} m of lane before it")
        print(*rows(course, approaches), sep="\n")
    except (InputError, OSError) as error:
        print(f"stop_decision: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
