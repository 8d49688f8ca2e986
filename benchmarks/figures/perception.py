"""One cloud through the perception pipeline, beside the same steps in plain numpy and scipy.ndimage."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import ndimage

from benchmarks.timing import Figure, Trial
from benchmarks.traffic import busy_worlds
from carla_aeb_braking.perception import CarlaPerceptionPipeline, observation_from_measurements
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.sensors.manager import SensorManager

_LIDAR = {
    "channels": 64,
    "rotation_frequency": 20,
    "upper_fov": 10,
    "lower_fov": -30,
    "range": 100,
    "dropoff_general_rate": 0,
}
# Rays that meet the sky or the car itself give no point, so there are more rays than points.
_RAYS_PER_POINT = 2
_STEP = 0.05


def _trials(road_map: Map, points: int) -> Iterator[Trial]:
    for world, ego in busy_worlds(road_map):
        blueprint = world.get_blueprint_library().find("sensor.lidar.ray_cast")
        for name, value in {**_LIDAR, "points_per_second": round(_RAYS_PER_POINT * points / _STEP)}.items():
            blueprint.set_attribute(name, str(value))
        manager = SensorManager()
        manager.spawn_sensor(world, blueprint, Transform(Location(z=2.4)), ego)
        scans = (observation_from_measurements(manager.tick(world), ego)["lidar"] for _ in range(2))
        before, cloud = (scan[np.arange(points) * len(scan) // points] for scan in scans)

        pipeline = CarlaPerceptionPipeline().process({"lidar": before}).pipeline
        ours, plain = partial(pipeline.process, {"lidar": cloud}), partial(_plain, pipeline.tracks, cloud)
        output, (tracks, clearance) = ours(), plain()
        expected = np.append(tracks, min(clearance, 30.0))
        actual = np.append(output.pipeline.tracks, output.obstacle_distance or 30.0)
        same = np.isclose(actual, expected, rtol=0, atol=1e-6) if len(actual) == len(expected) else False
        yield Trial(ours, plain, len(expected), len(expected) - int(np.count_nonzero(same)))


def _plain(tracks: np.ndarray, cloud: np.ndarray) -> tuple[np.ndarray, float]:
    """The new tracks and the clearance. It checks no input, fills no slots, and has no loop over clusters."""
    x, y, z, _ = cloud.astype(np.float64).T
    band = (z > -2.0) & (z < 1.0)
    clearance = x[band & (x > 0) & (np.abs(y) < 1.5)].min(initial=50.0)
    kept = band & (np.hypot(x, y) <= 50.0)
    return _plain_tracks(tracks, _plain_detections(x[kept], y[kept])), clearance


def _plain_detections(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    cells = tuple(np.floor((values + 50.0) / 0.5).astype(int) for values in (x, y))
    occupied = np.zeros((201, 201), bool)
    occupied[cells] = True
    grid, count = ndimage.label(occupied, np.ones((3, 3)))
    labels, index = grid[cells], np.arange(1, count + 1)
    extents = [ndimage.maximum(v, labels, index) - ndimage.minimum(v, labels, index) for v in (x, y)]
    vehicles = (np.bincount(labels)[1:] >= 4) & (np.maximum(*extents) <= 8.0)
    return np.column_stack((ndimage.mean(x, labels, index), -ndimage.mean(y, labels, index)))[vehicles]


def _plain_tracks(tracks: np.ndarray, detections: np.ndarray) -> np.ndarray:
    predicted = tracks.copy()
    predicted[:, :2] += predicted[:, 2:4] * _STEP
    distances = np.linalg.norm(detections[:, None] - predicted[:, :2], axis=2)
    rows = np.column_stack((detections, np.tile([0.0, 0.0, 0.5], (len(detections), 1))))
    new, missed = np.ones(len(detections), bool), np.ones(len(tracks), bool)
    near = distances <= 4.0
    for detection, track in np.argwhere(near)[distances[near].argsort(kind="stable")].tolist():
        if new[detection] and missed[track]:
            new[detection] = missed[track] = False
            residual = detections[detection] - predicted[track, :2]
            rows[detection] = predicted[track] + (*0.5 * residual, *0.3 / _STEP * residual, 0.25)
    rows = np.concatenate((rows, predicted[missed] - (0, 0, 0, 0, 0.25)))
    rows[:, 4] = np.minimum(rows[:, 4], 1.0)
    return rows[(rows[:, 4] >= 0.1) & (np.hypot(rows[:, 0], rows[:, 1]) <= 50.0)]


FIGURES = [
    Figure(name, f"process, {points:,} points", "numpy", 3, partial(_trials, points=points))
    for name, points in (("perception", 120_000), ("perception-2x", 240_000), ("perception-4x", 480_000))
]
