"""What files from other tools hold: description, controllers, selections, overlaps, and no map."""

import re

import pytest
from pytest import approx

from carla_sensor_sim import Stage, load_scene
from carla_sensor_sim.inputs.errors import InputError

THREE = ("Ego", "Other", "Third")


def test_what_only_describes_is_ignored_and_what_is_unknown_is_named(x, play):
    plain = x.scenario(stop=x.after(0.5))
    described = (
        plain.replace(
            "</Vehicle>", '<Trailer><TrailerRef entityRef=""/></Trailer><Paint hue="red"/></Vehicle>'
        )
        .replace("<Init>", "<Init><UserData><Note/></UserData>")
        .replace("<LanePosition ", '<LanePosition comment="start" editorId="7" ')
    )
    run = play(described)
    assert run.track() == play(plain).track()
    paint, editor = run.stage.scene.warnings().values()
    assert "<Paint>: ignored" in paint
    assert "attribute 'editorId' is ignored" in editor


def test_one_message_names_all_that_a_file_lacks_once_each(x, stage_of):
    flight = x.tag("PrivateAction/FlyAction")
    outside = x.by_value(x.tag("UserDefinedValueCondition", name="a", rule="equalTo", value=1))
    verdict = x.tag("UserDefinedAction/CustomCommandAction", type="exitFailure")
    stray = x.tag("Story", x.act(x.event(x.speed(1))))
    events = x.event(flight, outside) + x.event(flight) + x.event(x.speed(1, "wavy")) + x.event(verdict)
    with pytest.raises(InputError) as caught:
        stage_of(
            x.scenario(x.act(events)).replace('z="0.75"', 'z="5"').replace("<Entities>", stray + "<Entities>")
        )
    assert re.findall(r"mine.xosc:\d+: <(\w+)>", str(caught.value)) == [
        "Center",
        *("FlyAction", "UserDefinedValueCondition", "SpeedActionDynamics", "CustomCommandAction"),
        "Story",
    ]


def test_another_entitys_controller_and_another_simulators_command_are_warned_of(x, play):
    controller = x.tag("PrivateAction/ControllerAction/AssignControllerAction/Controller", name="Mine")
    command = x.tag("UserDefinedAction/CustomCommandAction", type="screenshot")
    run = play(x.scenario(x.act(x.event(controller) + x.event(command)), stop=x.after(1)))
    assert run.at(1).x == approx(110)
    controlled, commanded = run.stage.scene.warnings().values()
    assert "'Other' follows its actions" in controlled
    assert "<CustomCommandAction>: ignored" in commanded


def test_a_monitor_that_is_set_to_false_is_a_warning(x, play):
    head = x.tag("MonitorDeclarations/MonitorDeclaration", name="fair", value="true")
    action = x.tag("GlobalAction/SetMonitorAction", monitorRef="fair", value="false")
    run = play(x.scenario(x.act(x.event(action, x.after(0.5))), head=head, stop=x.after(1)))
    assert "at 0.5 s monitor 'fair'" in run.warnings[0]


def test_with_no_entity_named_as_the_ego_it_is_the_first_vehicle(x, stage_of):
    scene = stage_of(x.scenario().replace('"Ego"', '"Mine"')).scene
    assert scene.ego_name == "Mine"
    assert "the first vehicle, 'Mine', is the ego" in scene.warnings()["Entities"]


def test_a_parameter_may_be_declared_twice_only_with_one_value(x, stage_of):
    def twice(value):
        return x.scenario(head=x.parameters(a=1, b=value).replace('"b"', '"a"'))

    assert stage_of(twice(1)).scene.warnings() == {}
    with pytest.raises(InputError, match="'a' is already declared"):
        stage_of(twice(2))


def test_a_roads_id_may_come_from_a_parameter_of_type_double(x, play):
    init = x.ego() + x.start("Other", x.lane(-2, 100, road="$road"))
    assert play(x.scenario(init=init, head=x.parameters(road=1), stop=x.after(0.05))).at(0).x == approx(100)


def selecting(x, text, **members):
    selections = (
        x.tag("EntitySelection", x.tag("Members", inside), name=name) for name, inside in members.items()
    )
    return text.replace("</Entities>", "".join(selections) + "</Entities>")


def test_a_selection_stands_for_its_members(x, play, stage_of):
    init = x.ego() + x.start("Other", x.lane(-2, 100), 10) + x.start("Third", x.lane(-1, 100), 5)
    gone = x.by_entity(x.tag("TraveledDistanceCondition", value=4.9), ("Both",), "all")
    text = x.scenario(x.act(x.event(x.speed(1), gone), "Both"), init, x.after(1.5), names=THREE)
    both = x.tag("EntityRef", entityRef="Inner") + x.tag("EntityRef", entityRef="Third")
    run = play(selecting(x, text, Both=both, Inner=x.tag("EntityRef", entityRef="Other")))
    assert (run.at(1.5).x, run.at(1.5, "Third").x) == approx((110.5, 105.5))
    with pytest.raises(InputError, match="among its own members"):
        stage_of(selecting(x, text, Both=both, Inner=x.tag("EntityRef", entityRef="Both")))
    near = x.start("Other", x.tag("RelativeObjectPosition", entityRef="Cars", dx=9, dy=0))
    with pytest.raises(InputError, match="needs one entity, but 'Cars' selects 2"):
        stage_of(selecting(x, x.scenario(init=x.ego() + near), Cars=x.tag("ByType", objectType="vehicle")))


def test_a_name_that_several_events_have_means_the_nearest(x, play):
    def act(name, seconds):
        stop = x.event(x.speed(0), x.state("event", "first", "completeState"), "second")
        events = x.event(x.speed(10), x.after(seconds), "first") + stop
        return x.act(events, name).replace('name="act"', f'name="{name}"')

    init = x.ego() + x.start("Other", x.lane(-2, 100), 10) + x.start("Third", x.lane(-1, 100), 10)
    run = play(x.scenario(act("Other", 1) + act("Third", 2), init, names=THREE))
    assert (run.at(3).x, run.at(3, "Third").x) == approx((110, 120))


def test_entities_may_start_inside_each_other_and_inside_the_ego_it_is_a_contact(x, play):
    init = x.ego() + x.start("Other", x.lane(-2, 100), 10) + x.start("Third", x.lane(-2, 101))
    run = play(x.scenario(init=init, names=THREE, stop=x.after(1)))
    assert (run.at(1).x, run.at(1, "Third").x) == approx((110, 101))
    assert "drive through each other" in run.warnings[0]
    run = play(x.scenario(init=x.ego(5) + x.start("Other", x.lane(-3, 21), 5)))
    assert run.truth.contact_with == "Other"
    assert "'Other' starts inside the ego" in run.warnings[0]


def test_an_entity_appears_when_the_story_first_places_it(x, play):
    init = x.ego() + x.tag("Private", x.speed(4), entityRef="Other")
    run = play(x.scenario(x.act(x.event(x.teleport(x.lane(-2, 100)), x.after(1))), init, x.after(2)))
    assert (run.at(0.95), run.at(2).x) == (None, approx(104))


def test_a_file_with_no_map_plays_on_level_ground_with_no_lanes(x, write):
    init = x.start("Ego", x.tag("WorldPosition", x=0, y=-50, h=0.1), 10)
    init += x.start("Other", x.tag("WorldPosition", x=0, y=50, h=0.1), 10)
    text = re.sub("<LogicFile.*</LogicFile>", "", x.scenario(init=init))
    stage = Stage(load_scene(write(text)), rig="none")
    for _ in range(40):
        stage.step()
    ego, other = stage.entities.named_poses()[2]
    assert (*ego[:3], *other[:3]) == approx((19.9, -48.003, 0.1, 19.9, 51.997, 0.1), abs=0.05)


@pytest.mark.parametrize(
    "angles",
    [{"latitudeDeg": 48.99995, "longitudeDeg": 8.002}, {"latitude": 0.8552104608, "longitude": 0.1396612467}],
)
def test_a_geographic_position_is_found_by_the_maps_projection(x, play, angles):
    """At 49 degrees on WGS 84, a degree is 111,210 m north and 73,172 m east."""
    place = x.tag("GeoPosition", x.tag("Orientation", h=0.5, type="relative"), **angles)
    seen = play(x.scenario(init=x.ego() + x.start("Other", place), stop=x.after(0.05))).at(0)
    assert (seen.x, seen.y, seen.heading) == approx((146.34, -5.56, 0.5), abs=0.01)


@pytest.mark.parametrize(("tool", "heading"), [("", 0), ("CARLA:", 3.1416)])
def test_a_relative_lane_position_with_ds_faces_along_s(x, play, tool, heading):
    init = x.start("Ego", x.lane(-1, 20)) + x.start(
        "Other", x.tag("RelativeLanePosition", entityRef="Ego", dLane=2, ds=30)
    )
    text = x.scenario(init=init, stop=x.after(0.05)).replace(
        "<FileHeader ", f'<FileHeader description="{tool}" '
    )
    assert abs(play(text).at(0).heading) == approx(heading, abs=1e-3)


@pytest.mark.parametrize(
    ("lanes", "more", "clear_s"),
    [
        ((1, 1), {}, 2.05),
        ((1, 1), {"freeSpace": "true"}, 2.15),
        ((2, 2), {}, 0.05),
        (None, {}, 2.05),
        ((-1, -1), {}, 4),
        ((3, 4), {}, 4),
        ((3, 4), {"oppositeLanes": "true"}, 0.05),
    ],
)
def test_lanes_are_clear_once_they_exist_and_are_empty(x, play, lanes, more, clear_s):
    inside = x.tag("RelativeLaneRange", **dict(zip(("from", "to"), lanes, strict=True))) if lanes else ""
    attributes = {
        "distanceForward": 25.2,
        "distanceBackward": 10,
        "freeSpace": "false",
        "oppositeLanes": "false",
    }
    clear = x.by_entity(x.tag("RelativeClearanceCondition", inside, **attributes | more))
    stop = clear + "</ConditionGroup><ConditionGroup>" + x.after(4)
    run = play(x.scenario(init=x.ego() + x.start("Other", x.lane(-2, 25), 10), stop=stop))
    assert run.truth.time_s == approx(clear_s)


@pytest.mark.parametrize(
    ("tag", "attributes", "cause"),
    [
        ("GeoPosition", {"latitudeDeg": 49}, "longitudeDeg"),
        ("GeoPosition", {"latitude": 49, "longitude": 8}, "latitude: must be at most 1.57"),
        ("GeoPosition", {"latitudeDeg": 8, "longitudeDeg": 49}, "km from the map's roads"),
        ("WorldPosition", {"x": 100, "y": -5, "heading": 3}, "'heading' is not supported; did you mean 'h'"),
    ],
)
def test_a_position_that_would_be_elsewhere_than_it_is_meant_is_refused(x, stage_of, tag, attributes, cause):
    with pytest.raises(InputError, match=cause):
        stage_of(x.scenario(init=x.ego() + x.start("Other", x.tag(tag, **attributes))))


def test_reading_goes_on_after_an_unknown_priority_or_kind_of_action(x, stage_of):
    events = x.event(x.tag("Swim"), priority="never") + x.event(x.tag("PrivateAction/Fly"))
    with pytest.raises(InputError, match=r"(?s)'never'.*<Swim>.*<Fly>"):
        stage_of(x.scenario(x.act(events)))
