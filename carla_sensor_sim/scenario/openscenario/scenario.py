"""One run of a scenario file, as a scene."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.inputs.xml_file import XmlElement
from carla_sensor_sim.scenario.engine.actions.base import Action, ChangeEnvironment, Nothing, PrivateAction
from carla_sensor_sim.scenario.engine.actions.speed import ChangeSpeed
from carla_sensor_sim.scenario.engine.actions.synchronize import Synchronize
from carla_sensor_sim.scenario.engine.conditions import Touches
from carla_sensor_sim.scenario.engine.storyboard import StoryboardElement
from carla_sensor_sim.scenario.engine.triggers import OfEntities
from carla_sensor_sim.scenario.engine.world.criteria import Criterion
from carla_sensor_sim.scenario.openscenario.actions import read_action
from carla_sensor_sim.scenario.openscenario.conditions import read_trigger
from carla_sensor_sim.scenario.openscenario.context import Context, Stored
from carla_sensor_sim.scenario.openscenario.documents import Catalogs, Documents, path_in
from carla_sensor_sim.scenario.openscenario.entities import read_entities
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.parameters import TYPES, Assignment
from carla_sensor_sim.scenario.openscenario.world.criteria import runners_ending
from carla_sensor_sim.scenario.openscenario.world.signals import read_signal_plans
from carla_sensor_sim.scenario.scene import KPH, MAX_DURATION_S, Ego
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.world.environment import Environment

SPARE_TIME_S = 60.0
"""A run ends this long after the latest time that its file names, if nothing has ended it."""
PLANE = Path(__file__).parent / "plane.xodr"
"""The level ground of a file that names no map."""
_PRIORITIES = {"override": "override", "overwrite": "override", "skip": "skip", "parallel": "parallel"}


def read_scenario(
    document: XmlElement, assigned: Mapping[str, Assignment], ego: str | None, documents: Documents
) -> StoryScene:
    root = Node(document, assigned=assigned)
    try:
        return _scene(root, ego, documents)
    except InputError as error:
        if not root.tally.lacks or str(error) == str(root.tally.refusal()):
            raise
        root.tally.note_lack(error)
        raise root.tally.refusal() from None


def _scene(root: Node, ego: str | None, documents: Documents) -> StoryScene:
    header = root.one_of("FileHeader")
    header.skip_all()
    description = " ".join(header.element.string("description", "").split())
    properties = header.element.find_all("Properties/Property")
    context = Context(
        Catalogs(root, documents),
        has_carla_axes=description.startswith("CARLA:"),
        aligns_routes=any(each.string("name", "").startswith("DYNA4.") for each in properties),
        minor_version=header.element.integer("revMinor"),
        document=root.element,
    )
    for declaration in root.below("VariableDeclarations", "VariableDeclaration"):
        name, kind = declaration.text("name"), declaration.choice("variableType", TYPES)
        if name in context.variables:
            raise declaration.error(f"{quoted(name)} is already declared")
        context.variables[name] = Stored(name, kind, declaration.typed("value", kind))
    for declaration in root.below("MonitorDeclarations", "MonitorDeclaration"):
        declaration.skip("value")
        context.monitors.add(declaration.text("name"))
    road_file = _road_file(root.one_of("RoadNetwork"))
    read_signal_plans(root.one_of("RoadNetwork"), context)
    entities = read_entities(root.one_of("Entities"), context, ego)
    board = root.one_of("Storyboard")
    environment, init = _environment_apart(_init(board.one_of("Init").one_of("Actions"), context))
    stories = tuple(_story(story, context) for story in board.children("Story"))
    stop = read_trigger(board.child("StopTrigger"), context)
    if stop is None and any(isinstance(each, Criterion) for each in context.first_actions):
        stop = runners_ending(stories)
    storyboard = StoryboardElement("storyboard", children=stories, stop=stop)
    init = (
        *(StoryboardElement("action", action=each, place=root.place) for each in context.first_actions),
        *init,
    )
    road_map = (road_file and path_in(road_file, "filepath")) or str(PLANE)
    root.refuse_unread()
    for node, reference in context.references:
        try:
            storyboard.find(reference)
        except InputError as error:
            raise node.error(str(error)) from None
    return StoryScene(
        title=description.removeprefix("CARLA:").strip()[:120],
        map=road_map,
        duration_s=min(context.latest_time_s + SPARE_TIME_S, MAX_DURATION_S),
        scenery=False,
        environment=environment,
        ego=Ego(speed_kph=round(_test_speed(init, storyboard, context.ego) / KPH, 6), driver=True),
        target=_target(storyboard, context),
        place=replace(root.place, data={"map": (road_file or root).place}),
        entities=entities,
        ego_name=context.ego,
        ego_has_controller=context.ego_has_controller,
        init=init,
        storyboard=storyboard,
        ignored=tuple(root.tally.warnings.items()),
    )


def _road_file(network: Node) -> Node | None:
    for node in network.any_of("SceneGraphFile", "UsedArea"):
        node.skip_all()
        if node.element.attributes.get("filepath") != "":
            node.ignore("the world is built from the OpenDRIVE file alone")
    return network.child("LogicFile")


def _init(actions: Node, context: Context) -> Iterator[StoryboardElement]:
    for node in actions.any_of("GlobalAction", "UserDefinedAction", "Private"):
        if node.tag != "Private":
            yield StoryboardElement("action", action=read_action(node, (), context), place=node.place)
            continue
        actors = context.entities(node)
        for private in node.children("PrivateAction"):
            action = read_action(private, actors, context)
            yield StoryboardElement("action", action=action, actors=actors, place=private.place)


def _environment_apart(
    init: Iterator[StoryboardElement],
) -> tuple[Environment, tuple[StoryboardElement, ...]]:
    """The environment at the start is the scene's own, so that a result names it and a flag replaces it."""
    environment, others = Environment(), []
    for element in init:
        if isinstance(element.action, ChangeEnvironment):
            environment = element.action.applied(environment)
        else:
            others.append(element)
    return environment, tuple(others)


def _story(node: Node, context: Context) -> StoryboardElement:
    acts = tuple(
        StoryboardElement(
            "act",
            act.name(),
            tuple(_group(group, context) for group in act.children("ManeuverGroup")),
            start=read_trigger(act.child("StartTrigger"), context),
            stop=read_trigger(act.child("StopTrigger"), context),
            place=act.place,
        )
        for act in node.children("Act")
    )
    return StoryboardElement("story", node.name(), acts, place=node.place)


def _group(node: Node, context: Context) -> StoryboardElement:
    actors = node.one_of("Actors")
    group = StoryboardElement(
        "maneuverGroup",
        node.name(),
        runs=_runs(node),
        actors=context.entities(*actors.children("EntityRef")),
        adds_triggering=actors.flag("selectTriggeringEntities", False),
        place=node.place,
    )
    maneuvers = []
    for listed in node.any_of("CatalogReference", "Maneuver"):
        maneuver = context.catalogs.resolved(listed, "Maneuver")
        events = tuple(_event(event, group, context) for event in maneuver.children("Event"))
        maneuvers.append(StoryboardElement("maneuver", maneuver.name(), events, place=listed.place))
    return replace(group, children=tuple(maneuvers))


def _runs(node: Node) -> int:
    return max(int(node.typed("maximumExecutionCount", "unsignedInt", 1)), 1)


def _event(node: Node, group: StoryboardElement, context: Context) -> StoryboardElement:
    priority = "parallel"
    with node.noting_lacks():
        priority = _PRIORITIES[node.choice("priority", _PRIORITIES)]
    return StoryboardElement(
        "event",
        node.name(),
        tuple(_action(action, group, context) for action in node.children("Action")),
        start=read_trigger(node.child("StartTrigger"), context),
        runs=_runs(node),
        priority="parallel" if context.has_carla_axes else priority,  # The scenario runner has none.
        place=node.place,
    )


def _action(node: Node, group: StoryboardElement, context: Context) -> StoryboardElement:
    action: Action = Nothing()
    if not node.element.children:  # The scenario runner's files keep a story going with one.
        node.warn("is empty, so it does nothing")
    else:
        with node.noting_lacks():
            inner = node.one_of("PrivateAction", "GlobalAction", "UserDefinedAction")
            possible = list(context.entity_types) if group.adds_triggering else group.actors or ()
            if inner.tag == "PrivateAction" and not possible:
                raise inner.error(
                    f"has nobody to act on: the <ManeuverGroup> of line {group.place.line} has no actors"
                )
            action = read_action(inner, possible, context)
    return StoryboardElement("action", node.name(), action=action, place=node.place)


def _private_actions(storyboard: StoryboardElement) -> Iterator[tuple[tuple[str, ...], PrivateAction]]:
    for _, group in storyboard.walk():
        for _, part in group.walk() if group.actors else ():
            if group.actors and isinstance(part.action, PrivateAction):
                yield group.actors, part.action


def _test_speed(init: tuple[StoryboardElement, ...], storyboard: StoryboardElement, ego: str) -> float:
    """The first speed but 0 that the ego is given."""
    speeds = (
        action.target.addend
        for actors, action in _private_actions(StoryboardElement("", children=(*init, storyboard)))
        if ego in actors and isinstance(action, ChangeSpeed) and action.target.entity is None
    )
    return next(filter(None, speeds), 0.0)


def _target(storyboard: StoryboardElement, context: Context) -> str | None:
    """The one entity that the file watches for a collision with the ego, or else times to meet it."""
    watched = {
        name
        for _, element in storyboard.walk()
        for group in (*(element.start or ()), *(element.stop or ()))
        for condition in group
        if isinstance(test := condition.test, OfEntities) and isinstance(test.test, Touches)
        if context.ego in (involved := (*test.subjects, *test.test.others))
        for name in involved
    }
    timed = {
        name
        for actors, action in _private_actions(storyboard)
        if isinstance(action, Synchronize) and action.master == context.ego
        for name in actors
    }
    for candidates in (watched, timed, set(context.entity_types)):
        if len(others := candidates - {context.ego}) == 1:
            return others.pop()
    return None
