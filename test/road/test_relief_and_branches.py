"""Crossfall and lateral shape against their closed forms, and direct and virtual junctions."""

import math

import numpy as np
import pytest
from pytest import approx

from carla_sensor_sim import Location, SensorManager, Transform, VehicleControl, World
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.scene import Ego, LanePosition, Scene
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.traffic.settings import TrafficSettings
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.wire.lidar import SEMANTIC_POINT

CROWN = '<crossfall side="both" s="0" a="0.04"/>'
# At s = 0 a parabola, 0.16 m high in the middle and 0 at the edges. At s = 100 a plane.
VAULT = '<shape s="0" t="-4" a="0" b="0.08" c="-0.01"/><shape s="100" t="-4" a="0" b="0.05"/>'
GUTTER = '<shape s="0" t="-4" a="0.1" b="-0.1"/><shape s="0" t="-3" a="0" b="0.02"/>'
HEIGHTS = {
    CROWN: lambda s, t: -abs(t) * math.tan(0.04),
    '<crossfall side="left" s="0" a="0" b="0.0005"/>': lambda s, t: -max(t, 0) * math.tan(0.0005 * s),
    VAULT: lambda s, t: (1 - s / 100) * (0.16 - 0.01 * t * t) + s / 100 * 0.05 * (t + 4),
    GUTTER: lambda s, t: max(-0.1 * (t + 3), 0.02 * (t + 3)),
}


def profiled(xodr, profile, lanes=None):
    return xodr.map(xodr.road(lanes=lanes, body=f"<lateralProfile>{profile}</lateralProfile>"))


@pytest.mark.parametrize("profile", HEIGHTS, ids=["crown", "one side", "vault", "gutter"])
@pytest.mark.parametrize("offset", [0, 1])
def test_waypoints_and_mesh_follow_the_profile(xodr, surfaces_under, profile, offset):
    """With an offset, the crown lies inside a lane."""
    height, road_map = (
        HEIGHTS[profile],
        profiled(xodr, profile, f'<laneOffset s="0" a="{offset}"/>' + xodr.section()),
    )
    cast = surfaces_under(road_map.mesh())
    for s in (3.3, 41.7, 88.1):
        for t in np.arange(-3.9, 4, 0.3) + offset:
            assert cast(s, -t)[0][0] == approx(height(s, t), abs=0.008)
        pose, t = road_map.get_waypoint_xodr(1, -1, s).transform, offset - 2
        slopes = [(height(s + ds, t + dt) - height(s, t)) / 1e-6 for ds, dt in ((1e-6, 0), (0, 1e-6))]
        assert tuple(pose.location) == approx((s, -t, height(s, t)))
        normal = np.array([-slopes[0], slopes[1], 1])
        assert tuple(pose.get_up_vector()) == approx(normal / np.linalg.norm(normal), abs=1e-5)


def test_a_shape_stands_at_right_angles_on_a_banked_road_and_a_level_lane_stays_flat(xodr):
    lanes = xodr.section(right=xodr.lane(-1) + xodr.lane(-2, attributes='level="true"'))
    road_map = profiled(xodr, '<superelevation s="0" a="0.2"/><shape s="0" t="-9" a="0.5"/>' + CROWN, lanes)
    for lane, t, beyond in ((-1, -2, 0), (-2, -4, 2)):
        h = 0.5 + t * math.tan(0.04)
        left, up = t * math.cos(0.2) - h * math.sin(0.2), t * math.sin(0.2) + h * math.cos(0.2)
        assert tuple(road_map.get_waypoint_xodr(1, lane, 9).transform.location) == approx(
            (9, beyond - left, up)
        )
    with pytest.raises(InputError, match=r"crossfall.*did you mean 'left'"):
        profiled(xodr, '<crossfall side="lefft" s="0" a="0.1"/>')


def test_a_vehicle_and_its_lidar_meet_the_same_crown(xodr):
    world = World(profiled(xodr, CROWN), scenery=False)
    library, lane = world.get_blueprint_library(), world.get_map().get_waypoint_xodr(1, -1, 50).transform
    car = world.spawn_actor(library.find("vehicle.seat.leon"), lane)
    manager, blueprint = SensorManager(), library.find("sensor.lidar.ray_cast_semantic")
    blueprint.set_attribute("rotation_frequency", "20")
    manager.spawn_sensor(world, blueprint, Transform(Location(20, 0, 2)), None)
    car.apply_control(VehicleControl(brake=1))
    (scan,) = manager.tick(world)
    assert car.get_transform().rotation.roll == approx(lane.rotation.roll, abs=0.05)
    assert car.get_location().z == approx(-2 * math.tan(0.04), abs=0.005)
    points = np.frombuffer(scan.records, SEMANTIC_POINT)
    points = points[(np.abs(points["y"]) < 3.9) & (points["object_tag"] == CityObjectLabel.Roads)]
    assert len(points) > 300
    assert points["z"] + 2 == approx(-np.abs(points["y"]) * math.tan(0.04), abs=0.002)


def link(end, road, **more):
    attributes = " ".join(f'{name}="{value}"' for name, value in more.items())
    return f'<{end} elementType="road" elementId="{road}" {attributes}/>'


@pytest.fixture
def driveway(xodr):
    """Road 2 turns off road 1 at s = 100 into road 9, and road 3 turns back onto it at s = 124."""

    def build(is_stated=True):
        def turn(number, at, links, before, after):
            ids = f'<link><predecessor id="{before}"/><successor id="{after}"/></link>'
            lanes, arc = xodr.section(left="", right=xodr.lane(-1, ids)), f'<arc curvature="{-1 / 12}"/>'
            return xodr.road(number, arc, 6 * math.pi, at, lanes, f"<link>{links}</link>", 'junction="5"')

        off, on = ({"elementS": s, "elementDir": "+"} if is_stated else {} for s in (100, 124))
        side = '<link><predecessor elementType="junction" elementId="5"/></link>'
        connections = "".join(
            f'<connection incomingRoad="{incoming}" connectingRoad="{road}" contactPoint="start">'
            f'<laneLink from="{lane}" to="-1"/></connection>'
            for incoming, road, lane in ((1, 2, -1), (9, 3, 1))
        )
        mouth = {"contactPoint": "start"}
        return xodr.map(
            xodr.road(1, length=300),
            turn(2, (100, 0, 0), link("predecessor", 1, **off) + link("successor", 9, **mouth), -1, -1),
            turn(
                3,
                (112, -12, math.pi / 2),
                link("predecessor", 9, **mouth) + link("successor", 1, **on),
                1,
                -1,
            ),
            xodr.road(9, at=(112, -12, -math.pi / 2), body=side),
            f'<junction id="5" type="virtual" mainRoad="1" sStart="100" sEnd="124">{connections}</junction>',
        )

    return build


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_virtual_junction_branches_part_way_along_its_main_road(driveway, is_stated):
    road_map = driveway(is_stated)

    def places(waypoints):
        return [(each.road_id, each.lane_id, approx(each.s)) for each in waypoints]

    assert road_map.warnings == ()
    assert places(road_map.get_waypoint_xodr(1, -1, 95).next(10)) == [(1, -1, 105), (2, -1, 5)]
    assert places(road_map.get_waypoint_xodr(9, 1, 1).next(6 * math.pi + 3)) == [(1, -1, 126)]
    assert places(road_map.get_waypoint_xodr(1, -1, 125).previous(2)) == [
        (1, -1, 123),
        (3, -1, 6 * math.pi - 1),
    ]
    assert places(road_map.get_waypoint_xodr(1, 1, 150).next(100)) == [(1, 1, 50)]
    assert road_map.get_waypoint_xodr(1, -1, 0).next_until_lane_end(50)[-1].s == 300


def test_traffic_uses_a_virtual_junction_without_a_collision(driveway):
    road_map = driveway()
    scene = Scene(
        ego=Ego(at=LanePosition(1, 1, 30), right_m=10), traffic=TrafficSettings(vehicles=10), scenery=False
    )
    stage, roads = Stage(scene, road_map, rig="none"), set()
    for _ in range(80):
        for _ in range(20):
            stage.step()
            assert not stage.world.contacts
        roads |= {road_map.get_waypoint(actor.get_location()).road_id for actor in stage.actors.values()}
    assert roads == {1, 2, 3, 9}


def test_a_direct_junction_joins_lanes_with_no_road_between(xodr):
    one_way = xodr.section(left="", right=xodr.lane(-1))
    before, after = (
        f'<link><{end} elementType="junction" elementId="5"/></link>' for end in ("successor", "predecessor")
    )
    connections = "".join(
        f'<connection incomingRoad="1" linkedRoad="{road}" contactPoint="start">{links}</connection>'
        for road, links in (
            (2, '<laneLink from="-1" to="-1"/><laneLink from="1" to="1"/>'),
            (3, '<laneLink from="-2" to="-1"/>'),
        )
    )
    road_map = xodr.map(
        xodr.road(1, lanes=xodr.section(right=xodr.lane(-1) + xodr.lane(-2)), body=before),
        xodr.road(2, at=(100, 0, 0), body=after),
        xodr.road(3, '<arc curvature="-0.01"/>', at=(100, -4, 0), lanes=one_way, body=after),
        f'<junction id="5" type="direct">{connections}</junction>',
    )
    for road, lane, s, onward in ((1, -1, 99, (2, -1)), (1, -2, 99, (3, -1)), (2, 1, 1, (1, 1))):
        (found,) = road_map.get_waypoint_xodr(road, lane, s).next(2)
        assert (found.road_id, found.lane_id) == onward
