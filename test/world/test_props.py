import numpy as np
import pytest

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.world.outlines import distance_between, gap_ahead

PLATE, GANTRY = "static.prop.trenchplate", "static.prop.signgantry"


def touched(build, world, seconds):
    return {
        contact.other_id for tick in build.run(world, seconds, lambda: world.contacts) for contact in tick
    }


def test_a_plate_is_25_mm_thick_and_lies_on_a_slope(build):
    world = build.world(build.road(slope=0.1))
    build.spawn(world, x=20, z=2.5, model=PLATE)
    build.run(world, 1)
    hits = world.rays.cast(np.array([[18.5, 0, 5], [21.5, 1, 5]]), np.array([[0, 0, -1.0]] * 2), 10)
    assert 5 - hits.distance == pytest.approx([1.875, 2.175], abs=1e-3)


@pytest.mark.parametrize("name", [PLATE, GANTRY])
def test_a_car_passes_over_a_plate_and_under_a_gantry_and_neither_is_in_its_way(build, name):
    world = build.world()
    car, prop = build.spawn(world, speed=20), build.spawn(world, x=20, model=name)
    assert gap_ahead(car, prop) is None
    distances = build.run(world, 2, lambda: (distance_between(car, prop), world.contacts))
    assert not any(contacts for _, contacts in distances)
    assert min(distance for distance, _ in distances) > 0.1
    assert car.get_location().x > 35
    assert tuple(prop.get_location()) == (20, 0, 0)


@pytest.mark.parametrize("options", [{"y": 11.7}, {"y": -11.7}, {"size": Vector3D(4, 2, 5.5)}])
def test_a_gantry_stops_what_hits_a_post_or_is_too_tall(build, options):
    world = build.world()
    car, gantry = build.spawn(world, speed=10, **options), build.spawn(world, x=10, model=GANTRY)
    assert gap_ahead(car, gantry) == pytest.approx(9.75 - car.bounding_box.extent.x)
    assert distance_between(gantry, car) == pytest.approx(gap_ahead(car, gantry))
    assert gantry.id in touched(build, world, 2)
    assert car.get_location().x < 10 == gantry.get_location().x


def test_a_struck_sign_is_thrown_and_comes_to_rest(build):
    world = build.world()
    car = build.spawn(world, speed=10)
    sign = build.spawn(world, x=10, model="static.prop.warningconstruction")
    assert touched(build, world, 1) == {car.id, sign.id}
    assert car.get_velocity().x > 9
    car.destroy()
    build.run(world, 10)
    assert sign.get_velocity().length() == 0
    assert sign.get_location().x > 12
