import math

import numpy as np
import pytest

from carla_sensor_sim import (
    Location,
    MeshRays,
    Rotation,
    SensorKind,
    SensorRandom,
    StandaloneSensor,
    Transform,
    Vector3D,
    VehicleControl,
)

BUMPER = Transform(Location(2.5, 0, 0.7))
PENCIL = {"horizontal_fov": 0, "vertical_fov": 0}
ALOFT = Transform(Location(z=50))


def test_the_reference_detections():
    rays = MeshRays()
    rays.add_mesh([[10, -50, -50], [10, 50, -50], [10, 0, 50]], actor_id=7, velocity=(5, 0, 0))
    radar = StandaloneSensor("sensor.other.radar", points_per_second=4, noise_seed=3)
    detections = radar.measure(rays, Transform(Location(1)), 0.5, Vector3D(2)).radar.detections
    assert detections["velocity"] == pytest.approx([3, 2.93270779], abs=1e-4)
    assert detections["azimuth"] == pytest.approx([-5.78599e-7, -0.0976990536], abs=1e-6)
    assert detections["altitude"] == pytest.approx([1.805944e-5, -0.188676015], abs=1e-6)
    assert detections["depth"] == pytest.approx([9, 9.20650864], abs=1e-4)


@pytest.mark.parametrize(
    ("step", "rays"), [(0.1, 150), (0.05, 75), (0.04, 60), (0.02, 30), (0.01, 15), (5e-4, 0)]
)
def test_rays_a_measurement(make_world, manager, mount, step, rays):
    world = make_world(step)
    mount(world, "other.radar", ALOFT)
    assert [len(manager.tick(world)[0].radar) for _ in range(3)] == [rays] * 3


def test_no_rays_and_no_hits_both_give_an_empty_payload(world, manager, mount):
    mount(world, "other.radar", ALOFT, points_per_second=0)
    mount(world, "other.radar", ALOFT, range=9.99)
    assert [(m.kind, m.raw_data) for m in manager.tick(world)] == [(SensorKind.RADAR, b"")] * 2


def test_misses_draw_too_and_detections_keep_the_order_of_the_rays(world, manager, mount):
    pose = Transform(Location(-100, 0, 2))
    mount(world, "other.radar", pose, horizontal_fov=80, vertical_fov=20, range=60, noise_seed=9)
    random = SensorRandom(9)
    for _ in range(3):
        expected = []
        for _ in range(75):
            radius, angle = random.uniform(), random.uniform(0, math.tau)
            y = math.tan(math.radians(40)) * radius * math.cos(angle)
            z = math.tan(math.radians(10)) * radius * math.sin(angle)
            length = math.hypot(1, y, z)
            if z * 60 < -2:
                expected.append((0, math.atan(y), math.asin(z / length), -2 / z * length))
        assert 5 < len(expected) < 70
        np.testing.assert_allclose(manager.tick(world)[0].radar.detections.tolist(), expected, atol=1e-4)


def test_range_limits_the_forward_distance_and_not_the_depth(world, manager, mount):
    mount(world, "other.radar", ALOFT, range=10.001, horizontal_fov=120)
    depths = manager.tick(world)[0].radar.detections["depth"]
    assert (len(depths), depths.max() > 15) == (75, True)


def test_the_points_of_a_tilted_radar_lie_on_the_wall(world, manager, mount):
    pose = Transform(Location(-5, 3, 50), Rotation(15, -30, 40))
    mount(world, "other.radar", pose)
    points = manager.tick(world)[0].radar.points()
    assert [pose.transform(Vector3D(*point)).x for point in points] == pytest.approx([10] * 75, abs=1e-4)


@pytest.mark.parametrize("sensor_tick", [0, 0.05, 0.07, 0.1, 0.5, 1])
@pytest.mark.parametrize(("ego_speed", "lead_speed"), [(10, 0), (25, 15), (0, -10)])
def test_an_approach_reads_minus_ten_from_the_first_measurement(
    world, manager, mount, park, sensor_tick, ego_speed, lead_speed
):
    ego, lead = park(world, -200, speed=ego_speed), park(world, -160, speed=lead_speed)
    mount(world, "other.radar", BUMPER, ego, sensor_tick=sensor_tick, **PENCIL)
    measurements = []
    for _ in range(40):
        for car, speed in ((ego, ego_speed), (lead, lead_speed)):
            car.glide_to(car.get_location().x + speed * 0.05, 0, 0, Vector3D(speed))
        measurements += manager.tick(world)
    assert len(measurements) >= 2
    for measurement in measurements:
        assert measurement.radar.detections["velocity"].tolist() == pytest.approx(
            [-10] * round(1500 * measurements[0].timestamp), abs=1e-4
        )


def test_a_wall_stands_still_under_braking_and_after_a_teleport(world, manager, mount, park):
    ego = park(world, -80, speed=25)
    ego.apply_control(VehicleControl(brake=1))
    mount(world, "other.radar", Transform(Location(z=1.7)), ego, sensor_tick=0.5, **PENCIL)
    errors = []
    for tick in range(40):
        if tick == 25:
            ego.set_location(Location(-70))
        errors += [m.radar.detections["velocity"][0] + ego.get_velocity().x for m in manager.tick(world)]
    assert errors == pytest.approx([0] * 4, abs=0.1)


@pytest.mark.parametrize("on_a_car", [False, True])
def test_a_radar_that_is_posed_by_hand_moves_at_the_rate_of_its_poses(world, manager, mount, park, on_a_car):
    car = park(world, -50) if on_a_car else None
    radar = mount(
        world, "other.radar", Transform(Location(0 if car else -50, 0, 3)), car, sensor_tick=0.1, **PENCIL
    )
    moved = car or radar
    moved.set_simulate_physics(False)
    speeds = []
    for shift in (0.5, 0.5, 0.5, 0.5, 0, 0):
        moved.set_location(moved.get_location() + Vector3D(shift))
        speeds += [m.radar.detections["velocity"][0] for m in manager.tick(world)]
    assert speeds == pytest.approx([-10, -10, 0])


def test_a_radar_inside_its_parent_sees_the_parent_at_rest(world, manager, mount, park):
    mount(world, "other.radar", Transform(Location(z=0.6)), park(world, -80, speed=20), **PENCIL)
    velocity, _, _, depth = manager.tick(world)[0].radar.detections[0].tolist()
    assert (velocity, depth < 2.4) == (pytest.approx(0, abs=0.05), True)
