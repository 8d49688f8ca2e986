"""Triggers between two actors, and arriving together with the ego."""

import math

import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.policies import BRAKING, AebParameters, Decision
from carla_aeb_braking.policies.never_brakes import NeverBrakes
from carla_sensor_sim import InputError, Stage, load_scene

PAIR = """
duration_s: 12
ego: {at: {road: 1, lane: -1, s_m: 100}, speed_kph: 36, driver: true}
end_when: [%s]
actors:
  - {name: car, at: {road: 1, lane: -2, s_m: 20}, speed_kph: 72, size: {length_m: 4, width_m: 2, height_m: 2}}
  - {name: van, at: {road: 1, lane: -3, s_m: 75}, speed_kph: 36, size: {length_m: 6, width_m: 2, height_m: 2}}
"""
CROSSING = """
duration_s: 14
ego: {at: {road: 1, lane: -2, s_m: 150}, speed_kph: %(kph)s, driver: true}
actors:
  - name: walker
    blueprint: walker.pedestrian.0001
    size: {length_m: 0.5, width_m: 0.5, height_m: 1.8}
    ahead_m: %(ahead)s
    right_m: 6
    heading_deg: %(heading)s
    events: [{arrive_with_ego: {speed_kph: 5.4, steady_m: 4, right_m: %(right)s}}]
"""
WALKING = {"kph": 36, "ahead": 70, "heading": -90, "right": 0}


@pytest.fixture
def stage_of(tmp_path):
    def build(text):
        (tmp_path / "mine.yaml").write_text("format: 1\nscenery: false\n" + text)
        return Stage(load_scene(tmp_path / "mine.yaml"), rig="none")

    return build


def ending(stage):
    while not (truth := stage.step().truth).ending:
        pass
    return truth


def actor(stage, name):
    return stage.entities.context.entities[name].actor


@pytest.mark.parametrize(
    ("trigger", "seconds"),
    [
        # The car's front is 50 m behind the van and gains 10 m/s. Their sides are 1.5 m apart.
        ("between: [car, van], gap_below_m: 20", (50 - math.sqrt(20**2 - 1.5**2)) / 10),
        ("between: [car, van], ttc_below_s: 2.02", 2.98),
        ("between: [car, van], passed_m: 5.2", 6.52),
        ("between: [van, car], ttc_below_s: 2", 12),
        ("between: [van, car], ego_no_faster: true, time_s: 1", 1),
        ("between: [car, van], ego_no_faster: true", 12),
        ("between: [car, ego], ttc_below_s: 2", (80 - 2 - 2.4) / 10 - 2),
    ],
)
def test_a_trigger_between_two_fires_in_the_tick_of_closed_form(stage_of, trigger, seconds):
    assert ending(stage_of(PAIR % f"{{{trigger}}}")).time_s == pytest.approx(seconds + 0.025, abs=0.03)


@pytest.mark.parametrize(
    "change", [{}, {"kph": 60, "ahead": 120}, {"right": -0.6}, {"heading": -60}, {"kph": -10, "ahead": -25}]
)
def test_a_walker_meets_the_bumper_where_and_how_the_scene_says(stage_of, change):
    values = WALKING | change
    stage = stage_of(CROSSING % values)
    assert (ending(stage).contact_with, stage.entities.context.warnings) == ("walker", {})
    walker = actor(stage, "walker")
    met = actor(stage, "ego").get_transform().inverse_transform(walker.get_location())
    assert met.y == pytest.approx(values["right"], abs=0.15)
    assert walker.get_velocity().length() == pytest.approx(1.5, abs=0.01)


def test_a_car_that_follows_its_lane_meets_the_ego_in_a_junction(stage_of):
    stage = stage_of("""
map: town
ego: {at: {road: 3, lane: -1, s_m: 110}, speed_kph: 40, driver: true}
actors:
  - {name: car, at: {road: 8, lane: -1, s_m: 70}, speed_kph: 20, events: [{arrive_with_ego: {speed_kph: 30}}]}
""")
    assert ending(stage).contact_with == "car"
    met = actor(stage, "ego").get_transform().inverse_transform(actor(stage, "car").get_location())
    assert met.y == pytest.approx(0, abs=0.6)


def test_braking_does_not_make_the_walker_wait(stage_of):
    class Brakes(NeverBrakes):
        def decide(self, situation):
            return Decision(BRAKING, brake=0.5)

    def way_of(policy):
        stage = stage_of(CROSSING % WALKING)
        return [actor(stage, "walker").get_location().y for _ in play(stage, AebParameters(), policy)]

    unbraked = way_of(NeverBrakes)
    assert way_of(Brakes)[: len(unbraked) - 1] == pytest.approx(unbraked[:-1], abs=0.1)


def test_an_actor_that_cannot_be_there_in_time_is_warned_of(stage_of):
    (warning,) = stage_of(CROSSING % (WALKING | {"ahead": 15})).step().truth.warnings
    assert "arrive_with_ego: cannot be met from 0 s on: its entity arrives too late" in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIR % "{between: [car], gap_below_m: 1}", "between: must be two different names"),
        (PAIR % "{between: [car, car], gap_below_m: 1}", "between: must be two different names"),
        (PAIR % "{between: [car, vn], gap_below_m: 1}", "no actor 'vn'; did you mean 'van'?"),
        (PAIR % "{between: [car, van], time_s: 1}", "between: needs a condition on the two"),
        (PAIR % "{between: [car, van], actor: car, passed_m: 1}", "between: cannot go with 'actor'"),
        (
            CROSSING % (WALKING | {"heading": 90}),
            "arrive_with_ego: the actor's path does not cross the ego's",
        ),
        (CROSSING % (WALKING | {"right": 6}), "arrive_with_ego: the actor is in the ego's path already"),
        ("ego: {events: [{arrive_with_ego: {speed_kph: 5}}]}", "'arrive_with_ego' is for an actor"),
    ],
)
def test_a_mistake_is_refused_by_place_and_cause(stage_of, text, message):
    with pytest.raises(InputError, match=r"mine\.yaml:\d+") as refusal:
        stage_of(text)
    assert message in str(refusal.value)
