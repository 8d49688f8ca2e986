"""What is recorded of a run."""

import math
from dataclasses import fields

import numpy as np
import pytest
from matplotlib.path import Path

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import Outline, Playback, RecordedTick, Recording
from carla_aeb_braking.evaluation.report.ground import ground_near
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.messages.lockstep import Command, Controls
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.scenario.config import load_scene
from carla_sensor_sim.scenario.episode import Episode
from carla_sensor_sim.scenario.scene import Scene, SceneActor
from carla_sensor_sim.scenario.stage import Stage, map_for
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.traffic.settings import TrafficSettings


def moment(tick, state="cruise", **changes):
    ego = Outline("ego", "vehicle", tick * 0.5, 0.0, 0.0, 4.0, 2.0)
    return RecordedTick(tick / 20, ego, [], 10.0, state, **changes)


def test_the_outlines_give_the_true_gap_of_their_own_tick(played, decoded, summed):
    rows, text = played("braking_lead", 60)
    data = decoded(text)
    ego, (lead,) = data["ego"], data["others"]
    between = np.subtract(summed(lead["x"], 100), summed(ego["x"], 100))
    gaps = between - (lead["length"][0] + ego["length"][0]) / 200
    # The ego closes by up to 0.4 m a tick.
    assert gaps == pytest.approx([row.truth.gap_m for row in rows], abs=0.025)
    assert summed(data["time"], 1000) == pytest.approx([row.truth.time_s for row in rows])
    assert summed(data["speed"], 1000) == pytest.approx([row.truth.speed_mps for row in rows], abs=0.001)


def test_a_person_from_the_right_starts_at_smaller_y_and_faces_up(crash, decoded):
    data = decoded(crash[1])
    (person,) = data["others"]
    assert (person["name"], person["kind"], person["yaw"][0]) == ("pedestrian", "person", 900)
    first_step_m = 5 / 3.6 * 0.05
    assert (person["y"][0] - data["ego"]["y"][0]) / 100 == pytest.approx(-4 + first_step_m, abs=0.01)
    assert data["contact_with"][-1] == [len(crash[0]) - 1, "pedestrian"]
    assert data["measured_gap_m"][0] is None  # A clear road is no measurement.


def test_a_clear_road_is_no_measurement_whatever_gap_stands_for_it(decoded):
    stage = Stage(Scene(duration_s=0.2, scenery=False), load_map("straight"))
    playback = Playback(stage, clear_gap_m=60)
    for row in play(stage, AebParameters(valid_max=60), HysteresisPolicy):
        assert row.command.status.gap_m == 60
        playback.add(row)
    assert decoded(playback.encoded())["measured_gap_m"] == [None] * 4


def test_a_run_gives_the_same_few_bytes_every_time(played, crash):
    assert played("crossing_pedestrian", 50)[1] == crash[1]
    assert len(crash[1]) < 5000


def test_it_may_be_made_after_the_first_tick_and_outlives_an_actor(decoded, summed):
    scene = load_scene("braking_lead")
    stage = Stage(scene, map_for(scene))
    episode = Episode(stage)
    playback, start = Playback(stage), stage.ego.get_location().x
    row = episode.answer(Command(1, 1, Controls()))
    stage.actors["lead"].destroy()
    playback.add(row)
    assert summed(decoded(playback.encoded())["ego"]["x"], 100) == [round(start, 2)]


def test_of_the_traffic_only_the_nearest_are_kept_and_a_hidden_actor_is_not(decoded):
    actors = (SceneActor("far", gap_m=100), SceneActor("hidden", gap_m=20))
    scene = Scene(map="town", scenery=False, actors=actors, traffic=TrafficSettings(vehicles=20, walkers=400))
    stage = Stage(scene, rig="none")
    playback = Playback(stage, hidden=["hidden"])
    playback.add(Episode(stage).answer(Command(1, 1, Controls())))
    far, *traffic = decoded(playback.encoded())["others"]
    here = stage.ego.get_location()
    nearest = sorted(
        stage.entities.traffic.actors.items(), key=lambda named: named[1].get_location().distance_2d(here)
    )
    assert (far["name"], far["kind"]) == ("far", "vehicle")
    assert {track["name"] for track in traffic} == {name for name, _ in nearest[:24]}
    assert {track["kind"] for track in traffic} <= {"vehicle in traffic", "person in traffic"}


def test_a_row_with_measurements_equals_the_plain_row_that_the_nodes_give(crash):
    first, second = crash[0][:2]
    plain = TraceRow(**{each.name: getattr(first, each.name) for each in fields(TraceRow)})
    assert second.measurements and plain == first and first == plain and second != plain


def test_a_run_with_no_tick_can_be_encoded(decoded):
    scene = load_scene("default")
    assert decoded(Playback(Stage(scene, map_for(scene))).encoded())["time"] == []


def test_a_long_drive_is_thinned_but_a_brief_braking_and_its_lead_up_stay_whole():
    recording = Recording()
    for tick in range(40_000):
        recording.add(moment(tick, "braking" if 20_001 <= tick < 20_008 else "cruise"))
    ticks = [round(kept.time_s * 20) for kept in recording.moments()]
    assert len(ticks) < 1400 and max(np.diff(ticks)) <= 64
    assert {0, *range(19_941, 20_009), 39_999} <= set(ticks)


def test_a_state_that_never_settles_cannot_make_it_grow():
    recording = Recording()
    for tick in range(10_000):
        recording.add(moment(tick, ("cruise", "warning")[tick % 2]))
    assert len(recording.moments()) <= 3 * 1200 + 61


def test_a_value_that_is_no_number_is_a_hole_in_its_curve(decoded):
    recording = Recording()
    for tick, gap in enumerate([5.0, math.nan, math.inf, None, np.float32(4.0)]):
        recording.add(moment(tick, measured_gap_m=gap))
    assert decoded(recording.encoded())["measured_gap_m"] == [500, None, None, None, -100]


@pytest.mark.parametrize("name", ["straight", "bends", "town"])
def test_the_ground_has_every_lane_near_a_place_and_nothing_far_from_it(name):
    road_map = load_map(name)
    centres = np.array([tuple(w.transform.location)[:2] for w in road_map.generate_waypoints(7.3) if w.s > 0])
    centres *= (1, -1)
    place = centres[len(centres) // 3]
    shapes = list(ground_near(road_map, [place]))
    near = centres[np.linalg.norm(centres - place, axis=1) < 60]
    roads = [Path(shape.points).contains_points(near) for shape in shapes if shape.kind == "road"]
    assert len(near) > 10 and np.any(roads, axis=0).all()
    assert max(np.linalg.norm(shape.points - place, axis=1).max() for shape in shapes) < 220
    assert {"solid", "broken"} & {shape.kind for shape in shapes}


def test_guard_rails_are_drawn():
    road_map = load_map("bends")
    places = [(w.transform.location.x, -w.transform.location.y) for w in road_map.generate_waypoints(50)]
    assert "barrier" in {shape.kind for shape in ground_near(road_map, places)}
