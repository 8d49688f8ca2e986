"""Where the server puts its spawn points, and what it says of a town that it lacks."""

import contextlib

import pytest

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.catalog import find_map, load_map

with contextlib.suppress(ImportError):
    import carla

pytestmark = pytest.mark.needs("carla")

TWO_POINTS = (
    "format: 1\npoints:\n- {x: 200, y: 2, z: 0.6, yaw: 180, pitch: 1}\n- {x: 7.5, y: 2, z: 0.3, yaw: 0}\n"
)


def rounded(pose, lift=0.0):
    place = pose.location
    return round(place.x, 2), round(place.y, 2), round(place.z + lift, 2), round(pose.rotation.yaw) % 360


def lane_starts(road_map):
    """CARLA's server lifts the start of each pair of the topology by half a metre."""
    return {rounded(start.transform, 0.5) for start, _ in road_map.get_topology()}


@pytest.fixture
def on_the_path(server_folder):
    """Writes files into the server's folder of maps, for one test."""
    before = set((server_folder / "maps").iterdir())
    yield lambda name, text: (server_folder / "maps" / name).write_bytes(text.encode())
    for path in set((server_folder / "maps").iterdir()) - before:
        path.unlink()


def test_a_generated_world_has_the_points_of_carlas_rule(session):
    text = find_map("town").read_text()
    road_map = session.client.generate_opendrive_world(text, reset_settings=False).get_map()
    assert set(map(rounded, road_map.get_spawn_points())) == lane_starts(road_map)


def test_a_map_file_has_them_too_and_room_for_a_fire_engine_on_every_point(session, on_the_path):
    on_the_path("Mine.xodr", find_map("town").read_text())
    session.world = session.client.load_world("Mine", False)
    road_map, engine = session.world.get_map(), session.blueprint("vehicle.carlamotors.firetruck")
    points = road_map.get_spawn_points()
    starts = [start.transform.location for start, _ in road_map.get_topology()]
    for point in points[:24]:  # Twelve roads, with a lane each way.
        assert min(map(point.location.distance_2d, starts)) < 0.06
        assert not road_map.get_waypoint(point.location).is_junction
    assert len(points) > 3400 / 25  # As dense as in Town01.
    answers = session.client.apply_batch_sync([carla.command.SpawnActor(engine, point) for point in points])
    assert [answer.error for answer in answers if answer.error] == []


def test_a_built_in_map_keeps_the_librarys_points(session):
    served = session.world.get_map().get_spawn_points()
    assert list(map(rounded, served)) == list(map(rounded, load_map("straight").get_spawn_points()))


def test_a_file_beside_a_map_gives_its_points_at_each_load(session, on_the_path):
    assert len(session.client.load_world("Lane", False).get_map().get_spawn_points()) > 2
    on_the_path("Lane.spawn_points.yaml", "\ufeff" + TWO_POINTS.replace("\n", "\r\n"))
    points = session.client.load_world("Lane_Opt", False).get_map().get_spawn_points()
    assert list(map(rounded, points)) == [(200, 2, 0.6, 180), (7.5, 2, 0.3, 0)]
    assert points[0].rotation.pitch == 1


def test_the_script_of_the_manual_writes_a_file_that_gives_the_same_points(
    session, on_the_path, repository, tmp_path, monkeypatch
):
    code = (repository / "docs/reference/maps.md").read_text().split("```python3")[1].split("```")[0]
    monkeypatch.chdir(tmp_path)
    exec(code.replace("2000", str(session.port)), {})
    points = session.world.get_map().get_spawn_points()
    on_the_path("Copy.xodr", find_map("straight").read_text())
    on_the_path("Copy.spawn_points.yaml", (tmp_path / "straight.spawn_points.yaml").read_text())
    assert session.client.load_world("Copy", False).get_map().get_spawn_points() == points


def test_a_bad_file_is_refused_with_its_place_and_the_world_stays(session, on_the_path):
    for wrong, right, cause in (
        ("format: 2", "format: 1", r"yaml:1: format: .*up to format 1"),
        ("x: 7500", "x: 7.5", r"yaml:4: points\[1\]: lies 7200 m from the nearest lane"),
        ("", ", yaw: 0", r"yaml:4: points\[1\]: 'yaw' is missing"),
        ("y: 2m", "y: 2", r"yaml:3: points\[0\].y: expected a finite number"),
    ):
        on_the_path("Lane.spawn_points.yaml", TWO_POINTS.replace(right, wrong))
        with pytest.raises(RuntimeError, match=f"Lane.spawn_points.{cause}"):
            session.client.load_world("Lane", False)
    assert session.client.get_world().id == session.world.id


def test_a_towns_name_gets_told_where_its_file_is(session, monkeypatch):
    advice = r"Copy Town10HD.xodr from .*CARLA_SIM_MAP_PATH"
    with pytest.raises(RuntimeError, match=advice):
        session.client.load_world("/Game/Carla/Maps/Town10HD_Opt")
    monkeypatch.delenv("CARLA_ROOT", raising=False)
    monkeypatch.delenv("CARLA_SIM_MAP_PATH", raising=False)
    with pytest.raises(InputError, match=advice):
        load_map("town10hd")
