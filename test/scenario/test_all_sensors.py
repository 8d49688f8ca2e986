"""The sensors together: they see one world, and none disturbs another."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from carla_sensor_sim import Location, Rotation, SensorManager, Transform, World, load_map
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.rig.rig_file import load_rig
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.wire.pictures import depth_in_metres
from carla_sensor_sim.world.assets.models import LATE_PROPS

HASH_OF_A_RUN = """
import hashlib
from carla_sensor_sim.scenario.config import SceneConfig
stage = SceneConfig("braking_lead", town="town", rig="all", seed=5).stage()
digest, step = hashlib.sha256(), stage.step()
for _ in range(30):
    step = stage.step()
    for _, measurement in step.measurements:
        digest.update(measurement.to_bytes())
print(digest.hexdigest())
"""


def test_the_all_sensor_rig_gives_the_same_bytes_in_two_processes(capsys):
    exec(HASH_OF_A_RUN, {})
    here = capsys.readouterr().out
    assert len(here) == 65
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.check_output([sys.executable, "-c", HASH_OF_A_RUN], env=environment, text=True) == here


def bytes_by_role(rig):
    stage = Stage(load_scene("braking_lead"), load_map("town"), 5, rig)
    step, heard = stage.step(), {}
    for _ in range(5):
        step = stage.step()
        for role, measurement in step.measurements:
            heard[role] = heard.get(role, b"") + measurement.to_bytes()
    return heard


def test_sensors_spawned_last_change_no_others_bytes():
    rig = load_rig("all")
    quiet = [mount for mount in rig.sensors if "v2x" not in mount.blueprint]
    alone = bytes_by_role(rig)
    joined = bytes_by_role(
        Rig(sensors=(*rig.sensors, *(replace(mount, role=mount.role + "2") for mount in quiet)))
    )
    assert len(alone) >= 20
    assert {role: joined[role] for role in alone} == alone


class Watcher:
    """A lidar, a radar and a depth camera at one pose on the road, looking along it."""

    def __init__(self, height):
        self.world, self.manager = World(load_map("straight"), scenery=False), SensorManager()
        settings = {
            "sensor.lidar.ray_cast": {
                "horizontal_fov": 40,
                "upper_fov": 15,
                "lower_fov": -15,
                "channels": 256,
                "points_per_second": 2000000,
                "rotation_frequency": 20,
                "dropoff_general_rate": 0,
            },
            "sensor.other.radar": {"points_per_second": 400000, "horizontal_fov": 40},
            "sensor.camera.depth": {"image_size_x": 400, "image_size_y": 300, "fov": 40},
        }
        for name, attributes in settings.items():
            blueprint = self.world.get_blueprint_library().find(name)
            for key, value in attributes.items():
                blueprint.set_attribute(key, str(value))
            self.manager.spawn_sensor(self.world, blueprint, Transform(Location(500, 1.75, height)))
        self.height = height

    def nearest_above_the_road(self):
        """Along the road, as each sensor has it."""
        lidar, radar, camera = self.manager.tick(self.world)
        depth = depth_in_metres(camera.pixels.bgra)
        rows, columns = np.indices(depth.shape) + 0.5
        focal = 200 / np.tan(np.radians(20))
        pixels = np.dstack([depth, depth * (columns - 200) / focal, depth * (150 - rows) / focal]).reshape(
            -1, 3
        )
        clouds = lidar.lidar.points[:, :3], radar.radar.points(), pixels
        return [
            x[(z + self.height > 0.01) & (np.abs(y) < 5)].min(initial=np.inf)
            for x, y, z in (cloud.T for cloud in clouds)
        ]


def test_every_blueprint_at_ten_metres_shows_in_lidar_radar_and_depth_at_one_range():
    watcher = Watcher(height=1.0)
    assert min(watcher.nearest_above_the_road()) > 50
    library = watcher.world.get_blueprint_library()
    bodies = [
        blueprint for family in ("vehicle", "walker", "static") for blueprint in library.filter(f"{family}.*")
    ]
    assert len(bodies) > 100
    # Litter and trees have no face at a metre's height. test_visibility.py covers the shapes of these props.
    for blueprint in (each for each in bodies if each.id not in LATE_PROPS):
        actor = watcher.world.spawn_actor(blueprint, Transform(Location(530, 1.75, 1), Rotation()))
        half_length = actor.bounding_box.extent.x
        actor.set_location(Location(510 + half_length, 1.75, 1))
        if "gantry" in blueprint.id:  # It spans the road, so bring a leg into view.
            actor.set_location(Location(510 + half_length, 1.75 + actor.bounding_box.extent.y - 1, 1))
        ranges = watcher.nearest_above_the_road()
        assert ranges == pytest.approx([10] * 3, abs=0.25), blueprint.id
        assert max(ranges) - min(ranges) < 0.15, blueprint.id
        actor.destroy()
