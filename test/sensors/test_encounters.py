import pytest

from carla_sensor_sim import (
    CityObjectLabel,
    Location,
    Rotation,
    SensorKind,
    SensorMeasurement,
    Transform,
    Vector3D,
    VehicleControl,
)
from carla_sensor_sim.sensors.encounters import surface_record
from carla_sensor_sim.world.assets.models import LATE_PROPS

HALF_CAR = 4.792 / 2


def first_events(manager, world):
    return next(events for _ in range(100) if (events := manager.tick(world)))


def test_a_crash_gives_each_side_one_event_with_its_change_of_momentum(make_world, manager, mount, park):
    world = make_world(0.01)
    ego, lead, bystander = park(world, -60, speed=10), park(world, -55), park(world, -55, 8)
    sensors = [mount(world, "other.collision", parent=parent) for parent in (ego, lead, bystander, None)]
    striking, struck = first_events(manager, world)
    assert [striking.sensor_id, struck.sensor_id] == [sensor.id for sensor in sensors[:2]]
    event = SensorMeasurement.from_bytes(striking.to_bytes()).collision
    assert (striking.kind, event.actor.id, event.other_actor.id) == (SensorKind.COLLISION, ego.id, lead.id)
    assert event.normal_impulse.x == pytest.approx(-lead.mass * lead.get_velocity().x, rel=0.05)
    assert event.normal_impulse.x < -5000
    assert struck.collision.normal_impulse == Vector3D() - event.normal_impulse


def test_an_event_describes_its_actors(world, manager, mount, park):
    ego, walker = park(world, -60, speed=10), park(world, -56, model="walker.pedestrian.0015")
    mount(world, "other.collision", parent=ego)
    event = first_events(manager, world)[0].collision
    ids = {blueprint.id for blueprint in world.get_blueprint_library()} - LATE_PROPS.keys()
    for record, actor, tag in ((event.actor, ego, 14), (event.other_actor, walker, 12)):
        assert (record.id, record.parent_id, record.type_id) == (actor.id, 0, actor.type_id)
        assert (record.uid, record.semantic_tags) == (sorted(ids).index(actor.type_id) + 1, (tag,))
        assert record.attributes == actor.attributes
    assert tuple(event.actor.bounding_box.extent) == pytest.approx((HALF_CAR, 2.163 / 2, 1.488 / 2))
    types = {name: kind for name, kind, _ in event.actor.typed_attributes}
    assert [types[name] for name in ("number_of_wheels", "role_name", "color")] == [1, 3, 4]


def test_a_lasting_push_on_a_wall_is_reported_once_a_frame(world, manager, mount, park):
    car = park(world, 10 - HALF_CAR - 0.01)
    car.apply_control(VehicleControl(throttle=1))
    mount(world, "other.collision", parent=car)
    ticks = [manager.tick(world) for _ in range(30)][-10:]
    assert [len(events) for events in ticks] == [1] * 10
    event = ticks[-1][0].collision
    assert (event.other_actor.id, event.other_actor.type_id) == (0, "static.wall")
    assert (event.other_actor.semantic_tags, event.normal_impulse.x < 0) == ((CityObjectLabel.Walls,), True)


@pytest.mark.parametrize(
    ("tag", "name"),
    [(0, "unknown"), (22, "unknown"), (1, "road"), (24, "roadline"), (16, "bu"), (28, "guardrail")],
)
def test_a_surface_has_carlas_name(tag, name):
    assert surface_record(tag).type_id == f"static.{name}"


def test_the_reference_obstacle(world, manager, mount):
    sensor = mount(world, "other.obstacle", Transform(Location(10 - 3.1, 0, 1)))
    event = manager.tick(world)[0].obstacle
    assert event.distance == pytest.approx(2.6, abs=1e-6)
    assert (event.actor.id, event.actor.type_id) == (sensor.id, "sensor.other.obstacle")
    assert (event.other_actor.id, event.other_actor.type_id) == (0, "static.wall")


@pytest.mark.parametrize(
    ("attributes", "yaw", "distance"),
    [
        ({"distance": 9.49}, 0, None),
        ({"distance": 9.5}, 0, 9.5),
        ({"distance": 3e38, "hit_radius": 0}, 0, 10),
        ({"distance": 50}, 60, 19),
        ({"distance": 50}, 180, None),
        ({"distance": 50, "only_dynamics": "TRUE"}, 0, None),
        ({"distance": 0, "hit_radius": 1.01, "debug_linetrace": "true"}, 0, 0),
    ],
)
def test_the_sphere_goes_along_the_forward_vector(world, manager, mount, attributes, yaw, distance):
    mount(world, "other.obstacle", Transform(Location(z=1), Rotation(yaw=yaw)), **attributes)
    distances = [measurement.obstacle.distance for measurement in manager.tick(world)]
    assert distances == ([] if distance is None else [pytest.approx(distance, abs=1e-5)])


def test_the_sweep_passes_its_parent_and_only_dynamics_passes_the_road(world, manager, mount, park):
    ego, parked = park(world, -60), park(world, -40)
    for only_dynamics in (False, True):
        mount(
            world, "other.obstacle", Transform(Location(z=0.4)), ego, distance=30, only_dynamics=only_dynamics
        )
    low, dynamic = (measurement.obstacle for measurement in manager.tick(world))
    assert (low.other_actor.type_id, low.distance, low.actor.parent_id) == ("static.road", 0, ego.id)
    assert dynamic.other_actor.id == parked.id
    assert dynamic.distance == pytest.approx(20 - HALF_CAR - 0.5, abs=0.05)
