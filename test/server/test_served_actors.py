"""Props, doors, stand-ins and sensors' timing, through the official client."""

import contextlib
import queue

import numpy as np
import pytest

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")

PARKED = "/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/Lincoln/SM_LincolnParked.SM_LincolnParked"


def size_of(actor):
    extent = actor.bounding_box.extent
    return 2 * extent.x, 2 * extent.y, 2 * extent.z


def test_every_prop_spawns_even_on_another_and_has_its_recorded_size(session):
    props, pose = session.world.get_blueprint_library().filter("static.prop.*"), session.pose()
    answers = session.client.apply_batch_sync([carla.command.SpawnActor(prop, pose) for prop in props])
    assert [answer.error for answer in answers] == [""] * 99
    sizes = {
        actor.type_id: size_of(actor) for actor in session.world.get_actors([a.actor_id for a in answers])
    }
    assert sizes["static.prop.foodcart"] == pytest.approx((2.285, 4.638, 3.573))
    assert sizes["static.prop.brokentile01"] == pytest.approx((0.134, 0.176, 0.007))


def test_a_car_drives_over_debris_and_under_a_crown_and_hits_a_parked_mesh(session):
    car, beside = session.car(), session.pose(12)
    beside.location.y -= 4
    session.world.spawn_actor(session.blueprint("static.prop.dirtdebris01"), session.pose(5))
    session.world.spawn_actor(session.blueprint("static.prop.aporosatree"), beside)
    mesh = session.world.spawn_actor(
        session.blueprint("static.prop.mesh", mesh_path=PARKED, scale=0.9), session.pose(22)
    )
    crash = session.listen(session.sensor("other.collision", car))
    car.set_target_velocity(carla.Vector3D(x=25))
    session.tick(16)
    assert (crash().other_actor.id, mesh.get_location()) == (mesh.id, session.pose(22).location)
    assert size_of(mesh)[0] == pytest.approx(0.9 * 4.892)
    with pytest.raises(RuntimeError, match="neither a parked car nor a prop"):
        session.world.spawn_actor(session.blueprint("static.prop.mesh", mesh_path="/Game/SM_Ufo"), beside)


def test_an_attached_prop_rides_along_and_is_seen(session):
    car = session.car()
    box = session.world.spawn_actor(
        session.blueprint("static.prop.box02"), carla.Transform(carla.Location(z=1.5)), car
    )
    car.set_target_velocity(carla.Vector3D(x=10))
    session.tick(10)
    assert box.get_location().distance(car.get_location() + carla.Location(z=1.5)) < 0.01
    assert box.get_velocity().x == pytest.approx(car.get_velocity().x, abs=0.01) == pytest.approx(10, abs=0.5)
    top = session.world.ground_projection(car.get_location() + carla.Location(z=5), 10)
    assert (top.label, top.location.z) == (
        carla.CityObjectLabel.Dynamic,
        pytest.approx(1.5 + 0.649, abs=0.01),
    )


def test_rays_meet_a_door_while_it_is_open(session):
    car = session.car(10)

    def sides_hit():
        starts = [session.pose().location + carla.Location(y=y) for y in (-1.6, 1.6)]
        return [bool(session.world.cast_ray(start, start + carla.Location(x=20))) for start in starts]

    car.open_door(carla.VehicleDoor.FL)
    assert sides_hit() == [True, False]
    car.open_door(carla.VehicleDoor.All)
    car.close_door(carla.VehicleDoor.FL)
    car.close_door(carla.VehicleDoor.RL)
    assert sides_hit() == [False, True]


def test_riders_and_wheelchairs_have_their_attributes(session):
    assert session.blueprint("vehicle.yamaha.yzf").get_attribute("driver_id").recommended_values
    blueprint = session.blueprint("walker.pedestrian.0001", use_wheelchair=True)
    assert blueprint.get_attribute("can_use_wheelchair").as_bool()
    assert size_of(session.world.spawn_actor(blueprint, session.pose()))[2] < 1.5


def test_the_cosmos_camera_gives_pictures_under_its_own_name(session):
    camera = session.sensor("camera.cosmos_visualization", session.car(), image_size_x=32, image_size_y=24)
    picture = session.listen(camera)
    session.tick()
    assert session.connect().get_world().get_actor(camera.id).type_id == "sensor.camera.cosmos_visualization"
    assert len(np.unique(np.frombuffer(bytes(picture().raw_data), np.uint32))) > 2


def test_a_sensor_measures_in_its_first_tick_and_then_once_a_period(session):
    fix = session.listen(session.sensor("other.gnss", sensor_tick=0.5))
    first = session.tick()
    session.tick(20)
    assert [fix().frame - first for _ in range(3)] == [0, 10, 20]


def test_in_no_rendering_mode_only_the_cameras_are_silent(session, server_log):
    pictures, settings = queue.SimpleQueue(), session.world.get_settings()
    session.sensor("camera.depth", image_size_x=8, image_size_y=8).listen(pictures.put)
    scan = session.listen(session.sensor("lidar.ray_cast"))
    frames = []
    for settings.no_rendering_mode in (True, False):
        frames.append(session.world.apply_settings(settings))
        session.tick(3)
    assert scan().frame <= frames[1] < pictures.get(timeout=30).frame
    assert "sends no pictures" in server_log()
