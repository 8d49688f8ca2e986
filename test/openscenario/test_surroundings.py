"""Signals, trailers, visibility, lamps, traffic actions and the criteria of CARLA's scenario runner."""

import copy
import math

import pytest
from pytest import approx

from carla_aeb_braking.cli import main
from carla_sensor_sim import TrafficLightState, Vector3D, VehicleControl
from carla_sensor_sim.inputs.errors import InputError

RED, YELLOW, GREEN = TrafficLightState.Red, TrafficLightState.Yellow, TrafficLightState.Green


def run(stage, seconds, control=None):
    for _ in range(round(seconds / 0.05)):
        step = stage.step(control)
        if step.ended:
            break
    return step.truth


def poses(stage):
    return dict(zip(*stage.entities.named_poses()[1:], strict=True))


def first_light(stage_of, x):
    """The id of the light at the end of the town's road 1."""
    world = stage_of(in_town(x)).world
    lane = world.get_map().get_waypoint_xodr(1, -1, 150)
    return world.get_traffic_lights_from_waypoint(lane, 30)[0].get_opendrive_id()


def in_town(x, acts="", more="", speed=0, s=150, **rest):
    init = x.start("Ego", x.lane(-1, s), speed) + x.start("Other", x.lane(1, 60)) + more
    return x.scenario(acts, init, road="town", **{"stop": x.after(60)} | rest)


def signal_action(x, tag, **attributes):
    return x.tag(f"GlobalAction/InfrastructureAction/TrafficSignalAction/{tag}", **attributes)


def test_controllers_cycle_with_their_delay_and_jump_on_an_action(x, stage_of):
    light = first_light(stage_of, x)

    def controller(name, signal, **more):
        phases = "".join(
            x.tag(
                "Phase",
                x.tag("TrafficSignalState", trafficSignalId=signal, state=state),
                name=phase,
                duration=seconds,
            )
            for phase, state, seconds in (
                ("wait", "on;off;off", 2),
                ("drive", "off;off;on", 3),
                ("clear", "yellow", 1),
            )
        )
        return x.tag("TrafficSignalController", phases, name=name, **more)

    plans = x.tag(
        "TrafficSignals", controller("a", "none") + controller("b", light, delay=1.5, reference="a")
    )
    clears = x.by_value(
        x.tag("TrafficSignalControllerCondition", trafficSignalControllerRef="a", phase="clear")
    )
    is_green = x.by_value(x.tag("TrafficSignalCondition", name=light, state="green"))
    jump = signal_action(x, "TrafficSignalControllerAction", trafficSignalControllerRef="b", phase="wait")
    events = x.event(jump, clears) + x.event(x.speed(3), is_green, "go")
    stage = stage_of(in_town(x, x.act(events)).replace("</RoadNetwork>", plans + "</RoadNetwork>"))
    seen = []
    for _ in range(240):
        stage.step()
        state = stage.world.get_traffic_light_from_opendrive_id(light).state
        if not seen or state != seen[-1][1]:
            seen.append((round(stage.world.elapsed_seconds, 2), state))
    # Controller b begins 1.5 s before the end of its cycle, and a's last phase starts it again at 5 s.
    assert seen == [
        (0.05, GREEN),
        (0.5, YELLOW),
        (1.5, RED),
        (3.5, GREEN),
        (5, RED),
        (7, GREEN),
        (10, YELLOW),
        (11, RED),
    ]
    assert poses(stage)["Other"][3] == approx(3)


def criteria(x, **values):
    tests = (
        x.tag(
            "ByValueCondition/ParameterCondition",
            parameterRef="p" * bool(value),
            value=value,
            rule="lessThan",
        )
        for value in values.values()
    )
    return "".join(
        x.tag("Condition", test, name=f"criteria_{name}", delay=0, conditionEdge="rising")
        for name, test in zip(values, tests, strict=True)
    )


@pytest.mark.parametrize("state", ["red", "green"])
def test_a_held_light_is_judged(x, stage_of, state):
    hold = signal_action(x, "TrafficSignalStateAction", name=first_light(stage_of, x), state=state)
    every = dict.fromkeys(
        ("RunningRedLightTest", "KeepLaneTest", "WrongLaneTest", "OnSidewalkTest", "OffRoadTest"), ""
    )
    truth = run(stage_of(in_town(x, more=hold, speed=10, s=30, stop=criteria(x, **every) + x.after(18))), 20)
    assert [each.partition(":")[0] for each in truth.failed_criteria] == ["failed RunningRedLightTest"] * (
        state == "red"
    )


def test_the_other_criteria_fail_for_their_own_causes(x, stage_of):
    def failed(steer=0.0, **values):
        stage = stage_of(in_town(x, speed=5, s=100, stop=criteria(x, **values) + x.after(3)))
        truth = run(stage, 4, VehicleControl(steer=steer, throttle=0.3) if steer else None)
        return {each.split()[1].rstrip(":") for each in truth.failed_criteria}

    assert not failed(DrivenDistanceTest=14, AverageVelocityTest=4.8, MaxVelocityTest=5.2, CollisionTest="")
    strict = {"DrivenDistanceTest": 16, "AverageVelocityTest": 5.2, "MaxVelocityTest": 4.8}
    assert failed(**strict) == set(strict)
    lateral = dict.fromkeys(("KeepLaneTest", "WrongLaneTest", "OnSidewalkTest"), "")
    assert failed(-0.04, **lateral) == {"KeepLaneTest", "WrongLaneTest"}
    assert "OnSidewalkTest" in failed(0.1, **lateral)
    backwards = x.start("Ego", x.lane(-1, 100, x.tag("Orientation", type="relative", h=3.14)), 5)
    text = x.scenario(init=backwards, names=("Ego",), road="town", stop=criteria(x, **lateral) + x.after(1))
    assert "wrong way in lane -1 of road 1" in run(stage_of(text), 2).failed_criteria[0]
    with pytest.raises(InputError, match="criterion 'InRouteTest' is not supported"):
        failed(InRouteTest="")


@pytest.mark.parametrize("stops", [True, False])
def test_a_stop_sign_is_judged(x, stage_of, map_named, stops):
    sign = next(each for each in map_named("roundabout").get_all_landmarks() if each.type == "206")
    lane, s = (-1, sign.s - 7) if sign.t < 0 else (1, sign.s + 7)
    init = x.start("Ego", x.lane(lane, s, road=sign.road_id), 0 if stops else 4)
    acts, stop = x.act(x.event(x.speed(4), x.after(0.5)), "Ego"), criteria(x, RunningStopTest="") + x.after(5)
    truth = run(stage_of(x.scenario(acts, init, stop, names=("Ego",), road="roundabout")), 6)
    assert len(truth.failed_criteria) == (not stops)


def test_a_failed_criterion_fails_the_run_which_ends_with_its_stories(x, write, tmp_path, capsys):
    acts = x.act(x.event(x.speed(0), x.after(2)))
    path = write(
        x.scenario(acts, x.ego(5) + x.start("Other", x.lane(-1, 99)), criteria(x, DrivenDistanceTest=50))
    )
    assert main(["run", str(path), "--policy", "none", "--out", str(tmp_path / "out")]) == 1
    assert "failed DrivenDistanceTest: drove 10." in capsys.readouterr().out


def test_a_file_that_is_marked_for_carla_plays_as_its_scenario_runner_does(x, stage_of):
    """Offsets are to the right, conditions latch, a step lasts, and what is deleted needs no position."""
    events = x.event(
        x.speed(4, "step", "distance", 10), x.after(0, "equalTo", edge="rising") + x.after(1), "go"
    ) + x.event(x.speed(0), x.state("action", "go_action", "completeState"))
    events += x.tag("Event", x.tag("Action", name="empty"), name="idle", priority="parallel")
    gone = x.tag("GlobalAction", x.tag("EntityAction", "<DeleteEntityAction/>", entityRef="Gone"))
    init = gone + x.ego() + x.start("Other", x.tag("RoadPosition", roadId=1, s=100, t=2))
    text = x.scenario(x.act(events), init, names=("Ego", "Other", "Gone"))
    stage = stage_of(text.replace("<FileHeader", '<FileHeader description="CARLA:Marked"'))
    run(stage, 4)
    assert poses(stage)["Other"] == approx([110, -2, 0, 0], abs=0.01)
    assert list(stage.actors) == ["Other"]


def with_trailer(x, text, tower):
    """Its hitch is 1 m behind its axle, and the trailer's axle 6 m behind that."""
    trailer = (
        x.car("box")
        .replace("ScenarioObject", "Trailer")
        .replace("</Vehicle>", '<TrailerCoupler dx="6"/></Vehicle>')
    )
    parts = f'<TrailerHitch dx="-1"/><Trailer>{trailer}</Trailer></Vehicle>'
    return text.replace(x.car(tower), x.car(tower).replace("</Vehicle>", parts))


def test_a_trailer_settles_on_the_circle_that_its_hitch_gives(x, stage_of):
    start = x.tag("Position/WorldPosition", x=500, y=100, h=0)
    shape = x.tag(
        "Trajectory",
        x.tag("Shape/Clothoid", start, curvature=0.05, curvaturePrime=0, length=120),
        name="t",
        closed="false",
    )
    inside = shape + x.tag("TimeReference/None") + x.tag("TrajectoryFollowingMode", followingMode="position")
    follow = x.tag("PrivateAction/RoutingAction/FollowTrajectoryAction", inside)
    init = x.ego() + x.start("Other", x.tag("WorldPosition", x=500, y=100, h=0), 10, follow)
    stage = stage_of(with_trailer(x, x.scenario(init=init, stop=x.after(20)), "Other"))
    assert poses(stage)["Other+"][:3] == approx([493, 100, 0], abs=0.02)
    assert not run(stage, 8).warnings
    twin = copy.deepcopy(stage)
    assert run(stage, 1) == run(twin, 1)
    assert poses(stage) == poses(twin)
    assert math.dist(poses(stage)["Other+"][:2], (500, 120)) == approx(math.sqrt(20**2 + 1 - 6**2), abs=0.03)


def test_a_trailer_is_seen_and_hit_where_it_was_left(x, stage_of):
    drop = x.event(x.tag("PrivateAction/TrailerAction/DisconnectTrailerAction"), x.after(1))
    init = x.ego(10) + x.start("Other", x.lane(-3, 50), 10)
    stage = stage_of(with_trailer(x, x.scenario(x.act(drop), init, x.after(9)), "Other"))
    eye = stage.ego.get_location() + Vector3D(2.5, 0, 0.5)
    assert stage.world.project_point(eye, Vector3D(1, 0, 0)).location.x == approx(42, abs=0.2)
    truth = run(stage, 9)
    assert (truth.contact_with, truth.time_s) == ("Other+", approx(2.9, abs=0.11))


def test_the_egos_trailer_is_a_part_of_it(x, stage_of):
    def ending(speed):
        init = x.start("Ego", x.lane(-3, 60), 5) + x.start("Other", x.lane(-3, 30), speed)
        text = with_trailer(x, x.scenario(init=init), "Ego").replace('dx="6"', 'dx="1"')  # The two overlap.
        return run(stage_of(text), 5)

    calm, struck = ending(5), ending(15)
    assert (calm.ending, calm.clearance_m, calm.speed_mps) == (
        "event",
        approx(26, abs=0.2),
        approx(5, abs=0.1),
    )
    assert (struck.contact_with, struck.time_s) == ("Other", approx(2.4, abs=0.06))


def test_a_hidden_entity_escapes_rays_and_is_still_hit(x, stage_of):
    def shown(to_sensors):
        return x.tag("PrivateAction/VisibilityAction", graphics="true", traffic="true", sensors=to_sensors)

    lamp = x.tag("LightType/VehicleLight", vehicleLightType="warningLights") + x.tag(
        "LightState", mode="flashing"
    )
    more = shown("false") + x.tag("PrivateAction/AppearanceAction/LightStateAction", lamp)
    events = x.event(shown("true"), x.after(1)) + x.event(shown("false"), x.after(2), "again")
    stage = stage_of(x.scenario(x.act(events), x.ego(10) + x.start("Other", x.lane(-3, 55), 0, more)))
    seen = []
    for _ in range(3):
        run(stage, 0.8)
        eye = stage.ego.get_location() + Vector3D(2.5, 0, 0.5)
        seen.append(stage.world.project_point(eye, Vector3D(1, 0, 0), 50) is not None)
    assert seen == [False, True, False]
    assert stage.actors["Other"].get_light_state() == 16 | 32
    assert run(stage, 2).contact_with == "Other"


def traffic(x, tag, inside="", name="", **attributes):
    return x.tag("GlobalAction", x.tag("TrafficAction", x.tag(tag, inside, **attributes), trafficName=name))


def test_a_source_feeds_a_sink_at_its_rate_until_it_is_stopped(x, stage_of):
    kinds = x.tag(
        "VehicleCategoryDistribution/VehicleCategoryDistributionEntry", category="motorbike", weight=1
    )
    inside = x.tag("Position", x.lane(-1, 100)) + x.tag("TrafficDefinition", kinds, name="t")
    flows = traffic(x, "TrafficSourceAction", inside, "in", rate=0.5, radius=1, speed=12)
    flows += traffic(x, "TrafficSinkAction", x.tag("Position", x.lane(-1, 170)), radius=12)
    acts = x.act(x.event(traffic(x, "TrafficStopAction", name="in"), x.after(9)))
    stage, speeds = (
        stage_of(x.scenario(acts, flows + x.ego(), x.after(30), names=("Ego",)).replace('"Other"', '"Ego"')),
        {},
    )
    for _ in range(340):
        stage.step()
        speeds = {name: pose[3] for name, pose in poses(stage).items()} | speeds
        assert all(pose[0] < 171 for pose in poses(stage).values())
    assert speeds == {"Ego": approx(0, abs=0.01)} | {
        f"motorcycle_{n}": approx(12, abs=0.1) for n in range(1, 6)
    }
    assert not stage.actors


def test_a_swarm_stays_round_its_centre(x, stage_of):
    sizes = {"innerRadius": 30, "semiMajorAxis": 150, "semiMinorAxis": 40, "offset": 0}
    swarm = traffic(
        x,
        "TrafficSwarmAction",
        x.tag("CentralObject", entityRef="Ego"),
        numberOfVehicles=12,
        velocity=14,
        **sizes,
    )
    stage = stage_of(
        x.scenario(init=swarm + x.start("Ego", x.lane(-3, 300), 14), stop=x.after(30), names=("Ego",))
    )
    assert len(stage.actors) == 12
    assert min(math.dist(pose[:2], poses(stage)["Ego"][:2]) for pose in [*poses(stage).values()][1:]) > 28
    first, twin = set(stage.actors), copy.deepcopy(stage)
    for _ in range(15):
        truth = run(stage, 1)
        assert (truth.ending, truth.warnings) == (None, ())
        assert 10 <= len(stage.actors) <= 12
        assert all(abs(pose[0] - poses(stage)["Ego"][0]) < 168 for pose in poses(stage).values())
    assert set(stage.actors) - first
    run(twin, 15)
    assert poses(twin) == poses(stage)


def test_an_area_is_filled_inside_its_polygon(x, stage_of):
    corners = "".join(
        x.tag("Position/WorldPosition", x=a, y=b) for a, b in ((200, 0), (300, 0), (300, -20), (200, -20))
    )
    area = traffic(
        x, "TrafficAreaAction", x.tag("TrafficArea/Polygon", corners), numberOfEntities=5, continuous="false"
    )
    _, *others = poses(stage_of(x.scenario(init=area + x.ego(), names=("Ego",)))).values()
    assert [200 <= pose[0] <= 300 and pose[1] < 0 for pose in others] == [True] * 5


@pytest.mark.parametrize("module", ["carla_auto_pilot_control", "npc_vehicle_control"])
def test_the_traffic_driver_takes_an_entity_whose_controller_asks_for_it(x, stage_of, module):
    controller = x.tag("Controller", x.tag("Properties/Property", name="module", value=module), name="c")
    assign = x.tag(
        "PrivateAction/ControllerAction/AssignControllerAction", controller, activateLongitudinal="true"
    )
    init = x.start("Ego", x.lane(-3, 80)) + x.start("Other", x.lane(-3, 20), 10, assign)
    stage = stage_of(x.scenario(init=init, stop=x.after(12)))
    truth = run(stage, 13)
    assert truth.contact_with == (None if "pilot" in module else "Other")
    assert stage.entities.context.entities["Other"].pose().x == approx(poses(stage)["Other"][0], abs=0.01)


@pytest.mark.parametrize(("named", "clear_s"), [("", 3.0), ('<EntityRef entityRef="Other"/>', 1.0)])
def test_a_lane_with_a_sources_vehicle_in_it_is_not_clear(x, play, named, clear_s):
    source = traffic(
        x, "TrafficSourceAction", x.tag("Position", x.lane(-2, 20)), radius=1, rate=0.01, speed=10
    )
    lanes = x.tag("RelativeLaneRange", **{"from": 1, "to": 1}) + named
    clear = x.tag(
        "RelativeClearanceCondition",
        lanes,
        distanceForward=30,
        distanceBackward=30,
        freeSpace="false",
        oppositeLanes="false",
    )
    init = x.ego() + x.start("Other", x.lane(-1, 300)) + source
    run = play(x.scenario(init=init, stop=x.by_entity(clear) + x.after(1)))
    assert run.truth.time_s == approx(clear_s, abs=0.3)
