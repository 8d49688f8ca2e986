"""Falls, forces, switches and friction, through the official client. Expected values are closed forms."""

import contextlib
import math

import pytest

import carla_sensor_sim as ours

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")

MASS, LENGTH, WIDTH, G = 1845, 4.792, 2.163, 9.81
INERTIA = MASS * (LENGTH**2 + WIDTH**2) / 12


def in_the_air(session, height, ahead=0, type_id="vehicle.tesla.model3"):
    pose = session.pose(ahead)
    pose.location.z, pose.rotation.pitch = height, 3
    return session.world.spawn_actor(session.blueprint(type_id), pose)


def weightless(session, ahead=0):
    car = in_the_air(session, 20, ahead)
    car.set_enable_gravity(False)
    return car


def test_a_car_falls_from_where_it_is_spawned_unless_its_physics_or_gravity_is_off(session):
    falling, fixed, floating = (in_the_air(session, 10, ahead) for ahead in (20, 10, 0))
    fixed.set_simulate_physics(False)
    floating.set_enable_gravity(False)
    falling.apply_control(carla.VehicleControl(throttle=1))
    session.tick(20)
    assert falling.get_location().z == pytest.approx(10 - G / 2, abs=1e-4)
    assert (falling.get_velocity().x, falling.get_transform().rotation.pitch) == pytest.approx((0, 3))
    assert fixed.get_location().z == floating.get_location().z == 10
    fixed.set_simulate_physics(True)
    floating.set_enable_gravity(True)
    session.tick(50)
    assert [car.get_location().z for car in (falling, fixed, floating)] == pytest.approx([0] * 3, abs=0.01)
    assert falling.get_velocity().x > 3


def test_an_impulse_and_a_force_for_one_tick_throw_a_car_alike(session):
    struck, pushed, thrown = session.car(), session.car(10), session.car(20)
    struck.add_impulse(carla.Vector3D(z=10 * MASS))
    pushed.add_force(carla.Vector3D(z=10 * MASS / 0.05))
    thrown.set_target_velocity(carla.Vector3D(z=10))
    session.tick(20)
    assert [car.get_velocity().z for car in (struck, pushed, thrown)] == pytest.approx([10 - G] * 3, abs=1e-4)
    assert struck.get_location().z == pytest.approx(10 - G / 2, abs=1e-4)


def test_a_force_rolls_a_car_and_its_brakes_hold_against_one(session):
    free, held = session.car(), session.car(20)
    held.apply_control(carla.VehicleControl(brake=1))
    session.tick(20)
    for _ in range(10):
        for car in (free, held):
            car.add_force(carla.Vector3D(x=2 * MASS))
        session.tick()
    assert free.get_velocity().x == pytest.approx((2 - 0.12) * 0.5, abs=0.03)
    assert held.get_velocity().x == 0


def test_moments_turn_a_car_by_its_inertia(session, bare):
    spun, twisted, struck, pushed = (weightless(session, 10 * place) for place in range(4))
    session.tick()
    spun.add_angular_impulse(carla.Vector3D(z=30 * INERTIA * 1e4))
    session.client.apply_batch_sync(
        [carla.command.ApplyTorque(twisted, carla.Vector3D(z=600 * INERTIA * 1e4))]
    )
    side = math.radians(30) * INERTIA / 2
    # The Python client has no method for these two.
    for car, name, size in ((struck, "impulse", side), (pushed, "force", 20 * side)):
        middle = car.get_transform().transform(car.bounding_box.location)
        bare.call(f"add_actor_{name}_at_location", car.id, [0, size, 0], [middle.x + 2, middle.y, middle.z])
    session.tick(2)
    assert [car.get_angular_velocity().z for car in (spun, twisted, struck, pushed)] == pytest.approx(
        [30] * 4, abs=0.01
    )
    assert struck.get_velocity().y == pytest.approx(side / MASS, rel=1e-3)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_an_angular_impulse_turns_a_car_about_its_own_direction(session, axis):
    car = weightless(session)
    car.add_angular_impulse(carla.Vector3D(**{axis: 1e8}))
    session.tick()
    assert getattr(car.get_angular_velocity().make_unit_vector(), axis) == pytest.approx(1, abs=0.01)


def test_a_push_on_an_actor_with_no_physics_is_logged(session, server_log):
    car = session.car()
    car.set_simulate_physics(False)
    car.add_impulse(carla.Vector3D(x=1000))
    session.tick()
    assert "has its physics off" in server_log()


def test_a_velocity_that_cannot_act_is_logged_unless_it_is_zero(session, server_log):
    car, cone = session.car(), session.car(20, "static.prop.trafficcone01")
    car.set_simulate_physics(False)
    for size in (0, 5):
        assert "changes nothing" not in server_log()
        car.set_target_velocity(carla.Vector3D(x=size))
        for actor in (car, cone):
            actor.set_target_angular_velocity(carla.Vector3D(z=size))
        session.tick()
    assert (server_log().count("has its physics off"), server_log().count("has no wheels")) == (2, 1)


def test_a_car_in_the_air_takes_an_angular_velocity_about_every_axis(session):
    car = weightless(session)
    car.set_target_angular_velocity(carla.Vector3D(20, -10, 5))
    session.tick()
    spin = car.get_angular_velocity()
    assert (spin.x, spin.y, spin.z) == pytest.approx((20, -10, 5), abs=0.3)


@pytest.mark.parametrize("collides", [False, True])
def test_a_car_without_collisions_passes_through_another(session, collides):
    car, other = session.car(), session.car(8)
    car.set_collisions(False)
    car.set_collisions(collides)
    car.set_target_velocity(carla.Vector3D(x=20))
    session.tick(16)
    assert (car.get_location().x < other.get_location().x) == collides


def test_a_served_car_corners_as_the_librarys_does(session):
    served, world = session.car(), ours.World(ours.load_map("straight"))
    start = ours.Transform(ours.Location(session.pose().location.x, session.pose().location.y))
    own = world.spawn_actor(world.get_blueprint_library().find("vehicle.tesla.model3"), start)
    for car, api in ((served, carla), (own, ours)):
        car.set_target_velocity(api.Vector3D(x=15))
        car.apply_control(api.VehicleControl(steer=-0.4))
    for _ in range(10):
        session.tick(), world.tick()
    assert served.get_location().y == pytest.approx(own.get_location().y, abs=1e-4)
    assert 0.7 * G < served.get_acceleration().length() < 0.92 * G


def test_a_friction_trigger_holds_while_a_car_is_in_it(session):
    inside, outside = session.car(), session.car(60)
    attributes = {"friction": 0.2, "extent_x": 3000, "extent_y": 500, "extent_z": 100}
    trigger = session.world.spawn_actor(
        session.blueprint("static.trigger.friction", **attributes), session.pose()
    )
    for car in (inside, outside):
        car.set_target_velocity(carla.Vector3D(x=15))
        car.apply_control(carla.VehicleControl(brake=1))
    session.tick(20)
    assert [-car.get_acceleration().x for car in (inside, outside)] == pytest.approx(
        [0.2 * 0.9 * G, 0.9 * G], abs=0.06
    )
    physics = inside.get_physics_control()
    assert physics.wheels[0].tire_friction == pytest.approx(0.2)
    inside.apply_physics_control(physics)
    assert trigger.destroy()
    session.tick()
    assert inside.get_physics_control().wheels[0].tire_friction == 3.5
    assert -inside.get_acceleration().x == pytest.approx(0.9 * G, abs=0.06)


def test_a_control_that_is_not_sticky_lasts_one_tick(session):
    car = session.world.spawn_actor(
        session.blueprint("vehicle.audi.tt", sticky_control=False), session.pose()
    )
    session.tick(10)
    car.apply_control(carla.VehicleControl(throttle=1))
    session.tick()
    speed = car.get_velocity().x
    assert car.get_control().throttle == 1
    session.tick()
    assert car.get_control().throttle == 0 < car.get_velocity().x < speed


def test_a_walker_jumps(session):
    walker = in_the_air(session, 0, type_id="walker.pedestrian.0001")
    walker.apply_control(carla.WalkerControl(jump=True))
    session.tick(10)
    assert walker.get_location().z == pytest.approx(0.93 + 5 * 0.5 - G / 8, abs=1e-4)


def test_telemetry_and_wheels_follow_the_motion(session):
    car, front = session.car(), carla.VehicleWheelLocation.FL_Wheel
    car.set_target_velocity(carla.Vector3D(x=7))
    session.tick()
    telemetry = car.get_telemetry_data()
    assert (telemetry.speed, telemetry.wheels[0].omega) == pytest.approx((7, 7 / 0.35), rel=0.01)
    assert sum(wheel.tire_load for wheel in telemetry.wheels) == pytest.approx(MASS * G)
    assert car.get_wheel_pitch_angle(front) == pytest.approx(-math.degrees(1), rel=0.01)
    car.set_simulate_physics(False)
    car.set_wheel_steer_direction(front, 25)
    assert car.get_wheel_steer_angle(front) == 25


def test_softer_tyres_lose_pull_in_slip(session):
    usual, soft = (session.car(ahead, "vehicle.carlamotors.firetruck") for ahead in (0, 20))
    physics = soft.get_physics_control()
    physics.wheels = [carla.WheelPhysicsControl(3.5, long_stiff_value=100) for _ in range(4)]
    soft.apply_physics_control(physics)
    for truck in (usual, soft):
        truck.apply_control(carla.VehicleControl(throttle=1))
    session.tick(5)
    pulls = [truck.get_acceleration().x + 0.12 for truck in (usual, soft)]
    assert pulls[1] / pulls[0] == pytest.approx((1 + 0.1) / (1 + 1.0), rel=0.01)
