"""From CARLA's ideal lidar scan to the one that the weather and the lidar's errors leave."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from carla_sensor_sim.rays.hits import Hits
from carla_sensor_sim.sensors.errors.lidar import LidarErrors
from carla_sensor_sim.sensors.errors.lidar_echoes import (
    add_specks,
    add_surfaces,
    extinction,
    flooded_share,
    rays_with_echo,
    speck_rate,
)
from carla_sensor_sim.sensors.errors.lidar_motion import place_points
from carla_sensor_sim.sensors.errors.lidar_spray import CLUSTER, add_spray, advanced
from carla_sensor_sim.sensors.errors.streams import ErrorStreams
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.world import World
from carla_sensor_sim.world.world_rays import carrier


class IdealScan(NamedTuple):
    """C channels by A columns of rays, what they hit, and the N points that CARLA makes of that."""

    pose: np.ndarray
    """(3, 4) float64, sensor to world."""
    elevations: np.ndarray
    """(C, 2) float32: cosine and sine."""
    azimuths: np.ndarray
    """(A, 2) float32 likewise, in the order of firing."""
    reach: float
    seconds: float
    """Since the last scan."""
    firing_s: float
    wanted: np.ndarray | None
    """(C, A) bool: the rays that were cast. None means all."""
    hits: Hits
    counts: np.ndarray
    points: np.ndarray
    rays: np.ndarray
    """(N,) uint32: each point's."""


class LidarStage:
    """It comes after CARLA's own noise and drop-offs, and so cannot move their draws."""

    def __init__(self) -> None:
        self._spray = np.empty(0, CLUSTER)

    def apply(
        self, scan: IdealScan, world: World, lidar: Actor, errors: LidarErrors, streams: ErrorStreams
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The counts, the points and their rays."""
        if world.environment.is_dry_and_clear and not errors.changes_points:
            self._spray = self._spray[:0]
            return scan.counts, scan.points, scan.rays
        top = carrier(lidar)
        echoes = self._echoes(scan, world, top.id, errors, streams)
        rays = rays_with_echo(echoes[0])
        counts, points = np.empty_like(scan.counts), np.empty((len(rays), 4), np.float32)
        motion = (
            top.id,
            np.array(
                [*map(tuple, (top.get_location(), top.get_velocity(), top.get_angular_velocity()))], float
            ),
            scan.firing_s / len(scan.azimuths) if errors.motion_distortion else 0.0,
        )
        angles, bodies = (scan.elevations, scan.azimuths), world._physics.bodies.rows
        place_points(rays, echoes, angles, scan.pose, motion, bodies, counts, points)
        return counts, points, rays

    def _echoes(
        self, scan: IdealScan, world: World, carrier_id: int, errors: LidarErrors, streams: ErrorStreams
    ) -> tuple[np.ndarray, ...]:
        """Each ray's range (infinite for none), its intensity, and the actor that it moves with."""
        environment, distances, angles = (
            world.environment,
            scan.hits.distance,
            (scan.elevations, scan.azimuths),
        )
        count, air = len(distances), extinction(environment)
        wanted = np.ones(count, np.bool_) if scan.wanted is None else scan.wanted.ravel()
        ranges, depths = np.full(count, np.inf, np.float32), np.zeros(count, np.float32)
        echoes = ranges, np.empty(count, np.float32), np.full(count, carrier_id, np.uint32)
        for effect, rate in (("weather", speck_rate(environment)), ("specks", errors.false_return_rate)):
            if rate:
                add_specks(streams.of(effect).next(), float(rate), scan.reach, wanted, distances, echoes)
        if environment.water_mm or len(self._spray):
            stream, bodies, water_mm = (
                streams.of("spray"),
                world._physics.seen_bodies,
                float(environment.water_mm),
            )
            self._spray = advanced(stream.next(), self._spray, bodies, scan.pose, water_mm, scan.seconds)
            if len(self._spray):
                add_spray(
                    stream.next(),
                    self._spray,
                    scan.pose,
                    scan.reach,
                    air,
                    angles,
                    wanted,
                    distances,
                    echoes,
                    depths,
                )
        met, rows = scan.hits.shared_by(scan.rays)
        model = (scan.reach, air, flooded_share(environment), errors.rated_reflectivity, errors.range_noise_m)
        add_surfaces(
            streams.of("surfaces").next(),
            np.array(model, np.float32),
            scan.pose,
            (scan.points, scan.rays, rows),
            (met.actor_id, met.tag, met.material, met.normal),
            depths,
            echoes,
        )
        return echoes
