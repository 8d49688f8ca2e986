import numpy as np
import pytest

from carla_sensor_sim import CityObjectLabel, SensorManager, World
from carla_sensor_sim.geometry.mesh import TriangleMesh


class Yard:
    """A map of flat ground at z = 0 and a wall at x = 10, so that every range has a closed form."""

    def mesh(self):
        ground = np.array([[-900, -2000, 0], [-900, 2000, 0], [2000, 0, 0]])
        wall = np.array([[10, -2000, -500], [10, 2000, -500], [10, 0, 2000]])
        return TriangleMesh.joined(
            [
                TriangleMesh.tagged(ground, CityObjectLabel.Roads),
                TriangleMesh.tagged(wall, CityObjectLabel.Walls),
            ]
        )


@pytest.fixture
def make_world():
    return lambda step=0.05: World(Yard(), step)


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def manager():
    return SensorManager()


@pytest.fixture
def lidar(world):
    """Makes the lidar's blueprint with the given attributes."""

    def blueprint(**attributes):
        found = world.get_blueprint_library().find("sensor.lidar.ray_cast")
        for name, value in attributes.items():
            found.set_attribute(name, str(value))
        return found

    return blueprint
