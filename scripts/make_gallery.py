"""Draws the manual's sensor pictures: ``python scripts/make_gallery.py [FOLDER]``."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from carla_sensor_sim import (
    ColorConverter,
    Environment,
    Location,
    Rotation,
    SensorManager,
    SensorMeasurement,
    TrafficLightState,
    Transform,
    Vehicle,
    VehicleControl,
    World,
    load_map,
)
from carla_sensor_sim.wire.pictures import depth_in_metres

Size = tuple[int, int]

FINE = 3  # Pictures are taken this many times too large and shrunk, which smooths their edges.
TILE, GAP = (320, 200), 4
DARK = (16, 20, 28)
NATURAL = {"shading": "natural", "image_noise": 0}  # Noise would double the size of the files.
NOON = Environment()
LIGHTS = {
    "dry": NOON,
    "a low sun": Environment(sun_altitude_deg=14, sun_azimuth_deg=175, cloud_cover=0.45),
    **{name: Environment.load(name) for name in ("fog", "rain", "snow", "night")},
}
LENS_MODELS = ("perspective", "stereographic", "equidistant", "equisolid", "orthographic", "kannala-brandt")
CAMERA_MOUNT = Transform(Location(x=2.4, z=1.8), Rotation(pitch=2.0))
MAP_VIEWS = {
    "roundabout": Transform(Location(220, -138, 42), Rotation(-50, -90)),
    "motorway": Transform(Location(262, 8, 30), Rotation(-25, 4)),
}
# Blueprint, x, y, yaw, speed and colour. The first carries the sensors.
CAST = [
    ("vehicle.tesla.model3", 162.8, -118.25, 0, 7.0, "235,235,235"),
    ("vehicle.audi.etron", 180.0, -118.1, 0, 0.0, "40,100,200"),
    ("vehicle.mercedes.sprinter", 184.0, -121.9, 180, 0.0, "236,236,232"),
    ("vehicle.mitsubishi.fusorosa", 198.2, -131.0, 90, 6.0, "60,170,160"),
    ("vehicle.audi.tt", 201.8, -109.0, -90, 6.0, "200,30,40"),
    ("vehicle.diamondback.century", 175.0, -116.6, 0, 4.0, "30,30,30"),
    ("walker.pedestrian.0001", 173.2, -121.7, 80, 1.4, None),
    ("walker.pedestrian.0009", 173.4, -122.5, 80, 1.4, None),
    ("walker.pedestrian.0004", 178.0, -113.2, 170, 1.2, None),
    ("static.prop.constructioncone", 173.0, -114.4, 0, 0.0, None),
    ("static.prop.constructioncone", 174.8, -114.4, 0, 0.0, None),
]


def measure(
    name: str, mount: Transform, attributes: dict[str, Any], light: Environment = NOON
) -> SensorMeasurement:
    """A measurement of one sensor at a red light in the built-in town."""
    world, manager = World(load_map("town")), SensorManager()
    world.environment = light
    library, actors = world.get_blueprint_library(), []
    for light in world.get_actors().filter("traffic.traffic_light"):
        light.set_state(TrafficLightState.Red)
    for model, x, y, yaw, speed, colour in CAST:
        blueprint, pose = library.find(model), Transform(Location(x, y, 0.5), Rotation(yaw=yaw))
        if colour:
            blueprint.set_attribute("color", colour)
        actors.append(world.spawn_actor(blueprint, pose))
        actors[-1].set_target_velocity(pose.get_forward_vector() * speed)
        if isinstance(actors[-1], Vehicle):
            actors[-1].apply_control(VehicleControl(brake=float(not speed)))
    blueprint = library.find(f"sensor.{name}")
    for attribute, value in attributes.items():
        blueprint.set_attribute(attribute, str(value))
    manager.spawn_sensor(world, blueprint, mount, actors[0])
    for _ in range(4):  # Until the walkers are in mid-stride.
        manager.tick(world)
    return manager.tick(world)[0]


def camera(name: str, size: Size = TILE, **attributes: Any) -> SensorMeasurement:
    picture = {"image_size_x": size[0] * FINE, "image_size_y": size[1] * FINE, "fov": 70}
    return measure(f"camera.{name}", CAMERA_MOUNT, picture | attributes)


def tile(pixels: np.ndarray, title: str, fine: int = FINE) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(pixels[..., :3])).reduce(fine)
    font, pen = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 13), ImageDraw.Draw(picture)
    pen.rectangle((0, 0, font.getlength(title) + 12, 21), DARK)
    pen.text((6, 3), title, (240, 240, 240), font)
    return picture


def sheet(tiles: list[Image.Image], columns: int) -> Image.Image:
    width, height = (side + GAP for side in tiles[0].size)
    page = Image.new("RGB", (columns * width - GAP, len(tiles) // columns * height - GAP), DARK)
    for index, picture in enumerate(tiles):
        page.paste(picture, (index % columns * width, index // columns * height))
    return page


def by_distance(metres: np.ndarray, palette: str) -> np.ndarray:
    return matplotlib.colormaps[palette](np.log(np.maximum(metres, 4) / 4) / np.log(40), bytes=True)


def by_actor(instances: np.ndarray) -> np.ndarray:
    """The raw picture is nearly black. Here each actor has a colour, and each tag of the map a grey."""
    ids = instances[..., 1] + 256 * instances[..., 2].astype(int)
    colours = matplotlib.colormaps["hsv"](ids * 0.381966 % 1, bytes=True)
    return np.where(ids[..., None] > 0, colours, 30 + 4 * instances[..., :1])


def lidar_from_behind(size: Size) -> np.ndarray:
    lasers = {"channels": 48, "range": 120, "rotation_frequency": 20, "points_per_second": 2_600_000}
    lasers |= {"upper_fov": 12, "lower_fov": -22, "dropoff_general_rate": 0}
    points = measure("lidar.ray_cast", Transform(Location(z=2.2)), lasers).lidar.points[:, :3]
    ahead, right, up = ((points - (-5.0, 3.0, 5.5)) @ Rotation(-17, -11).matrix()).T
    width, height = size[0] * FINE, size[1] * FINE
    columns = (width / 2 + 0.8 * width * right / ahead).astype(int)
    rows = (height / 2 - 0.8 * width * up / ahead).astype(int)
    shown = (ahead > 1) & (columns >= 0) & (columns < width - 2) & (rows >= 0) & (rows < height - 2)
    colours = matplotlib.colormaps["turbo"](np.minimum(0.24 + (points[shown, 2] + 2.2) / 5, 0.75), bytes=True)
    pixels = np.full((height, width, 3), DARK, np.uint8)
    for down, across in np.ndindex(3, 3):
        pixels[rows[shown] + down, columns[shown] + across] = colours[:, :3]
    return pixels


def hero() -> Image.Image:
    small, large = (320, 180), (960, 3 * 180 + 2 * GAP)
    semantic = camera("semantic_segmentation", small).image(ColorConverter.CityScapesPalette)
    depth = by_distance(depth_in_metres(camera("depth", small).pixels.bgra), "magma_r")
    page = Image.new("RGB", (large[0] + GAP + small[0], large[1]), DARK)
    page.paste(tile(camera("rgb", large, **NATURAL).image(), "RGB"))
    beside = [tile(depth, "Depth"), tile(semantic, "Semantic"), tile(lidar_from_behind(small), "Lidar")]
    page.paste(sheet(beside, 1), (large[0] + GAP, 0))
    return page


def cameras() -> Image.Image:
    pictures = {
        "rgb, shading=natural": camera("rgb", **NATURAL).image(),
        "rgb": camera("rgb").image(),
        "depth": camera("depth").image(ColorConverter.LogarithmicDepth),
        "normals": camera("normals").image(),
        "semantic_segmentation": camera("semantic_segmentation").image(ColorConverter.CityScapesPalette),
        "instance_segmentation": by_actor(camera("instance_segmentation").image()),
        "optical_flow": camera("optical_flow").image(),
        "dvs": camera("dvs", shading="natural").image(),
    }
    return sheet([tile(pixels, title) for title, pixels in pictures.items()], 4)


def light() -> Image.Image:
    """As the camera gives them, with their noise and not shrunk."""
    attributes = {"image_size_x": 480, "image_size_y": 270, "fov": 70, "shading": "natural"}
    pictures = {
        title: measure("camera.rgb", CAMERA_MOUNT, attributes, each) for title, each in LIGHTS.items()
    }
    return sheet([tile(picture.image(), title, 1) for title, picture in pictures.items()], 3)


def fisheyes() -> Image.Image:
    lenses = {f"{model}, 130\N{DEGREE SIGN}": {"camera_model": model, "fov": 130} for model in LENS_MODELS}
    lenses["fov_mask, with a fade"] = {"camera_model": "equidistant", "fov": 130, "fov_mask": True}
    lenses["equirectangular"] = {"equirectangular": True}
    pictures = (camera("rgb_fisheye", **NATURAL, **lens, fov_fade_size=15) for lens in lenses.values())
    return sheet([tile(picture.image(), title) for title, picture in zip(lenses, pictures, strict=True)], 4)


def maps() -> Image.Image:
    tiles = []
    for name, pose in MAP_VIEWS.items():
        world, manager = World(load_map(name)), SensorManager()
        blueprint = world.get_blueprint_library().find("sensor.camera.rgb")
        for attribute, value in {"image_size_x": 640 * FINE, "image_size_y": 400 * FINE, **NATURAL}.items():
            blueprint.set_attribute(attribute, str(value))
        manager.spawn_sensor(world, blueprint, pose)
        tiles.append(tile(manager.tick(world)[0].image(), name))
    return sheet(tiles, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (hero, cameras, light, fisheyes, maps):
        path = folder / f"{draw.__name__}.png"
        draw().save(path, optimize=True)
        print(path)


if __name__ == "__main__":
    main()
