"""An OpenSCENARIO file on a server, against the same file in the embedded world."""

from pathlib import Path

import pytest

from carla_aeb_braking.run_options import LiveOptions


def entity(name, blueprint):
    box = '<Center x="1.4" y="0" z="0.7"/><Dimensions length="4.79" width="2.16" height="1.49"/>'
    body = f'<Vehicle name="{blueprint}" vehicleCategory="car"><BoundingBox>{box}</BoundingBox></Vehicle>'
    return f'<ScenarioObject name="{name}">{body}</ScenarioObject>'


def at(lane, s):
    return f'<Position><LanePosition roadId="1" laneId="{lane}" s="{s}"/></Position>'


def start(name, position, speed):
    dynamics = '<SpeedActionDynamics dynamicsShape="step" dynamicsDimension="time" value="0"/>'
    target = f'<SpeedActionTarget><AbsoluteTargetSpeed value="{speed}"/></SpeedActionTarget>'
    return (
        f'<Private entityRef="{name}"><PrivateAction><TeleportAction>{position}</TeleportAction>'
        f"</PrivateAction><PrivateAction><LongitudinalAction><SpeedAction>{dynamics}{target}</SpeedAction>"
        "</LongitudinalAction></PrivateAction></Private>"
    )


def event(seconds, action):
    time = f'<SimulationTimeCondition value="{seconds}" rule="greaterOrEqual"/>'
    condition = f'<Condition name="c"><ByValueCondition>{time}</ByValueCondition></Condition>'
    trigger = f"<StartTrigger><ConditionGroup>{condition}</ConditionGroup></StartTrigger>"
    return f'<Event name="e{seconds}" priority="parallel"><Action name="a">{action}</Action>{trigger}</Event>'


def of_entity(name, change):
    return f'<GlobalAction><EntityAction entityRef="{name}">{change}</EntityAction></GlobalAction>'


FOG = (
    '<GlobalAction><EnvironmentAction><Environment name="f"><Weather><Fog visualRange="90"/></Weather>'
    "</Environment></EnvironmentAction></GlobalAction>"
)
EVENTS = (
    event(0.5, of_entity("Lead", "<DeleteEntityAction/>"))
    + event(1, f"<PrivateAction><TeleportAction>{at(-2, 500)}</TeleportAction></PrivateAction>")
    + event(1.5, of_entity("Late", f"<AddEntityAction>{at(-2, 530)}</AddEntityAction>"))
)
SCENARIO = f"""<OpenSCENARIO><FileHeader revMajor="1" revMinor="2"/>
<RoadNetwork><LogicFile filepath="straight"/></RoadNetwork>
<Entities>{"".join(entity(name, "vehicle.tesla.model3") for name in ("Ego", "Lead", "Late"))}</Entities>
<Storyboard><Init><Actions>{FOG}
{start("Ego", at(-3, 300), 10)}{start("Lead", at(-3, 310), 2)}</Actions></Init>
<Story name="s"><Act name="a"><ManeuverGroup name="g"><Actors><EntityRef entityRef="Ego"/></Actors>
<Maneuver name="m">{EVENTS}</Maneuver></ManeuverGroup></Act></Story></Storyboard></OpenSCENARIO>"""


def last_truth(stage):
    while not (step := stage.step()).ended:
        pass
    return step.truth


def test_entities_come_and_go_as_in_the_embedded_world_and_the_weather_is_put_back(stranger):
    Path("mine.xosc").write_text(SCENARIO)
    fog = stranger.world.get_weather().fog_density
    with stranger.options(scenario="mine.xosc").open_stage() as stage:
        there = last_truth(stage)
        roles = {actor.attributes["role_name"] for actor in stranger.world.get_actors().filter("vehicle.*")}
        assert (roles, stranger.world.get_weather().fog_density > fog + 10) == ({"hero", "Late"}, True)
    here = last_truth(LiveOptions(scenario="mine.xosc", errors="none").stage())
    assert there.contact_with == here.contact_with == "Late"
    assert (there.time_s, here.time_s) == pytest.approx((3.55, 3.55), abs=0.06)
    assert there.impact_speed_mps == pytest.approx(10, abs=0.2)
    assert (stranger.state(), stranger.world.get_weather().fog_density) == (stranger.found, fog)
