"""The client's own crowd on the server's navigation mesh. The client's map says where a walker is."""

import contextlib
import itertools
import math
import os
from pathlib import Path

import numpy as np
import pytest

from carla_sensor_sim.server.crowd.detour import detour_file
from carla_sensor_sim.server.crowd.navigation_mesh import NavigationMesh

with contextlib.suppress(ImportError):
    import carla

pytestmark = pytest.mark.needs("carla")

LANE = '<lane id="{}" type="{}"><width sOffset="0" a="{}" b="0" c="0" d="0"/></lane>'
STREET = f"""<road length="{{length}}" id="{{id}}" junction="-1">
<planView><geometry s="0" x="{{x}}" y="{{y}}" hdg="{{heading}}" length="{{length}}"><line/></geometry>
</planView>
<elevationProfile><elevation s="0" a="{{z}}" b="0" c="0" d="0"/></elevationProfile>
<lanes><laneSection s="0"><left>{LANE.format(2, "sidewalk", 2)}{LANE.format(1, "driving", 4)}</left>
<center><lane id="0" type="none"/></center>
<right>{LANE.format(-1, "driving", 4)}{LANE.format(-2, "sidewalk", 2)}</right></laneSection></lanes>
<objects>{{objects}}</objects></road>"""
CROSSWALK = '<object id="1" type="crosswalk" s="40" t="0" length="3" width="8"/>'
RAIL = """<object id="2" type="barrier" name="guardRail" s="0" t="0" height="0.8">
<repeat s="0" length="30" distance="0" tStart="0" tEnd="0" heightStart="0.8" heightEnd="0.8"/></object>"""
KERB = 0.15


def street(id=1, x=0, y=0, z=0, heading=0, length=60, objects=""):
    """Two lanes of 4 m between sidewalks of 2 m, whose middles are thus 5 m from its own."""
    return STREET.format(id=id, x=x, y=y, z=z, heading=heading, length=length, objects=objects)


def enter(session, *streets):
    text = f'<OpenDRIVE><header revMajor="1" revMinor="4"/>{"".join(streets)}</OpenDRIVE>'
    session.world = session.client.generate_opendrive_world(text, reset_settings=False)


def set_off(session, start, goal, speed=3.0):
    world = session.world
    walker = world.spawn_actor(session.blueprint("walker.pedestrian.0001"), carla.Transform(start))
    controller = world.spawn_actor(session.blueprint("controller.ai.walker"), carla.Transform(), walker)
    session.tick()
    controller.start()
    controller.go_to_location(goal)
    controller.set_max_speed(speed)
    return walker, controller


def track_to(session, start, goal, seconds):
    """The places of a walker's feet, until it is as near to its goal as the client asks."""
    goal = carla.Location(*goal)
    walker, _ = set_off(session, carla.Location(*start), goal)
    track, half_height = [], carla.Location(z=walker.bounding_box.extent.z)
    for _ in range(round(seconds / 0.05)):
        session.tick()
        track.append(walker.get_location() - half_height)
        if track[-1].distance(goal) < 1.2:
            return track
    pytest.fail(f"after {seconds} s it is at {track[-1]}")


def test_the_example_of_the_manual_walks(session, repository, capsys):
    code = (repository / "docs/how-to/carla-walkers.md").read_text().split("```python3")[1].split("```")[0]
    exec(code.replace("2000", str(session.port)), {})
    assert float(capsys.readouterr().out) > 1.5


def test_a_walker_goes_round_by_the_crosswalk_at_its_speed_and_on_the_ground(session):
    enter(session, street(objects=CROSSWALK))
    track = track_to(session, (25, 5, 1), (25, -5, KERB), 16)
    on_road = [place for place in track if abs(place.y) < 3.5]
    assert all(38.5 < place.x < 41.5 for place in on_road)
    assert [place.z for place in on_road] == pytest.approx([0] * len(on_road), abs=0.06)
    assert [track[10].z, track[-1].z] == pytest.approx([KERB, KERB], abs=0.01)
    assert track[20].distance(track[40]) == pytest.approx(3.0, abs=0.1)


def test_the_cross_factor_lets_a_walker_take_the_road_but_not_pass_through_a_rail(session):
    enter(session, street(objects=RAIL))
    session.world.set_pedestrians_cross_factor(1.0)
    track = track_to(session, (20, 5, 1), (20, -5, KERB), 20)
    assert min(place.x for place in track if abs(place.y) < 0.2) > 29.5


@pytest.mark.parametrize(("start", "goal"), [((15, 5, 1), (45, 5, KERB)), ((35, 15, 7), (35, -15, 6 + KERB))])
def test_a_walker_keeps_to_its_level_under_and_over_a_bridge(session, start, goal):
    enter(session, street(), street(2, x=30, y=-30, z=6, heading=math.pi / 2))
    track = track_to(session, start, goal, 11)
    assert [place.z for place in track] == pytest.approx([goal[2]] * len(track), abs=0.01)


def test_a_mesh_too_large_for_one_tile_is_walked_in_every_part(session, bare):
    """A map with such a mesh takes long to build, so the mesh is put straight into the client's cache."""
    enter(session, street(length=61))
    squares = np.arange(70_000)[:, None]
    points = np.array([(x / 2, y, 0.0) for x in range(len(squares) + 1) for y in (0, 2)])
    polygons = np.pad(2 * squares + (0, 2, 3, 1), ((0, 0), (0, 2)), constant_values=-1)
    neighbours = np.full(polygons.shape, -1)
    neighbours[:-1, 1], neighbours[1:, 3] = squares[1:, 0], squares[:-1, 0]
    [name] = bare.value("get_required_files", "Nav")
    path = Path(os.environ["CARLA_CACHE_DIR"], "0.9.16", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(detour_file(NavigationMesh(points, polygons, neighbours, np.ones(len(squares), int))))

    world = session.world = session.connect().get_world()
    assert {world.get_random_location_from_navigation().x // 8750 for _ in range(60)} == {0, 1, 2, 3}
    assert track_to(session, (30_000, 1, 1), (30_006, 1, 0), 3)


def test_a_crowd_starts_on_a_towns_sidewalks_walks_and_keeps_off_the_poles(session):
    world = session.world = session.client.load_world("town", False)
    world.set_pedestrians_seed(1)
    road_map, somewhere = world.get_map(), world.get_random_location_from_navigation
    places = [somewhere() for _ in range(500)]
    assert all(road_map.get_waypoint(place, False, carla.LaneType.Sidewalk) for place in places)
    poles = [actor.get_location() for actor in world.get_actors().filter("traffic.*")]
    assert min(place.distance_2d(pole) for place, pole in itertools.product(places, poles)) > 0.3

    walkers = [set_off(session, place, somewhere(), 1.4)[0] for place in places[:12]]
    session.tick(20)
    before = [walker.get_location() for walker in walkers]
    session.tick()
    for walker, place in zip(walkers, before, strict=True):
        step, velocity = walker.get_location() - place, walker.get_velocity()
        assert (velocity.x, velocity.y) == pytest.approx((step.x / 0.05, step.y / 0.05), abs=0.05)
    assert sum(walker.get_velocity().length() > 1.3 for walker in walkers) >= 10


def test_on_a_map_with_no_sidewalk_people_walk_on_the_verge(session, road):
    world = session.world = session.client.generate_opendrive_world(road(), reset_settings=False)
    asides = [abs(world.get_random_location_from_navigation().y - 2) - 2 for _ in range(50)]
    assert 0.99 < min(asides) < max(asides) < 2.51
    assert track_to(session, (10, 6, 1), (16, 6, 0), 3)


def test_beside_a_road_with_no_sidewalk_a_walker_keeps_to_the_grass_where_none_starts(session):
    enter(session, street(), street(2, y=-100).replace("sidewalk", "shoulder"))
    assert max(session.world.get_random_location_from_navigation().y for _ in range(50)) < 6
    track = track_to(session, (10, 103, 1), (20, 108, 0), 5)
    assert all(106.99 < place.y < 108.51 for place in track)


def test_a_walker_that_a_vehicle_hits_dies_and_is_gone_ten_seconds_later(session):
    enter(session, street())
    walker, controller = set_off(session, carla.Location(20, 5, 1), carla.Location(50, 5, KERB), 0.1)
    car = session.world.spawn_actor(
        session.blueprint("vehicle.tesla.model3"), carla.Transform(carla.Location(10, 5, 0.2))
    )
    hits = session.listen(session.sensor("other.collision", car))
    car.set_target_velocity(carla.Vector3D(x=12))
    session.tick(30)
    assert hits().other_actor.id == walker.id
    assert car.get_velocity().x > 8  # A body is no wall.
    assert not session.world.get_snapshot().has_actor(controller.id)
    session.tick(170)
    assert session.world.get_snapshot().has_actor(walker.id)
    session.tick(30)
    assert not session.world.get_snapshot().has_actor(walker.id)


def test_bones_lie_in_the_walkers_box_and_turn_with_it(session, server_log):
    pose = session.pose()
    pose.rotation.yaw = 90
    walker = session.world.spawn_actor(session.blueprint("walker.pedestrian.0009"), pose)
    session.tick(20)
    bones = {bone.name: bone for bone in walker.get_bones().bone_transforms}
    assert len(bones) == 66
    assert walker.get_bone_names() == list(bones)
    box, pose = walker.bounding_box, walker.get_transform()
    box = carla.BoundingBox(box.location, box.extent + carla.Vector3D(1e-3, 1e-3, 1e-3))
    assert all(box.contains(bone.world.location, pose) for bone in bones.values())
    hand, elbow = bones["crl_hand__R"], bones["crl_foreArm__R"]
    assert hand.world.location.x < pose.location.x  # Facing +y, the right is -x.
    assert elbow.component.transform(hand.relative.location).distance(hand.component.location) < 1e-5
    assert bones["crl_root"].world.location.z == pytest.approx(0, abs=1e-3)

    walker.blend_pose(0.5)
    session.tick()
    assert "blend_pose changes nothing" in server_log()
