"""Worlds on ground made to order, so that every expected number follows from its shape."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from carla_sensor_sim.geometry.mesh import TriangleMesh
from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.world import World


@dataclass(eq=False)
class Site:
    """Stands in for a map."""

    parts: tuple

    def mesh(self):
        return TriangleMesh.joined(self.parts)


class Builder:
    @staticmethod
    def quad(a, b, c, d, tag=CityObjectLabel.Roads):
        return TriangleMesh.tagged(np.array([[a, b, c], [a, c, d]], float), tag)

    def road(
        self, start=-3000, end=3000, z=0.0, slope=0.0, bank=0.0, half_width=500, tag=CityObjectLabel.Roads
    ):
        """A plane at height ``z`` at the origin, rising by ``slope`` along x and ``bank`` along y."""
        corners = [(start, -half_width), (end, -half_width), (end, half_width), (start, half_width)]
        return self.quad(*((x, y, z + slope * x + bank * y) for x, y in corners), tag=tag)

    def wall(self, points, bottom=0.0, top=0.75, tag=CityObjectLabel.GuardRail):
        return TriangleMesh.joined(
            self.quad((*a, bottom), (*b, bottom), (*b, top), (*a, top), tag)
            for a, b in itertools.pairwise(points)
        )

    def world(self, *parts, step=0.05, preset="road"):
        return World(Site(parts or (self.road(),)), step, preset)

    @staticmethod
    def spawn(world, x=0.0, y=0.0, yaw=0.0, speed=0.0, model="vehicle.tesla.model3", z=0.5, **options):
        pose = Transform(Location(x, y, z), Rotation(yaw=yaw))
        actor = world.spawn_actor(world.get_blueprint_library().find(model), pose, **options)
        if speed:
            actor.set_target_velocity(actor.get_transform().get_forward_vector() * speed)
        return actor

    @staticmethod
    def run(world, seconds, watch=lambda: None):
        """What ``watch`` returns after each tick."""
        seen = []
        for _ in range(round(seconds / world.get_settings().fixed_delta_seconds)):
            world.tick()
            seen.append(watch())
        return seen


@pytest.fixture
def build():
    return Builder()


_BUILT_IN = ("straight", "bends", "town")
_OUTSIDE = (
    "Town01",
    "Town03",
    "Issue189",
    "e6mini",
    "fabriksgatan_traffic_lights",
    "figure8_trafficlights",
    "scenariogeneration_three_way",
    "Ex_Line-Spiral-Arc_elevation_and_superelevation",
)


@pytest.fixture(scope="session")
def map_named(outside_data):
    return functools.cache(
        lambda name: load_map(name if name in _BUILT_IN else outside_data(f"maps/{name}.xodr"))
    )


@pytest.fixture(params=_BUILT_IN + _OUTSIDE)
def any_map(request, map_named):
    return map_named(request.param)
