import numpy as np
import pytest

from carla_sensor_sim import CityObjectLabel, SensorManager, World, load_map
from carla_sensor_sim.geometry.mesh import TriangleMesh


class Ground:
    """Bare ground made of the given meshes."""

    def __init__(self, *meshes):
        self.meshes = meshes

    def mesh(self):
        return TriangleMesh.joined(self.meshes)


@pytest.fixture
def facing_building():
    """Makes a world that holds nothing but a building's face across the x axis."""

    def make(x=10.0, step=0.5):
        face = np.array([[x, -3000, -1000], [x, 3000, -1000], [x, 0, 3000]])
        return World(Ground(TriangleMesh.tagged(face, CityObjectLabel.Buildings)), step)

    return make


@pytest.fixture(scope="session")
def town_map():
    return load_map("town")


@pytest.fixture
def town(town_map):
    return World(town_map)


@pytest.fixture
def shoot():
    """Ticks once with a new camera, and gives its measurement."""

    def measure(world, name, pose, size=(80, 60), parent=None, **attributes):
        blueprint = world.get_blueprint_library().find(f"sensor.camera.{name}")
        for attribute, value in {"image_size_x": size[0], "image_size_y": size[1], **attributes}.items():
            blueprint.set_attribute(attribute, str(value))
        manager = SensorManager()
        camera = manager.spawn_sensor(world, blueprint, pose, parent)
        (measurement,) = manager.tick(world)
        camera.destroy()
        return measurement

    return measure
