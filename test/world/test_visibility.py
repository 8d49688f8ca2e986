"""Every sensor sees the same bodies."""

import numpy as np

from carla_sensor_sim import Location, SensorManager, Transform
from carla_sensor_sim.world.assets.models import LATE_PROPS, MODELS

HEIGHT = 1.0
SENSORS = {
    "sensor.lidar.ray_cast": {
        "channels": 256,
        "upper_fov": 35,
        "lower_fov": -10,
        "horizontal_fov": 40,
        "range": 30,
    },
    "sensor.other.radar": {"vertical_fov": 70, "horizontal_fov": 20, "points_per_second": 400_000},
    "sensor.camera.depth": {"image_size_x": 240, "image_size_y": 480, "fov": 40},
}
# Litter is smaller than the gaps between rays, and the largest props reach out of the sensors' view.
ONE_OF_EACH = {
    model.shape if name in LATE_PROPS else model: name
    for name, model in MODELS.items()
    if name not in LATE_PROPS or (model.height > 0.4 and model.width > 0.2 and model.length < 5)
}.values()


def lidar_points(measurement):
    return measurement.lidar.points[:, :3]


def radar_points(measurement):
    _, azimuth, altitude, depth = np.frombuffer(measurement.records, "<f4").reshape(-1, 4).T
    level = depth * np.cos(altitude)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), depth * np.sin(altitude)])


def depth_points(measurement):
    blue, green, red, _ = np.frombuffer(measurement.records, np.uint8).reshape(-1, 4).T.astype(float)
    ahead = 1000 * (red + 256 * green + 65536 * blue) / (2**24 - 1)
    rows, columns = np.divmod(np.arange(len(ahead)), 240)
    focal = 120 / np.tan(np.radians(20))
    return ahead[:, None] * np.column_stack(
        [np.ones(len(ahead)), (columns - 119.5) / focal, (239.5 - rows) / focal]
    )


def test_every_blueprint_at_10_m_shows_in_lidar_radar_and_depth(build):
    world, manager = build.world(), SensorManager()
    library = world.get_blueprint_library()
    assert {blueprint.id for blueprint in library if not blueprint.has_tag("sensor")} == set(MODELS)
    for name, attributes in SENSORS.items():
        blueprint = library.find(name)
        for key, value in attributes.items():
            blueprint.set_attribute(key, str(value))
        manager.spawn_sensor(world, blueprint, Transform(Location(z=HEIGHT)))
    for name in ONE_OF_EACH:
        model = MODELS[name]
        actor = build.spawn(world, x=10 + model.length / 2, model=name)
        for read, measurement in zip(
            (lidar_points, radar_points, depth_points), manager.tick(world), strict=True
        ):
            points = read(measurement) + np.array([0, 0, HEIGHT])
            above = points[(points[:, 2] > 0.01) & (points[:, 0] < 100)]
            assert len(above) >= 3, (name, read)
            box = np.array([model.length, model.width, model.height]) / 2
            outside = np.abs(above - (10 + box[0], 0, box[2])) - box
            assert outside.max() < 0.005, (name, read)
        actor.destroy()
