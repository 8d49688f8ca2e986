"""What scripts do with the official client, apart from sensors."""

import contextlib
import math

import pytest

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")


def test_the_example_of_the_manual_runs(session, repository, tmp_path, monkeypatch):
    code = (repository / "docs/how-to/carla-client.md").read_text().split("```python3")[1].split("```")[0]
    monkeypatch.chdir(tmp_path)
    exec(code.replace("2000", str(session.port)).replace("range(40)", "range(3)"), {})
    assert (tmp_path / "ahead.png").read_bytes().startswith(b"\x89PNG")


def test_the_library_has_the_ids_and_defaults_of_the_release(session):
    library = session.world.get_blueprint_library()
    assert len(library.filter("vehicle.*")) == 41
    assert len(library.filter("walker.pedestrian.*")) == 52
    for name in ("ray_cast", "ray_cast_semantic"):
        value = library.find(f"sensor.lidar.{name}").get_attribute
        assert (value("channels").as_int(), value("points_per_second").as_int()) == (32, 56000)
        assert (value("range").as_float(), value("rotation_frequency").as_float()) == (10, 10)
    rgb = library.find("sensor.camera.rgb")
    assert rgb.get_attribute("gamma").as_float() == pytest.approx(2.2)
    assert not rgb.has_attribute("use_ray_tracing")
    assert library.find("vehicle.lincoln.mkz_2020").get_attribute("generation").as_int() == 2
    assert len(library.find("walker.pedestrian.0001").get_attribute("speed").recommended_values) == 3
    assert session.car(type_id="vehicle.nissan.patrol").bounding_box.extent.x == pytest.approx(4.605 / 2)


def test_another_client_sees_an_actor_with_its_class_attributes_and_parent(session):
    blueprint = session.blueprint("vehicle.audi.tt", role_name="héro", color="1,2,3")
    car = session.world.spawn_actor(blueprint, session.pose())
    imu = session.sensor("other.imu", car)
    client = session.connect()
    seen_car, seen_imu = client.get_world().get_actors([car.id, 9999, imu.id])
    assert isinstance(seen_car, carla.Vehicle)
    assert (seen_car.attributes["role_name"], seen_car.attributes["color"]) == ("héro", "1,2,3")
    assert seen_car.semantic_tags == [14]
    assert seen_imu.parent.id == car.id
    measurement = session.listen(seen_imu)
    assert session.tick() == measurement().frame


def test_a_sensor_can_be_destroyed_after_its_parent(session):
    car = session.car()
    imu = session.sensor("other.imu", car)
    session.tick()
    assert car.destroy()
    assert imu.destroy()
    assert not session.world.get_spectator().destroy()


def test_a_spring_arm_looks_back_at_its_parent(session):
    mount = carla.Transform(carla.Location(x=-5, z=5), carla.Rotation(pitch=8))
    blueprint, kind = session.blueprint("sensor.camera.rgb"), carla.AttachmentType.SpringArmGhost
    camera = session.world.spawn_actor(blueprint, mount, session.car(20), kind)
    session.tick()
    assert camera.get_transform().rotation.pitch == pytest.approx(-45 + 8, abs=1e-3)


def test_a_batch_answers_each_command_and_can_tick(session):
    command, lights = carla.command, carla.VehicleLightState
    spawn = command.SpawnActor(session.blueprint("vehicle.audi.tt"), session.pose())
    spawn.then(command.ApplyTargetVelocity(command.FutureActor, carla.Vector3D(x=5)))
    spawn.then(command.SetVehicleLightState(command.FutureActor, lights.Brake))
    first, occupied = session.client.apply_batch_sync([spawn, spawn])
    assert not first.has_error()
    assert "collision" in occupied.error
    pushed, attached = session.client.apply_batch_sync(
        [
            command.ApplyImpulse(first.actor_id, carla.Vector3D(x=1e9)),
            command.SpawnActor(session.blueprint("sensor.other.imu"), carla.Transform(), first.actor_id),
        ]
    )
    assert "would move at over 1000 m/s" in pushed.error
    assert session.world.get_actor(attached.actor_id).parent.id == first.actor_id
    frame = session.tick()
    car = session.world.get_actor(first.actor_id)
    assert car.get_velocity().x == pytest.approx(5, abs=0.1)
    assert car.get_light_state() == lights.Brake
    assert session.world.get_vehicles_light_states() == {car.id: lights.Brake}
    session.client.apply_batch([command.ApplyTransform(car.id, session.pose(50))], True)
    assert session.tick() == frame + 2
    assert car.get_location().x == pytest.approx(session.pose(50.5).location.x, abs=0.1)


def test_ackermann_control_reaches_its_speed_and_angle(session):
    car = session.car()
    car.apply_ackermann_control(carla.VehicleAckermannControl(steer=0.002, speed=6))
    session.tick(100)
    assert car.get_velocity().length() == pytest.approx(6, abs=0.05)
    assert car.get_wheel_steer_angle(carla.VehicleWheelLocation.FL_Wheel) == pytest.approx(
        math.degrees(0.002)
    )


def test_a_manual_gear_says_which_way(session):
    car = session.car(30)
    car.apply_control(carla.VehicleControl(throttle=0.5, manual_gear_shift=True, gear=-1))
    session.tick(10)
    assert car.get_velocity().x < -1
    assert (car.get_control().reverse, car.get_control().gear) == (True, -1)


def test_a_physics_control_comes_back_and_ice_limits_the_braking(session):
    car = session.car()
    physics = car.get_physics_control()
    wheels = physics.wheels
    assert (physics.mass, [wheel.max_steer_angle for wheel in wheels]) == (1845, [40, 40, 0, 0])
    assert wheels[0].position.x / 100 > session.pose().location.x > wheels[2].position.x / 100
    for wheel in wheels:
        wheel.tire_friction /= 9
    physics.wheels, physics.use_sweep_wheel_collision = wheels, True
    car.apply_physics_control(physics)
    assert car.get_physics_control() == physics
    car.set_target_velocity(carla.Vector3D(x=10))
    car.apply_control(carla.VehicleControl(brake=1))
    session.tick(20)
    assert car.get_acceleration().x == pytest.approx(-0.1 * 9.81, abs=0.03)


def test_constant_and_angular_velocity(session):
    car = session.car()
    car.enable_constant_velocity(carla.Vector3D(x=10))
    session.tick(20)
    assert car.get_location().x - session.pose().location.x == pytest.approx(10, abs=0.05)
    car.disable_constant_velocity()
    car.set_target_angular_velocity(carla.Vector3D(z=90))
    session.tick()
    assert 0 < car.get_angular_velocity().z < 90


def test_a_walker_walks(session):
    walker = session.world.spawn_actor(session.blueprint("walker.pedestrian.0001"), session.pose())
    walker.apply_control(carla.WalkerControl(carla.Vector3D(y=1), 1.5))
    session.tick(5)
    assert (walker.get_velocity().y, walker.get_control().speed) == (1.5, 1.5)
    session.client.apply_batch([carla.command.ApplyWalkerState(walker.id, session.pose(10), 2.0)])
    session.tick()
    assert walker.get_location().x == pytest.approx(session.pose(10.1).location.x, abs=1e-3)


def test_weather_and_gravity_come_back(session):
    session.world.set_weather(carla.WeatherParameters.HardRainSunset)
    session.world.set_imui_sensor_gravity(1.625)
    assert session.world.get_weather() == carla.WeatherParameters.HardRainSunset
    reading = session.listen(session.sensor("other.imu"))
    session.tick()
    assert reading().accelerometer.z == session.world.get_imui_sensor_gravity() == 1.625


def test_rays_meet_the_road_and_the_cars(session):
    near, far = session.car(20), session.car(40)
    session.tick()
    start, labels = session.pose().location, carla.CityObjectLabel
    ground = session.world.ground_projection(start, 5)
    assert (ground.label, ground.location.z) == (labels.Roads, pytest.approx(0, abs=1e-4))
    assert session.world.project_point(start, carla.Vector3D(z=1), 100) is None
    points = session.world.cast_ray(start, start + carla.Location(x=60))
    assert [point.label for point in points] == [labels.Car] * 2
    rears = [car.get_location().x - car.bounding_box.extent.x for car in (near, far)]
    assert [point.location.x for point in points] == pytest.approx(rears, abs=0.1)


def test_a_car_at_a_light_reads_its_state_and_lights_can_be_set(session):
    world = session.world = session.client.load_world("town", False)
    session.tick()
    light, states = world.get_actors().filter("traffic.traffic_light")[0], carla.TrafficLightState
    assert light.id in [member.id for member in light.get_group_traffic_lights()]
    assert light.get_light_boxes()[0].location.z > 2
    assert world.get_map().get_all_landmarks_from_id(light.get_opendrive_id())
    car = world.spawn_actor(session.blueprint("vehicle.audi.tt"), light.get_stop_waypoints()[0].transform)
    light.freeze(True)
    light.set_yellow_time(4.5)
    for state in (states.Yellow, states.Red, states.Green):
        light.set_state(state)
        session.tick()
        assert car.get_traffic_light_state() == light.state == state
    assert (car.get_traffic_light().id, light.get_yellow_time(), light.is_frozen()) == (light.id, 4.5, True)
    assert 30 <= car.get_speed_limit() <= 60


def test_maps_are_listed_loaded_reloaded_and_generated(session, road):
    client = session.client
    assert {"/Game/Carla/Maps/town", "/Game/Carla/Maps/Lane"} <= set(client.get_available_maps())
    assert client.load_world("/Game/Carla/Maps/Lane_Opt", False).get_map().name == "Carla/Maps/Lane_Opt"
    with pytest.raises(RuntimeError, match="did you mean 'town'"):
        client.load_world("twon")
    with pytest.raises(RuntimeError, match="OpenDriveMap:1"):
        client.generate_opendrive_world("<OpenDRIVE><road></OpenDRIVE>")
    assert client.get_world().get_settings().synchronous_mode
    session.world = client.generate_opendrive_world(road(width=5))
    session.car()
    world = client.reload_world()
    assert world.get_map().get_waypoint(carla.Location(x=9)).lane_width == 5
    assert not world.get_settings().synchronous_mode
    assert [actor.type_id for actor in world.get_actors()] == ["spectator"]


def test_settings_that_cannot_work_are_refused_and_change_nothing(session):
    session.sensor("lidar.ray_cast", points_per_second=10**7)
    for step, cause in ((11, "fixed_delta_seconds must be"), (5, "points_per_second")):
        with pytest.raises(RuntimeError, match=cause):
            session.world.apply_settings(carla.WorldSettings(fixed_delta_seconds=step))
    session.tick()
    assert session.world.get_settings().synchronous_mode
    assert session.world.get_snapshot().timestamp.delta_seconds == pytest.approx(0.05)
