"""Where a misreading would turn a verdict. The values are the standard's, closed form or esmini's."""

import math
import random

import pytest
from pytest import approx

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.suites import load_suite
from carla_sensor_sim import VehicleControl
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.scenario.openscenario.variations import one_variant


@pytest.fixture
def warnings_of(write):
    return lambda text: list(one_variant(write(text), None).scene().warnings().values())


def faces(seen, heading):
    return math.remainder(seen.heading - heading, math.tau) == approx(0, abs=0.01)


def on_route(x, inside, orientation=""):
    """The route runs down lane 1, against s."""
    stops = "".join(x.tag("Waypoint/Position", x.lane(1, s)) for s in (300, 100))
    return x.tag("RoutePosition", x.tag("RouteRef/Route", stops) + orientation + inside)


def test_a_relative_heading_counts_from_a_lanes_traffic_and_from_a_roads_s(x, play):
    turned = x.tag("Orientation", h=0.5, type="relative")
    near = {"entityRef": "Ego", "dLane": 3}
    for position, zero in (
        (x.lane(2, 200, turned), math.pi),
        (x.lane(1, 200, turned, offset=-3), math.pi),
        (x.lane(-1, 200, turned, offset=3), 0),
        (x.tag("RelativeLanePosition", turned, dsLane=50, **near), math.pi),
        (x.tag("RelativeLanePosition", turned, ds=50, **near), 0),
        (x.tag("RoadPosition", turned, roadId=1, s=200, t=5), 0),
        (on_route(x, x.tag("InRoutePosition/FromLaneCoordinates", pathS=9, laneId=1), turned), math.pi),
        (on_route(x, x.tag("InRoutePosition/FromLaneCoordinates", pathS=9, laneId=-1), turned), 0),
        (on_route(x, x.tag("InRoutePosition/FromRoadCoordinates", pathS=9, t=2), turned), 0),
    ):
        run = play(x.scenario(init=x.ego() + x.start("Other", position), stop=x.after(0.05)))
        assert faces(run.at(0), zero + 0.5), position


@pytest.mark.parametrize(("minor", "heading"), [(0, 0.5), (2, 0.5), (3, 0.5 + math.pi)])
def test_an_orientation_with_no_type_is_relative_from_version_1_3_on(x, play, minor, heading):
    init = x.ego() + x.start("Other", x.lane(2, 200, x.tag("Orientation", h=0.5)))
    assert faces(play(x.scenario(init=init, stop=x.after(0.05), minor=minor)).at(0), heading)


@pytest.mark.parametrize(("tool", "side"), [("Any.Version", 1), ("DYNA4.Version", -1)])
def test_a_lane_in_a_route_is_the_roads_own_unless_dyna4_wrote_the_file(x, play, lane_y, tool, side):
    marked = x.tag("Properties/Property", name=tool, value=10) + "</FileHeader>"
    for inside, y in (
        (x.tag("InRoutePosition/FromLaneCoordinates", pathS=40, laneId=1, laneOffset=0.5), lane_y(1) + 0.5),
        (x.tag("InRoutePosition/FromRoadCoordinates", pathS=40, t=2), 2),
    ):
        text = x.scenario(init=x.ego() + x.start("Other", on_route(x, inside)), stop=x.after(0.05))
        seen = play(text.replace("</FileHeader>", marked)).at(0)
        assert (seen.x, seen.y) == approx((260, side * y))


@pytest.mark.parametrize(("ego_lane", "lane", "left"), [(-3, -1, 1), (2, -1, -1), (2, 3, -1), (-3, 2, 1)])
def test_a_relative_lane_offset_is_from_the_named_entity_to_its_left(x, play, lane_y, ego_lane, lane, left):
    inside = x.tag("LaneOffsetActionDynamics", maxLateralAcc=8, dynamicsShape="sinusoidal")
    inside += x.tag("LaneOffsetTarget/RelativeTargetLaneOffset", entityRef="Ego", value=1.2)
    action = x.tag("PrivateAction/LateralAction/LaneOffsetAction", inside, continuous="false")
    init = x.start("Ego", x.lane(ego_lane, 20, offset=0.3)) + x.start("Other", x.lane(lane, 200), 15)
    run = play(x.scenario(x.act(x.event(action)), init))
    assert run.at(4).y == approx(lane_y(ego_lane) + 0.3 + left * 1.2, abs=0.01)


def follow(x, points, mode="position", is_timed=True, **heading):
    vertices = "".join(
        x.tag("Vertex", x.tag("Position/WorldPosition", x=a, y=b, **heading), time=t) for t, a, b in points
    )
    timing = x.tag("Timing", domainAbsoluteRelative="absolute", scale=1, offset=0)
    inside = x.tag("TrajectoryRef/Trajectory/Shape/Polyline", vertices)
    inside += x.tag("TimeReference", timing if is_timed else x.tag("None"))
    inside += x.tag("TrajectoryFollowingMode", followingMode=mode)
    return x.tag("PrivateAction/RoutingAction/FollowTrajectoryAction", inside)


@pytest.mark.parametrize(
    ("place", "speed", "is_timed"),
    [((300, 8, 1), 0, True), ((100, -1.75, 0), 0, True), ((20, -1.75, 0), 10, True), ((30, 8, 0), 10, False)],
)
def test_the_ego_starts_a_later_trajectory_on_it_as_any_entity_does(x, play, place, speed, is_timed):
    action = follow(x, [(0.5, 100, -1.75), (5.5, 150, -1.75)], is_timed=is_timed)
    init = x.start("Ego", x.tag("WorldPosition", **dict(zip("xyh", place, strict=True))), speed)
    init += x.start("Other", x.lane(-1, 140))
    run = play(x.scenario(x.act(x.event(action, x.after(0.5)), "Ego"), init, x.after(6)))
    assert (run.truth.contact_with, run.truth.time_s) == ("Other", approx(4.1, abs=0.051))
    assert "put on its trajectory" in run.warnings[0]


def test_a_trajectory_does_not_undo_the_braking_of_the_driving_function(x, play, lane_y):
    action = follow(x, [(2, 40, lane_y(-3)), (6, 80, lane_y(-3))])
    text = x.scenario(x.act(x.event(action, x.after(2)), "Ego"), x.ego(10), names=["Ego"])
    assert not play(text).warnings
    run = play(text, lambda step: VehicleControl(brake=1.0))
    assert run.at(4, "Ego").x < 30


def test_the_driver_makes_up_the_time_that_a_sudden_start_costs(x, play, lane_y):
    action = follow(x, [(t, at, lane_y(-3)) for t, at in ((0, 20), (1, 20), (11, 80))])
    run = play(x.scenario(x.act(x.event(action), "Ego"), x.ego(), x.after(10), names=["Ego"]))
    assert run.at(10, "Ego").x == approx(74, abs=0.5)
    assert "cannot keep these times" in run.warnings[0]


@pytest.mark.parametrize("heading", [{}, {"h": 0}])
@pytest.mark.parametrize("mode", ["position", "follow"])
def test_a_car_whose_recorded_position_wanders_stands_and_keeps_its_heading(x, play, mode, heading):
    noise = random.Random(1)
    way = [(step / 10, 105 + min(max(step - 10, 0), 10) / 2) for step in range(35)]
    points = [(t, at + noise.uniform(-0.02, 0.02), -5 + noise.uniform(-0.02, 0.02)) for t, at in way]
    run = play(x.scenario(x.act(x.event(follow(x, points, mode, **heading)))))
    assert max(abs(seen.heading) for seen in run.track()) < (0.001 if heading else 0.1)
    assert (run.at(4).x, run.at(4).y) == approx((110, -5), abs=0.06)


def test_a_slow_walk_in_tiny_steps_is_not_taken_for_jitter(x, play):
    points = [(step / 25, 100, -5 + step / 25) for step in range(101)]
    seen = play(x.scenario(x.act(x.event(follow(x, points))))).at(2.5)
    assert (seen.y, seen.heading, seen.speed) == approx((-2.5, math.pi / 2, 1))


def test_one_that_backs_along_a_trajectory_does_not_turn_round_at_its_end(x, play):
    run = play(x.scenario(x.act(x.event(follow(x, [(0, 100, -5), (2, 96, -5)], "follow", h=0)))))
    assert (run.at(3).x, run.at(3).heading) == approx((94, 0))


@pytest.mark.parametrize("rule", ["greaterThan", "greaterOrEqual", "notEqualTo", "lessThan"])
def test_an_undefined_headway_or_time_to_collision_makes_every_rule_false(x, play, rule):
    limit = {"value": 5, "rule": rule, "freespace": "true", "relativeDistanceType": "longitudinal"}
    headway = x.tag("TimeHeadwayCondition", entityRef="Other", **limit)
    ttc = x.tag(
        "TimeToCollisionCondition",
        x.tag("TimeToCollisionConditionTarget/EntityRef", entityRef="Other"),
        **limit,
    )
    for test, ego_speed, s, speed in (
        *((headway, 10, 5, 10), (headway, 0, 60, 10)),
        *((ttc, 14, 60, 20), (ttc, 14, 60, 14), (ttc, 0, 60, 0), (ttc, 11, 21, 10)),
    ):
        stop = f"{x.by_entity(test)}</ConditionGroup><ConditionGroup>{x.after(1)}"
        run = play(x.scenario(init=x.ego(ego_speed) + x.start("Other", x.lane(-2, s), speed), stop=stop))
        assert run.truth.time_s == approx(1), (test, ego_speed, s, speed)


def test_the_whole_acceleration_includes_that_of_a_swerve(x, play):
    dynamics = x.dynamics("LaneChangeActionDynamics", "sinusoidal", "time", 2)
    target = x.tag("LaneChangeTarget/AbsoluteTargetLane", value=-1)
    swerve = x.event(x.tag("PrivateAction/LateralAction/LaneChangeAction", dynamics + target), x.after(1))
    stop = x.by_entity(x.tag("AccelerationCondition", value=3, rule="greaterThan"), ["Other"])
    assert play(x.scenario(x.act(swerve), stop=stop)).truth.time_s == approx(1.05)


def gap_behind_ego(x, heading, axes):
    action = x.tag(
        "PrivateAction/LongitudinalAction/LongitudinalDistanceAction",
        entityRef="Ego",
        distance=10,
        freespace="false",
        continuous="true",
        coordinateSystem=axes,
    )
    position = x.lane(-2, 70, x.tag("Orientation", h=heading, type="relative"))
    return x.scenario(init=x.start("Ego", x.lane(-3, 100), 10) + x.start("Other", position, 0, action))


@pytest.mark.parametrize("axes", ["road", "lane"])
@pytest.mark.parametrize("heading", [0.5, 1.57, -1.58, 2.5])
def test_a_gap_along_the_road_is_kept_along_it_whichever_way_the_entity_faces(x, play, lane_y, axes, heading):
    seen = play(gap_behind_ego(x, heading, axes)).at(3)
    assert (seen.x, seen.y, seen.heading, seen.speed) == approx((120, lane_y(-2), heading, 10), abs=0.02)


def test_a_gap_that_no_move_can_reach_is_given_up_with_a_warning(x, play, lane_y):
    run = play(gap_behind_ego(x, 1.57, "world"))
    assert (run.at(3).x, run.at(3).y) == approx((70, lane_y(-2)))
    assert "<LongitudinalDistanceAction>: given up" in run.warnings[0]


def synchronized(x, steady_s, goal=200):
    """At 2 s the other is at s = 70 with 20 m/s, and the ego is 13 s from its own goal."""
    inside = x.tag("TargetPositionMaster", x.lane(-1, 200)) + x.tag("TargetPosition", x.lane(-2, goal))
    inside += x.tag("FinalSpeed/AbsoluteSpeed", x.tag("TargetTimeSteadyState", time=steady_s), value=18)
    action = x.tag("PrivateAction/SynchronizeAction", inside, masterEntityRef="Ego")
    init = x.start("Ego", x.lane(-1, 50), 10) + x.start("Other", x.lane(-2, 30), 20)
    return x.scenario(x.act(x.event(action, x.after(2))), init)


def test_one_that_is_already_in_its_steady_state_takes_its_final_speed(x, play):
    run = play(synchronized(x, 9))
    assert (run.at(4).x, run.at(4).speed) == approx((106, 18), abs=0.01)
    assert "too early" in run.warnings[0]


@pytest.mark.parametrize(("steady_s", "goal", "cause"), [(7, 200, "too early"), (1, 50, "already past")])
def test_a_meeting_that_cannot_be_kept_stops_nobody_dead_and_is_warned_of(x, play, steady_s, goal, cause):
    run = play(synchronized(x, steady_s, goal))
    assert min(seen.speed for seen in run.track()) > 17
    assert cause in run.warnings[0]


def test_a_meeting_that_can_be_kept_has_no_warning(x, play):
    assert not play(synchronized(x, 1)).warnings


@pytest.mark.parametrize("command", ["run", "campaign"])
@pytest.mark.usefixtures("played_here")
def test_the_commands_print_warnings_from_reading_and_from_playing(x, write, tmp_path, capsys, command):
    text = synchronized(x, 9).replace(
        "</StopTrigger>", x.tag("ConditionGroup", x.after(0.12, "equalTo")) + "</StopTrigger>"
    )
    main([command, str(write(text)), "--policy", "none", "--out", str(tmp_path / "out")])
    printed = "".join(capsys.readouterr())
    assert "never holds, since 0.12 s is no multiple of the step of 0.05 s" in printed
    assert "<SynchronizeAction>: cannot be met" in printed


def test_an_equality_that_the_steps_can_miss_is_warned_of(x, warnings_of):
    def of_ego(tag, value, **more):
        return x.by_entity(x.tag(tag, value=value, rule="equalTo", **more))

    for condition, count in (
        (x.after(0.15, "equalTo") + x.after(0, "equalTo") + x.after(0.12) + of_ego("SpeedCondition", 0), 0),
        (x.after(0.12, "equalTo") + x.after(0.13, "notEqualTo") + x.after(-1, "equalTo"), 3),
        (of_ego("SpeedCondition", 7) + of_ego("AccelerationCondition", 1), 2),
        (of_ego("RelativeDistanceCondition", 30, entityRef="Other", freespace="true"), 1),
    ):
        assert len(warnings_of(x.scenario(stop=condition))) == count, condition


def test_an_empty_start_trigger_starts_with_a_warning_and_an_empty_stop_trigger_never_stops(
    x, play, warnings_of
):
    text = x.scenario(x.act(x.event(x.speed(5), x.after(1)), more="<StartTrigger/><StopTrigger/>"))
    assert play(text).at(2).speed == approx(5)
    (warning,) = warnings_of(text)
    assert "<StartTrigger>: has no condition" in warning


@pytest.mark.parametrize("trigger", ["StartTrigger", "StopTrigger"])
@pytest.mark.parametrize(
    ("group", "cause"),
    [
        (" ", "<ConditionGroup>: has no <Condition>"),
        ("<Condition/>", "<Condition>: has no <ByValueCondition>"),
        ("<Condition><ByValueCondition/></Condition>", "<ByValueCondition>: has no"),
        ("<Condition><ByEntityCondition/></Condition>", "<ByEntityCondition>: has no"),
    ],
)
def test_an_empty_group_or_condition_is_refused_with_its_line(x, warnings_of, trigger, group, cause):
    blank = f"<ConditionGroup>{group}</ConditionGroup>"
    text = x.scenario(x.act("", more=x.tag(trigger, x.tag("ConditionGroup", x.after(1)) + blank)))
    line = text[: text.index(blank)].count("\n") + 1
    with pytest.raises(InputError, match=f"mine.xosc:{line}: {cause}"):
        warnings_of(text)


def test_files_named_xml_in_shift_jis_are_a_campaign_among_other_xml_files(x, write, tmp_path):
    def save(text, name):
        write("", name).write_bytes(f'<?xml version="1.0" encoding="Shift_JIS"?>{text}'.encode("shift_jis"))

    inline = x.car("Other")
    vehicle = inline[inline.index("<Vehicle") : inline.index("</ScenarioObject>")].replace('"car"', '"車"', 1)
    reference = x.tag("CatalogReference", catalogName="cars", entryName="車")
    locations = x.tag("CatalogLocations/VehicleCatalog/Directory", path=".\\cars")
    text = x.scenario(head=x.parameters(Gap=1) + locations)
    save(text.replace(inline, x.tag("ScenarioObject", reference, name="Other")), "mine.xml")
    save(x.document(x.tag("Catalog", vehicle, name="cars")), "cars/cars.XML")
    save(x.variation(x.sweep("Gap", 1, 2, 1), "mine.xml"), "sweep.xml")
    write("<package/>", "cars/package.xml")
    write("", "notes.xml")
    assert [case.name for case in load_suite(tmp_path).cases] == ["mine", "sweep-Gap_1", "sweep-Gap_2"]
    assert len(load_suite(tmp_path / "sweep.xml").cases) == 2
    write(f'\n<?xml version="1.0"?>{text}', "broken.xml")
    with pytest.raises(InputError, match=r"broken.xml:2: not well-formed"):
        load_suite(tmp_path)
