import math
import pickle

import pytest

from carla_sensor_sim import (
    InputError,
    Location,
    Map,
    Rotation,
    SensorKind,
    SensorMeasurement,
    Transform,
    Vector3D,
    World,
    load_map,
)

SENSOR = "other.lane_invasion"


def road(shape="<line/>", attributes=""):
    """From y = -3.5: three lanes of 3.5 m, a bike lane of 1 m and a shoulder. No two marks are alike."""

    def lane(number, kind, width, mark):
        parts = f'<width sOffset="0" a="{width}"/><roadMark sOffset="0" type="{mark}"/>'
        return f'<lane id="{number}" type="{kind}">{parts}</lane>'

    right = lane(-1, "driving", 3.5, "broken") + lane(-2, "driving", 3.5, "solid")
    right += lane(-3, "biking", 1, "botts dots") + lane(-4, "shoulder", 3, "curb")
    centre = '<lane id="0"><roadMark sOffset="0" type="solid solid" color="yellow"/></lane>'
    text = (
        f'<OpenDRIVE><road id="1" length="100" {attributes}><planView>'
        f'<geometry s="0" x="0" y="0" hdg="0" length="100">{shape}</geometry></planView><lanes>'
        f'<laneSection s="0"><left>{lane(1, "driving", 3.5, "grass")}</left><center>{centre}</center>'
        f"<right>{right}</right></laneSection></lanes></road></OpenDRIVE>"
    )
    return Map("road", text)


@pytest.fixture
def visit(manager, mount):
    """Puts a car 2 m wide at each (x, y, yaw) for a tick, and gives the measurements."""

    def run(road_map, poses, length=4.0):
        world = World(road_map, scenery=False)
        model = world.get_blueprint_library().find("vehicle.lincoln.mkz")
        car = world.spawn_actor(model, Transform(Location(50, 1.75)), size=Vector3D(length, 2, 1.5))
        car.set_simulate_physics(False)
        mount(world, SENSOR, Transform(Location(z=2)), car)
        measurements = []
        for x, y, *yaw in poses:
            car.set_transform(Transform(Location(x, y), Rotation(0, *yaw)))
            measurements += manager.tick(world)
        return measurements

    return run


def marks(measurements):
    return [mark.type.name for each in measurements for mark in each.lane_invasion.crossed_lane_markings]


def test_two_corners_over_the_centre_line_give_that_mark_twice(visit):
    (event,) = visit(road(), [(50, 1.75), (50, -0.5), (50, -0.5)])
    assert marks([event]) == ["SolidSolid"] * 2
    assert event.lane_invasion.crossed_lane_markings[0].color.name == "Yellow"
    assert (event.kind, event.frame, event.elapsed) == (SensorKind.LANE_INVASION, 2, 0.1)
    assert (event.transform, event.raw_data) == (Transform(Location(50, -0.5)), b"")
    assert marks([pickle.loads(pickle.dumps(event))]) == marks([event])
    assert SensorMeasurement.from_bytes(event.to_bytes()) == event


@pytest.mark.parametrize("rule", ["RHT", "LHT"])
@pytest.mark.parametrize("way", [1, -1])
def test_each_corner_meets_each_mark_of_the_roadway_once_and_at_its_place(visit, rule, way):
    events = visit(
        road(attributes=f'rule="{rule}"'), [(50, step / 10 + 0.03) for step in range(-70, 140)][::way]
    )
    lines = {"Grass": -3.5, "SolidSolid": 0, "Broken": 3.5, "Solid": 7, "BottsDots": 8}
    assert sorted(marks(events)) == sorted([*lines] * 4)
    for event in events:
        for name in marks([event]):
            assert abs(event.transform.location.y - lines[name]) == pytest.approx(1, abs=0.1)


def test_marks_are_listed_corner_by_corner(visit):
    assert marks(visit(road(), [(50, 1.75), (51, 1.75, 90)])) == ["Broken", "SolidSolid"] * 2


def test_in_a_bend_the_mark_is_the_one_on_the_side_where_the_corner_left(visit):
    # The road turns right round (0, 30), so each step points to the right while the car drifts to the left.
    def pose(angle, radius):
        return radius * math.sin(angle), 30 - radius * math.cos(angle), math.degrees(angle)

    bend = road('<arc curvature="-0.0333333333333"/>')
    assert marks(visit(bend, [pose(0.5, 28.95), pose(0.6, 29.05)], length=1)) == ["SolidSolid"] * 2


def test_no_mark_counts_on_the_first_tick_in_a_junction_or_past_a_roads_end(visit):
    assert visit(road(), [(50, -0.5)]) == []
    assert visit(road(attributes='junction="7"'), [(50, 1.75), (50, -0.5)]) == []
    assert visit(road(), [(95, 1.75), (99, 1.75), (104, 1.75), (110, -0.5)]) == []


@pytest.mark.parametrize("name", ["bends", "town"])
def test_a_car_that_keeps_its_lane_hears_nothing(manager, mount, name):
    world = World(load_map(name), scenery=False)
    waypoint = world.get_map().get_waypoint(world.get_spawn_points()[0].location)
    car = world.spawn_actor(world.get_blueprint_library().find("vehicle.lincoln.mkz"), waypoint.transform)
    mount(world, SENSOR, None, car)
    for _ in range(500):
        waypoint = waypoint.next(4.1)[0]
        car.set_transform(waypoint.transform)
        assert manager.tick(world) == []


def test_the_parent_must_be_a_vehicle(world, manager, mount, park):
    walker = park(world, 0, model="walker.pedestrian.0001")
    for parent in (None, walker):
        with pytest.raises(InputError, match="its parent must be a vehicle"):
            mount(world, SENSOR, None, parent)
    loose = world.spawn_actor(world.get_blueprint_library().find(f"sensor.{SENSOR}"), Transform())
    with pytest.raises(InputError, match="its parent must be a vehicle"):
        manager.listen(world, loose)
    assert (loose.id, loose.is_alive, manager.is_listening(loose)) == (walker.id + 1, True, False)
