"""Speed profiles, lateral distances, NURBS, loops and routes. Expected values are closed forms."""

import itertools
import math

import pytest
from pytest import approx

from carla_sensor_sim import Stage, load_scene
from carla_sensor_sim.inputs.errors import InputError


def profile(x, entries, mode="position", limits="", **more):
    inside = "".join(
        x.tag("SpeedProfileEntry", speed=speed, **({} if time is None else {"time": time}))
        for time, speed in entries
    )
    inside = x.tag("SpeedProfileAction", limits + inside, followingMode=mode, **more)
    return x.tag("PrivateAction/LongitudinalAction", inside)


def rates(values, step=0.05):
    return [(later - earlier) / step for earlier, later in itertools.pairwise(values)]


def test_a_speed_profile_is_linear_between_its_entries_and_ends_with_the_last(x, play):
    action = profile(x, [(1, 20), (1, 20), (0.5, 4)])
    run = play(x.scenario(x.act(x.event(action)), stop=x.state("event", "event", "endTransition")))
    assert [run.at(time).speed for time in (0.5, 1.5, 2.25, 2.5)] == approx([15, 20, 12, 4])
    assert (run.truth.time_s, run.at(2.5).x) == approx((2.5, 100 + 15 + 20 + 6))


def test_an_entry_with_no_time_takes_the_vehicles_limits_and_speeds_may_be_relative(x, play):
    init = x.ego(3) + x.start("Other", x.lane(-2, 100), 10)
    run = play(x.scenario(x.act(x.event(profile(x, [(None, 9), (None, 4)], entityRef="Ego"))), init))
    assert [run.at(time).speed for time in (0.5, 1, 1.5, 3)] == approx([11, 12, 9.5, 7], abs=0.02)


@pytest.mark.parametrize(("seconds", "end"), [(3, 3), (1, 4 / 3 + 1), (0, 4 / 3 + 1)])
def test_a_followed_profile_keeps_its_limits_and_its_time_if_it_can(x, play, seconds, end):
    limits = x.tag("DynamicConstraints", maxAcceleration=3, maxAccelerationRate=3, maxDecelerationRate=3)
    action = profile(x, [(seconds, 14)], "follow", limits)
    run = play(x.scenario(x.act(x.event(action)), stop=x.state("event", "event", "endTransition")))
    speeds = [seen.speed for seen in run.track()]
    assert (run.truth.time_s, speeds[-1]) == approx((end, 14), abs=0.05)
    assert max(rates(speeds)) <= 3.001
    assert max(map(abs, rates([0, *rates(speeds), 0]))) <= 3.01


def test_the_test_driver_follows_the_egos_profile(x, play):
    init = x.ego(10) + x.start("Other", x.lane(-2, 100))
    run = play(x.scenario(x.act(x.event(profile(x, [(2, 13), (2, 9)])), "Ego"), init))
    assert (run.at(2, "Ego").speed, run.at(4, "Ego").speed) == approx((13, 9), abs=0.4)


def test_a_continuous_relative_speed_follows_a_target_that_moves_meanwhile(x, play):
    target = x.tag(
        "RelativeTargetSpeed", entityRef="Third", value=0, speedTargetValueType="delta", continuous="true"
    )
    init = x.ego() + x.start("Other", x.lane(-2, 100), 0, x.speed(target, "linear", "time", 2))
    init += x.start("Third", x.lane(-1, 100), 10, x.speed(20, "linear", "rate", 2))
    run = play(x.scenario(init=init, names=("Ego", "Other", "Third")))
    assert (run.at(1).speed, run.at(2).speed, run.at(3).speed) == approx((6, 14, 16), abs=0.11)


def test_starting_speeds_that_hang_on_each_other_may_come_in_any_order(x, play):
    def above(name):
        return x.tag(
            "RelativeTargetSpeed", entityRef=name, value=2, speedTargetValueType="delta", continuous="false"
        )

    init = x.start("Other", x.lane(-2, 100), above("Third")) + x.start("Third", x.lane(-1, 100), above("Ego"))
    run = play(x.scenario(init=init + x.ego(5), names=("Ego", "Other", "Third"), stop=x.after(0.1)))
    assert run.at(0.1).speed == approx(9)


def beside(x, limits="", entity="Ego", **more):
    attributes = {"distance": 1, "freespace": "true", "continuous": "true"} | more
    return x.tag("PrivateAction/LateralAction/LateralDistanceAction", limits, entityRef=entity, **attributes)


@pytest.mark.parametrize("axes", ["entity", "road", "lane"])
@pytest.mark.parametrize(
    ("ego_lane", "more", "left"),
    [
        (-3, {}, 3),
        (-1, {}, -3),
        (-1, {"displacement": "leftToReferencedEntity", "freespace": "false"}, 1),
        (2, {"displacement": "leftToReferencedEntity"}, -3),
    ],
)
def test_a_lateral_distance_with_no_constraints_is_there_at_once(x, play, lane_y, axes, ego_lane, more, left):
    init = x.start("Ego", x.lane(ego_lane, 20))
    init += x.start("Other", x.lane(-2, 100), 10, beside(x, coordinateSystem=axes, **more))
    run = play(x.scenario(init=init, stop=x.after(0.5)))
    assert [run.at(0).y, run.at(0.5).y, run.at(0.5).x] == approx([lane_y(ego_lane) + left] * 2 + [105])


def test_a_continuous_lateral_distance_follows_a_lane_change(x, play):
    inside = x.dynamics("LaneChangeActionDynamics", "sinusoidal", "time", 2)
    inside += x.tag("LaneChangeTarget/AbsoluteTargetLane", value=-2)
    change = x.tag("PrivateAction/LateralAction/LaneChangeAction", inside)
    init = x.ego() + x.start("Third", x.lane(-3, 100), 10, change)
    init += x.start("Other", x.lane(-2, 100), 10, beside(x, entity="Third", freespace="false", distance=3))
    run = play(x.scenario(init=init, names=("Ego", "Other", "Third")))
    assert [own.y - other.y for own, other in zip(run.track(), run.track("Third"), strict=True)] == approx(
        [3] * 81, abs=0.02
    )


def test_a_lateral_distance_is_reached_within_its_constraints(x, play, lane_y):
    limits = x.tag("DynamicConstraints", maxAcceleration=2, maxSpeed=0.8)
    event = x.event(beside(x, limits, distance=4.5, continuous="false"))
    run = play(x.scenario(x.act(event), stop=x.state("event", "event", "endTransition", delay=1)))
    speeds = rates([seen.y for seen in run.track()])
    assert (max(speeds), max(rates([0, *speeds]))) == approx((0.8, 2))
    assert (run.track()[-1].y, run.track()[-1].heading) == approx((lane_y(-3) + 6.5, 0), abs=0.1)


def test_a_gap_from_far_behind_is_closed_within_the_jerk_and_not_overshot(x, play):
    limits = x.tag("DynamicConstraints", maxAcceleration=2, maxDeceleration=2, maxAccelerationRate=1)
    action = x.tag(
        "LongitudinalDistanceAction",
        limits,
        entityRef="Ego",
        distance=10,
        freespace="false",
        continuous="true",
    )
    init = x.start("Ego", x.lane(-3, 200)) + x.start("Other", x.lane(-2, 20), 0)
    run = play(
        x.scenario(x.act(x.event(x.tag("PrivateAction/LongitudinalAction", action))), init, x.after(24))
    )
    assert run.at(1).speed == approx(0.5, abs=0.03)
    assert max(seen.x for seen in run.track()) == approx(190, abs=2)


@pytest.mark.parametrize("is_lateral", [False, True])
def test_the_test_driver_takes_the_ego_to_a_distance(x, play, lane_y, is_lateral):
    gap = x.tag(
        "LongitudinalDistanceAction", entityRef="Other", distance=20, freespace="false", continuous="true"
    )
    action = (
        beside(x, entity="Other", distance=5)
        if is_lateral
        else x.tag("PrivateAction/LongitudinalAction", gap)
    )
    init = x.start("Ego", x.lane(-2, 70), 10) + x.start("Other", x.lane(-1, 100), 10)
    run = play(x.scenario(x.act(x.event(action, x.after(0.1)), "Ego"), init, x.after(8)))
    ego, other = run.at(8, "Ego"), run.at(8)
    assert (other.x - ego.x, other.y - ego.y) == approx((30, 7) if is_lateral else (20, 3.5), abs=0.4)


def point(x, a, b):
    return x.tag("Position/WorldPosition", x=a, y=b)


def along(x, shape, is_timed=False, closed="false"):
    timing = (
        x.tag("Timing", domainAbsoluteRelative="relative", scale=1, offset=0) if is_timed else x.tag("None")
    )
    inside = x.tag("TrajectoryRef/Trajectory", x.tag("Shape", shape), name="t", closed=closed)
    inside += x.tag("TimeReference", timing) + x.tag("TrajectoryFollowingMode", followingMode="position")
    return x.tag("PrivateAction/RoutingAction/FollowTrajectoryAction", inside)


def quarter_circle(x, knots=(0, 0, 0, 1, 1, 1), order=3):
    """About (100, 20), with a radius of 20 m."""
    points = ((100, 0, 1, 0), (120, 0, math.sqrt(0.5), 1), (120, 20, 1, 2))
    inside = "".join(x.tag("ControlPoint", point(x, a, b), weight=w, time=t) for a, b, w, t in points)
    return x.tag("Nurbs", inside + "".join(x.tag("Knot", value=knot) for knot in knots), order=order)


@pytest.mark.parametrize(("is_timed", "angle"), [(False, 0.5), (True, math.pi / 4)])
def test_a_nurbs_with_weights_is_a_true_circle(x, play, is_timed, angle):
    seen = play(x.scenario(x.act(x.event(along(x, quarter_circle(x), is_timed))), stop=x.after(1))).at(1)
    expected = (100 + 20 * math.sin(angle), 20 - 20 * math.cos(angle), angle)
    assert (seen.x, seen.y, seen.heading) == approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"knots": (0, 0, 1, 1)}, "needs 6 <Knot>"),
        ({"knots": (0, 0, 2, 1, 1, 1)}, "must rise"),
        ({"order": 4}, "order"),
    ],
)
def test_a_nurbs_that_is_no_curve_is_refused(x, stage_of, more, cause):
    with pytest.raises(InputError, match=rf"mine.xosc:\d+: <Nurbs>: .*{cause}"):
        stage_of(x.scenario(x.act(x.event(along(x, quarter_circle(x, **more))))))


@pytest.mark.parametrize("is_timed", [False, True])
def test_a_closed_trajectory_goes_straight_back_and_round_again(x, play, is_timed):
    corners = ((0, 100, 0), (0.4, 104, 0), (0.7, 104, 3))
    triangle = x.tag("Polyline", "".join(x.tag("Vertex", point(x, a, b), time=t) for t, a, b in corners))
    run = play(x.scenario(x.act(x.event(along(x, triangle, is_timed, "true")))))
    for lap in range(3):
        assert (run.at(0.2 + 1.2 * lap).x, run.at(0.2 + 1.2 * lap).y) == approx((102, 0), abs=1e-4)
        assert (run.at(0.95 + 1.2 * lap).x, run.at(0.95 + 1.2 * lap).y) == approx((102, 1.5), abs=1e-4)


def test_a_timing_for_a_trajectory_with_no_times_is_warned_of(x, play):
    line = x.tag("Polyline", x.tag("Vertex", point(x, 100, 0)) + x.tag("Vertex", point(x, 200, 0)))
    run = play(x.scenario(x.act(x.event(along(x, line, is_timed=True))), stop=x.after(1)))
    assert (run.at(1).x, list(run.stage.scene.warnings())) == (approx(110), ["Timing"])


def route(x, lanes, closed="false"):
    stops = "".join(
        x.tag("Waypoint", x.tag("Position", middle_of(x, lane)), routeStrategy="shortest") for lane in lanes
    )
    return x.tag("PrivateAction/RoutingAction/AssignRouteAction/Route", stops, name="r", closed=closed)


def middle_of(x, lane):
    return x.lane(lane.id, (lane.section.start + lane.section.end) / 2, road=lane.section.road.id)


def passes(run, lane):
    """How often the other comes by the middle of a lane."""
    goal = lane.pose((lane.section.start + lane.section.end) / 2).location
    is_near = (math.hypot(seen.x - goal.x, seen.y + goal.y) < 1.6 for seen in run.track())
    return sum(near for near, _ in itertools.groupby(is_near))


def parked_ego(x):
    return x.start("Ego", x.tag("WorldPosition", x=-900, y=-900))


FORK = """<OpenDRIVE><header revMajor="1" revMinor="6"/>
<road id="1" length="300" junction="-1"><link><successor elementType="junction" elementId="9"/></link>
{start}<lane id="-1" type="driving">{width}</lane><lane id="-2" type="driving">{width}</lane>{end}
<road id="2" length="100" junction="9">
<link><predecessor elementType="road" elementId="1" contactPoint="end"/></link>
{on}<lane id="-1" type="driving"><link><predecessor id="-1"/></link>{width}</lane>{end}
<road id="3" length="100" junction="9">
<link><predecessor elementType="road" elementId="1" contactPoint="end"/></link>
{off}<lane id="-1" type="driving"><link><predecessor id="-2"/></link>{width}</lane>{end}
<junction id="9">
<connection id="0" incomingRoad="1" connectingRoad="2" contactPoint="start">
<laneLink from="-1" to="-1"/></connection>
<connection id="1" incomingRoad="1" connectingRoad="3" contactPoint="start">
<laneLink from="-2" to="-1"/></connection>
</junction></OpenDRIVE>"""


@pytest.fixture
def fork(write):
    """Two lanes of 4 m. After 300 m the right one bends away, with a radius of 100 m."""

    def plan(a, b, length, shape):
        geometry = f'<geometry s="0" x="{a}" y="{b}" hdg="0" length="{length}">{shape}</geometry>'
        centre = '<center><lane id="0" type="none"/></center>'
        return f'<planView>{geometry}</planView><lanes><laneSection s="0">{centre}<right>'

    text = FORK.format(
        start=plan(0, 0, 300, "<line/>"),
        on=plan(300, 0, 100, "<line/>"),
        off=plan(300, -4, 100, '<arc curvature="-0.01"/>'),
        width='<width sOffset="0" a="4" b="0" c="0" d="0"/>',
        end="</right></laneSection></lanes></road>",
    )
    return write(text, "fork.xodr")


@pytest.mark.parametrize("name", ["Other", "Ego"])
def test_a_route_changes_lanes_in_time_for_its_exit(x, play, fork, name):
    action = x.tag("PrivateAction/RoutingAction/AcquirePositionAction/Position", x.lane(-1, 50, road=3))
    init = x.start(name, x.lane(-1, 220), 15, action) + x.start(
        {"Ego": "Other"}.get(name, "Ego"), x.lane(-1, 5)
    )
    run = play(x.scenario(init=init, road=fork, stop=x.after(8)))
    assert (run.at(2, name).y, run.at(5.3, name).y) == approx((-2, -6), abs=0.3)
    assert math.hypot(run.at(8, name).x - 300, run.at(8, name).y + 104) == approx(98, abs=0.3)
    assert max(abs(seen.heading) for seen in run.track(name)[:100]) < 0.2


def test_a_lane_position_faces_along_a_lane_that_swings_out(x, play, fork):
    fork.write_text(fork.read_text().replace('a="4" b="0"', 'a="4" b="0.2"'))
    run = play(
        x.scenario(init=parked_ego(x) + x.start("Other", x.lane(-2, 10), 10), road=fork, stop=x.after(1))
    )
    assert (run.at(0).heading, run.at(1).heading) == approx((-math.atan(0.3),) * 2)


def test_a_route_that_the_entity_cannot_reach_is_warned_of(x, play, fork, map_named):
    roads = map_named(str(fork)).network.roads
    action = route(x, [roads[1].sections[0].lane(-2), roads[3].sections[0].lane(-1)])
    init = parked_ego(x) + x.start("Other", x.lane(-1, 5, road=2), 10, action)
    run = play(x.scenario(init=init, road=fork, stop=x.after(1)))
    assert run.at(1).x == approx(315)
    assert "no lane leads 'Other' to it" in run.warnings[0]


@pytest.fixture(scope="module")
def block(map_named):
    """The town's shortest loop of lanes."""
    lanes = [lane for lane in map_named("town").network.lanes(2) if lane.section.road.junction_id == -1]
    ways = [[lane] for lane in lanes]
    while not (loops := [way for way in ways if way[0] in way[-1].successors]):
        ways = [[*way, onward] for way in ways for onward in way[-1].successors]
    return min(loops, key=lambda way: sum(lane.length for lane in way))


def test_a_closed_route_is_driven_lap_after_lap(x, play, block):
    stops = [lane for lane in block if lane.section.road.junction_id == -1]
    init = parked_ego(x) + x.start("Other", middle_of(x, stops[0]), 50, route(x, stops, "true"))
    lap_s = sum(lane.length for lane in block) / 50
    run = play(x.scenario(init=init, road="town", stop=x.after(round(3.1 * lap_s))))
    assert [passes(run, lane) for lane in stops[1:]] == [3] * len(stops[1:])


def test_a_random_route_follows_the_seed(x, write, map_named, block):
    action = x.tag("PrivateAction/RoutingAction/RandomRouteAction")
    scene = load_scene(
        write(x.scenario(init=parked_ego(x) + x.start("Other", middle_of(x, block[0]), 50, action)))
    )

    def end(seed):
        stage = Stage(scene, map_named("town"), seed, "none")
        for _ in range(60):
            stage.step()
        return tuple(stage.actors["Other"].get_location())

    assert end(0) == end(0)
    assert len({end(seed) for seed in range(4)}) > 1


def test_the_vehicles_limits_stand_in_for_each_constraint_that_a_profile_lacks(x, play):
    entry = x.tag("DynamicConstraints", maxSpeed=30) + x.tag("SpeedProfileEntry", speed=20)
    action = x.tag("PrivateAction/LongitudinalAction/SpeedProfileAction", entry, followingMode="follow")
    assert play(x.scenario(x.act(x.event(action)))).at(2).speed == approx(10 + 2 * 2)
