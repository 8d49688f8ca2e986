import numpy as np
import pytest

from carla_sensor_sim import CityObjectLabel, Location, Rotation, SensorManager, Transform, World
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


@pytest.fixture
def mount(manager):
    """Spawns a sensor with the given attributes, and listens to it."""

    def spawn(world, name, pose=None, parent=None, **attributes):
        blueprint = world.get_blueprint_library().find(f"sensor.{name}")
        for attribute, value in attributes.items():
            blueprint.set_attribute(attribute, str(value))
        return manager.spawn_sensor(world, blueprint, pose or Transform(), parent)

    return spawn


@pytest.fixture
def park():
    """Spawns a body on the ground. The default is a car of 4.792 by 2.163 m."""

    def spawn(world, x, y=0.0, yaw=0.0, speed=0.0, model="vehicle.tesla.model3"):
        pose = Transform(Location(x, y, 0.5), Rotation(yaw=yaw))
        actor = world.spawn_actor(world.get_blueprint_library().find(model), pose)
        if speed:
            actor.set_target_velocity(pose.get_forward_vector() * speed)
        return actor

    return spawn
