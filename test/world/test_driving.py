import math

import numpy as np
import pytest

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.control import VehicleControl
from carla_sensor_sim.world.world import World

GRIP = 0.9 * 9.81
FULL_BRAKING = {"road": GRIP, "carla": 5.5}
# Time, speed and distance of the recorded CARLA run at throttle 0.55, which stood for its first 0.65 s.
CALIBRATION = [
    (1, 2.59, 0.5),
    (2, 5.1, 4.7),
    (3, 6.91, 10.6),
    (4, 8.72, 18.4),
    (5, 10.25, 28),
    (5.25, 10.6, 30.6),
]
presets = pytest.mark.parametrize("preset", FULL_BRAKING)


def drive(build, control, *parts, step=0.05, preset="road", **options):
    world = build.world(*parts, step=step, preset=preset)
    car = build.spawn(world, **options)
    car.apply_control(control)
    return world, car


def hold_speed(car, speed, steer=0.0):
    throttle, brake = car.pedals_for(2 * (speed - car.get_velocity().length()))
    car.apply_control(VehicleControl(throttle, steer, brake))


@presets
@pytest.mark.parametrize(("time", "speed", "distance"), CALIBRATION)
def test_a_standing_start_meets_the_calibration_points(build, preset, time, speed, distance):
    world, car = drive(build, VehicleControl(0.55), preset=preset)
    build.run(world, time - 0.65)
    assert car.get_velocity().x == pytest.approx(speed, abs=0.08)
    assert car.get_location().x == pytest.approx(distance, abs=0.12)


@presets
def test_the_warning_pedals_slow_the_car_as_recorded(build, preset):
    world, car = drive(build, VehicleControl(0.275, brake=0.15), preset=preset, speed=10.6)
    build.run(world, 0.8)
    assert car.get_acceleration().x == pytest.approx(-1.84, abs=0.02)


def test_the_carla_preset_replays_the_recorded_run(build, outside_data):
    rows = np.genfromtxt(outside_data("carla_live_trace.csv"), delimiter=",", names=True)[13:127]
    world, car = drive(build, VehicleControl(), preset="carla")
    for row in rows:
        assert car.get_velocity().x == pytest.approx(row["speed_mps"], abs=0.3), row["t"]
        car.apply_control(VehicleControl(row["throttle"], brake=row["brake"]))
        world.tick()


@presets
@pytest.mark.parametrize("step", [0.01, 0.05])
@pytest.mark.parametrize("speed_kph", [20, 30, 50, 80, 130])
@pytest.mark.parametrize("slope", [0, -0.1])
def test_stopping_distance_is_within_5_percent_of_closed_form(build, preset, step, speed_kph, slope):
    speed, angle, lag = speed_kph / 3.6, math.atan(slope), 0.16
    world, car = drive(
        build, VehicleControl(brake=1), build.road(slope=slope), step=step, preset=preset, speed=speed
    )
    build.run(world, 10)
    pull = -9.81 * math.sin(angle)
    braking = min(FULL_BRAKING[preset], GRIP * math.cos(angle)) - pull
    expected = speed * lag + pull * lag**2 / 2 + (speed + pull * lag) ** 2 / (2 * braking)
    assert car.get_location().length() == pytest.approx(expected, rel=0.05)
    assert car.get_velocity() == Vector3D()


def test_full_braking_from_the_warning_pedals_at_7_m_leaves_a_good_margin(build):
    world, car = drive(build, VehicleControl(0.275, brake=0.15), speed=9.9)
    build.run(world, 1)
    assert car.get_velocity().x == pytest.approx(8.3, abs=0.1)
    start = car.get_location().x
    car.apply_control(VehicleControl(brake=1))
    build.run(world, 3)
    assert car.get_location().x - start < 5


def test_full_throttle_passes_130_kph_and_drag_sets_a_top_speed(build):
    world, car = drive(build, VehicleControl(1), build.road(end=20000))
    speeds = build.run(world, 200, lambda: car.get_velocity().x * 3.6)
    assert speeds[20 * 20] > 130
    assert 180 < speeds[-20] == pytest.approx(speeds[-1], abs=0.01)


def test_the_nose_dives_under_braking_and_comes_back_without_swinging(build):
    world, car = drive(build, VehicleControl(brake=1), speed=20)
    pitches = build.run(world, 6, lambda: car.get_transform().rotation.pitch)
    assert min(pitches) == pytest.approx(-1.2, abs=0.02)
    assert max(pitches) == pitches[-1] == 0


@pytest.mark.parametrize(
    "control", [VehicleControl(0.3, 0.5, 1), VehicleControl(steer=1, hand_brake=True), None]
)
def test_a_held_or_parked_car_stands_exactly_still_on_a_hill(build, control):
    world = build.world(build.road(slope=0.15, bank=0.05))
    car = build.spawn(world, yaw=20)
    if control:
        car.apply_control(control)
        build.run(world, 3)
    pose = car.get_transform()
    build.run(world, 20)
    assert car.get_transform() == pose
    assert car.get_velocity() == car.get_angular_velocity() == car.get_acceleration() == Vector3D()


def test_a_free_car_rolls_back_down_a_hill(build):
    world, car = drive(build, VehicleControl(), build.road(slope=0.1))
    build.run(world, 0.5)
    assert car.get_velocity().x == pytest.approx(-0.5 * (9.81 * 0.1 - 0.12), rel=0.05)


def test_reverse_backs_up_slowly_and_turns_the_other_way(build):
    world, car = drive(build, VehicleControl(1, 0.02, reverse=True))
    build.run(world, 15)
    assert 4 < -car.get_velocity().dot(car.get_transform().get_forward_vector()) < 11
    assert car.get_angular_velocity().z < 0


@pytest.mark.parametrize("step", [0.01, 0.05])
@pytest.mark.parametrize("steer", [0.1, -0.5, 1])
def test_at_walking_pace_the_turn_is_the_kinematic_one(build, step, steer):
    world, car = drive(build, VehicleControl(), step=step, speed=1.5)
    build.run(world, 5, lambda: hold_speed(car, 1.5, steer))
    ahead = car.get_velocity().dot(car.get_transform().get_forward_vector())
    expected = ahead * math.tan(math.radians(steer * car.max_steer_deg)) / car.wheelbase
    assert math.radians(car.get_angular_velocity().z) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(("model", "side"), [("vehicle.audi.tt", -1), ("vehicle.yamaha.yzf", 1)])
def test_in_a_right_bend_a_car_rolls_out_and_a_motorcycle_leans_in(build, model, side):
    world, car = drive(build, VehicleControl(), speed=15, model=model)
    build.run(world, 3, lambda: hold_speed(car, 15, 0.05))
    assert car.get_location().y > 3
    assert side * car.get_transform().rotation.roll > 0.5


@pytest.mark.parametrize(
    "model", ["vehicle.tesla.model3", "vehicle.micro.microlino", "vehicle.fuso.mitsubishi"]
)
@pytest.mark.parametrize("brake", [0, 0.5, 1])
@pytest.mark.parametrize("steer", [0.1, 1])
def test_steering_and_braking_share_the_grip_and_the_car_does_not_spin(build, model, brake, steer):
    world, car = drive(build, VehicleControl(0, steer, brake), speed=30, model=model)

    def watch():
        acceleration, velocity = car.get_acceleration(), car.get_velocity()
        aside = velocity.dot(car.get_transform().get_right_vector())
        return math.hypot(acceleration.x, acceleration.y), abs(aside) / max(velocity.length(), 15)

    accelerations, slips = zip(*build.run(world, 3, watch), strict=True)
    assert 0.5 * GRIP < max(accelerations) <= GRIP + 0.25  # The drag is not the tyres' work.
    assert max(slips) < math.sin(math.radians(15))


@presets
@pytest.mark.parametrize("slope", [0, 0.06, -0.1])
@pytest.mark.parametrize("wanted", [-4, -1.2, -0.7, -0.3, 0, 1])
def test_pedals_for_is_the_inverse_of_the_model(build, preset, slope, wanted):
    world, car = drive(build, VehicleControl(), build.road(slope=slope), preset=preset, speed=15)

    def press():
        throttle, brake = car.pedals_for(wanted)
        assert throttle * brake == 0
        car.apply_control(VehicleControl(throttle, brake=brake))

    build.run(world, 1.5, press)
    assert car.get_acceleration().x * math.hypot(1, slope) == pytest.approx(wanted, abs=0.02)


def test_a_car_is_set_down_on_a_slope_and_follows_it_with_no_lag(build):
    world, car = drive(build, VehicleControl(), build.road(z=-2, slope=0.1, bank=0.05), speed=20, z=30)
    pose = car.get_transform()
    assert pose.location.z == pytest.approx(-2)
    assert tuple(pose.rotation) == pytest.approx((5.71, 0, -2.86), abs=0.01)
    assert car.get_velocity().length() == pytest.approx(20)
    for _ in range(40):
        hold_speed(car, 20)
        world.tick()
        (x, y, z), (vx, vy, vz) = car.get_location(), car.get_velocity()
        assert z == pytest.approx(-2 + 0.1 * x + 0.05 * y, abs=0.001)
        assert vz == pytest.approx(0.1 * vx + 0.05 * vy, abs=0.005)


@pytest.mark.parametrize("speed", [1, 10, 30])
def test_a_kerb_is_climbed_smoothly_and_is_no_contact(build, speed):
    kerb = build.wall([(5, -9), (5, 9)], top=0.15, tag=CityObjectLabel.Sidewalks)
    sidewalk = build.road(start=5, z=0.15, tag=CityObjectLabel.Sidewalks)
    world, car = drive(build, VehicleControl(), build.road(end=5), kerb, sidewalk, step=0.01, speed=speed)
    heights = build.run(world, 10, lambda: hold_speed(car, speed) or world.contacts or car.get_location().z)
    assert heights[-1] == pytest.approx(0.15)
    assert max(heights) < 0.175
    assert np.abs(np.diff(heights)).max() < 0.025


def test_past_the_end_of_a_ramp_the_height_is_kept_and_the_car_levels_out(build):
    world, car = drive(build, VehicleControl(), build.road(end=20, slope=0.1), speed=15)
    build.run(world, 6)
    assert car.get_location().x > 50
    assert car.get_location().z == pytest.approx(2, abs=0.15)
    assert car.get_transform().rotation.pitch == pytest.approx(0, abs=0.1)


def test_a_bridge_and_the_road_under_it_are_two_levels(build):
    parapet = build.wall([(20, -9), (20, -3)], bottom=6, top=7)
    world, under = drive(
        build, VehicleControl(), build.road(), build.road(20, 30, z=6), parapet, y=-3, speed=15
    )
    above = build.spawn(world, x=25, y=-3, z=6.5)
    assert not any(build.run(world, 3, lambda: world.contacts))
    assert under.get_location().x > 35
    assert (under.get_location().z, above.get_location().z) == (0, 6)


def test_a_scripted_car_coasts_when_let_go_and_stays_where_it_was_stopped(build):
    world = build.world(build.road(slope=0.1))
    moving, stopped = build.spawn(world), build.spawn(world, y=5, speed=1)
    moving.glide_to(0.5, 0, 0, Vector3D(10, 0, 0))
    stopped.glide_to(0.02, 5, 0, Vector3D())
    build.run(world, 1)
    assert moving.get_velocity().x > 8
    assert stopped.get_location().x == 0.02


def test_a_car_steers_along_the_bends_map_at_the_height_of_its_lane():
    road = load_map("bends")
    world = World(road)
    car = world.spawn_actor(
        world.get_blueprint_library().find("vehicle.audi.tt"), world.get_spawn_points()[0]
    )
    heights = []
    for _ in range(3000):
        pose = car.get_transform()
        lane = road.get_waypoint(pose.location)
        assert pose.location.distance_2d(lane.transform.location) < 0.5
        assert pose.location.z == pytest.approx(lane.transform.location.z, abs=0.03)
        assert not world.contacts
        heights.append(pose.location.z)
        if not (ahead := lane.next(5.0)):
            break
        aim = pose.inverse_transform(ahead[0].transform.location)
        angle = math.atan2(2 * car.wheelbase * aim.y, (aim.x + car.wheelbase / 2) ** 2 + aim.y**2)
        hold_speed(car, 11, math.degrees(angle) / car.max_steer_deg)
        world.tick()
    assert np.ptp(heights) > 2
