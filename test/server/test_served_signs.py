"""What a vehicle's record tells agents and the Traffic Manager of speed limits and stop signs."""

import contextlib

import pytest

with contextlib.suppress(ModuleNotFoundError):
    import carla

pytestmark = pytest.mark.needs("carla")

SIGN = '<signal id="{s}" s="{s}" t="-5" type="{type}" value="{value}" unit="km/h" orientation="+"/>'
BEND = '<geometry s="200" x="200" y="0" hdg="0" length="100"><arc curvature="0.025"/></geometry></planView>'


def car_on(session, opendrive, *signs):
    signals = "".join(SIGN.format(s=s, type=type, value=value) for s, type, value in signs)
    opendrive = opendrive.replace("</lanes>", f"</lanes><signals>{signals}</signals>")
    opendrive = opendrive.replace(
        "<planView>", '<type s="0" type="town"><speed max="60" unit="km/h"/></type><planView>'
    )
    session.world = session.client.generate_opendrive_world(opendrive, reset_settings=False)
    return session.world.spawn_actor(
        session.blueprint("vehicle.audi.tt"), carla.Transform(carla.Location(10, 2))
    )


def at(session, car, x):
    car.set_location(carla.Location(x, 2))
    session.tick()
    return car


def test_the_limit_is_30_until_a_sign_is_passed_and_then_that_signs(session, road):
    car = car_on(session, road(), (50, 274, 90), (150, 274, 20))
    limits = [at(session, car, x).get_speed_limit() for x in (40, 100, 50, 10, 150, 200)]
    assert limits == [30, 30, 90, 90, 20, 20]


def test_the_limit_falls_before_a_bend_that_is_too_tight_for_it(session, road):
    opendrive = road().replace('length="300"><line/>', 'length="200"><line/>').replace("</planView>", BEND)
    car = car_on(session, opendrive, (20, 274, 90))
    # At 0.6 g a radius of 42 m allows 56.6 km/h, and 50 m of braking at 2 m/s2 makes that 76.1 km/h.
    assert [at(session, car, x).get_speed_limit() for x in (20, 150, 199)] == [90, 70, 50]


def test_a_stop_sign_shows_as_red_with_no_light_until_the_car_has_stood(session, road):
    car, states = car_on(session, road(), (50, 206, 0)), carla.TrafficLightState
    assert at(session, car, 30).get_traffic_light_state() == states.Green
    at(session, car, 46)
    session.tick(35)
    assert (car.get_traffic_light_state(), car.is_at_traffic_light()) == (states.Red, False)
    session.tick(10)
    assert car.get_traffic_light_state() == states.Green
