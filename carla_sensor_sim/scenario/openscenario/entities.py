"""Vehicles, pedestrians and objects, each as the nearest of CARLA's models stretched to its box."""

from __future__ import annotations

import graphlib
import math

from carla_sensor_sim.inputs.errors import quoted, suggestion
from carla_sensor_sim.scenario.engine.entity import EntityDefinition, PerformanceLimits
from carla_sensor_sim.scenario.engine.world.trailers import DeclareTrailer
from carla_sensor_sim.scenario.openscenario.context import Context
from carla_sensor_sim.scenario.openscenario.nodes import Node
from carla_sensor_sim.scenario.openscenario.world.drivers import note_driver
from carla_sensor_sim.scenario.scene import MAX_ACTORS, Size
from carla_sensor_sim.world.assets.models import MAX_SIZE, MIN_SIZE, MODELS

EGO_NAMES = ("ego", "hero", "ego_vehicle")
ENTITY_TYPES = {"Vehicle": "vehicle", "Pedestrian": "pedestrian", "MiscObject": "miscellaneous"}
_TRUCK, _BUS = "vehicle.carlamotors.european_hgv", "vehicle.mitsubishi.fusorosa"
_VEHICLES = {
    "car": "vehicle.seat.leon",
    "van": "vehicle.mercedes.sprinter",
    "bicycle": "vehicle.gazelle.omafiets",
    "motorbike": "vehicle.yamaha.yzf",
    **dict.fromkeys(("truck", "trailer", "semitrailer"), _TRUCK),
    **dict.fromkeys(("bus", "tram", "train"), _BUS),
}
_ADULT, _CHILD, _TALLEST_CHILD_M = "walker.pedestrian.0015", "walker.pedestrian.0048", 1.4
_PROPS = {"barrier": "static.prop.streetbarrier"}
_ANY_PROP = "static.prop.box"
_FAMILIES = {"Vehicle": "vehicle.", "Pedestrian": "walker.", "MiscObject": "static."}
# Files are careless about the height of a box's middle, but not by this much.
_OFF_THE_GROUND_M = 1.0


def read_entities(node: Node, context: Context, ego: str | None) -> tuple[EntityDefinition, ...]:
    """Notes their names and the ego's in ``context``."""
    objects: dict[str, Node] = {}
    entities, trailers, towed = [], [], set()
    # A trailer that is defined within its vehicle comes after all that <Entities> lists.
    waiting = [(each.text("name"), each) for each in node.children("ScenarioObject")]
    for name, scenario_object in waiting:
        if len(waiting) > MAX_ACTORS:
            raise node.error(f"more than the limit of {MAX_ACTORS}")
        if objects.setdefault(name, scenario_object) is not scenario_object:
            raise scenario_object.error(f"the name {quoted(name)} is taken by an earlier entity")
        scenario_object.children("ObjectController")
        if external := scenario_object.child("ExternalObjectReference"):
            external.lack("an object of the map cannot be an entity")
            context.entity_types[name] = "external"
            continue
        body = context.catalogs.inline_or_entry(scenario_object, *ENTITY_TYPES)
        context.entity_types[name] = ENTITY_TYPES[body.tag]
        entities.append(read_entity(name, body, scenario_object))
        for inner in body.below("Trailer", "Trailer"):
            waiting.append((_trailer_name(inner, name, context), inner))
            trailers.append(DeclareTrailer(name, waiting[-1][0], inner.place))
        for reference in body.below("Trailer", "TrailerRef"):
            if reference.text("entityRef"):
                trailers.append(DeclareTrailer(name, reference.text("entityRef"), reference.place))
        if body.tag == "Vehicle" and body.text("vehicleCategory", "").endswith("trailer"):
            towed.add(name)
    for each in trailers:
        if each.trailer not in objects:
            raise each.place.error(f"no entity {quoted(each.trailer)}; {suggestion(each.trailer, objects)}")
    context.first_actions += trailers
    _read_selections(node, context)
    context.ego = _ego(node, context, ego, towed | {each.trailer for each in trailers})
    for name, scenario_object in objects.items():
        for controller in scenario_object.children("ObjectController"):
            note_driver(controller, name, context)
            read_controller(controller, name, context)
    return tuple(entities)


def _trailer_name(node: Node, tower: str, context: Context) -> str:
    """Its own, if the scenario refers to it. Else its tower's and a plus, as catalogs repeat names."""
    name, elements = node.text("name", ""), [context.document]
    for element in elements:
        if name and name in (element.attributes.get(key) for key in ("entityRef", "trailerRef")):
            listed = context.document.find_all("Entities/ScenarioObject")
            is_taken = name in context.entity_types or any(each.string("name", "") == name for each in listed)
            return f"{tower}+" if is_taken else name
        elements += element.children
    return f"{tower}+"


def _read_selections(node: Node, context: Context) -> None:
    waiting: dict[str, Node] = {}
    for selection in node.children("EntitySelection"):
        if (name := selection.text("name")) in context.entity_types or name in waiting:
            raise selection.error(f"the name {quoted(name)} is taken by an earlier entity")
        waiting[name] = selection.one_of("Members")
    inner = {
        name: {member.text("entityRef") for member in members.children("EntityRef")} & waiting.keys()
        for name, members in waiting.items()
    }
    try:
        order = list(graphlib.TopologicalSorter(inner).static_order())
    except graphlib.CycleError as error:
        raise waiting[error.args[1][0]].error("the selection is among its own members") from None
    for name in order:
        typed = (each for by in waiting[name].children("ByType") for each in entities_of_type(by, context))
        named = context.entities(*waiting[name].children("EntityRef"))
        context.selections[name] = tuple(dict.fromkeys((*named, *typed)))


def entities_of_type(node: Node, context: Context) -> tuple[str, ...]:
    kinds = (*ENTITY_TYPES.values(), "external")
    wanted = node.choice("objectType" if node.has("objectType") else "type", kinds)
    return tuple(name for name, kind in context.entity_types.items() if kind == wanted)


def read_controller(node: Node, entity: str, context: Context) -> None:
    node.skip_all()
    if entity == context.ego:
        context.ego_has_controller = True
        node.ignore("the test driver and the policy drive the ego")
    elif entity not in context.traffic_drivers:
        cause = f"ignored: {quoted(entity)} follows its actions, as with the default controller"
        node.tally.warnings.setdefault(f"controller of {entity}", str(node.error(cause)))


def _ego(node: Node, context: Context, chosen: str | None, towed: set[str]) -> str:
    names = context.entity_types
    if chosen is None:
        usual = [name for wanted in EGO_NAMES for name in names if name.lower() == wanted]
        vehicles = [name for name, kind in names.items() if kind == "vehicle"]
        vehicles.sort(key=towed.__contains__)
        if not (usual or vehicles):
            raise node.error("has no vehicle to be the ego")
        chosen = (usual or vehicles)[0]
        if not usual:
            node.warn(
                f"none is named Ego or hero, so the first vehicle, {quoted(chosen)}, is the ego; see --ego"
            )
    if chosen not in names:
        raise node.error(f"no entity {quoted(chosen)} to be the ego; {suggestion(chosen, names)}")
    if names[chosen] != "vehicle":
        raise node.error(f"{quoted(chosen)} is not a vehicle, so it cannot be the ego")
    return chosen


def read_entity(name: str, body: Node, scenario_object: Node) -> EntityDefinition:
    box = body.one_of("BoundingBox")
    centre, dimensions = box.one_of("Center"), box.one_of("Dimensions")
    size = Size(
        *(
            max(dimensions.number(side, low=0, high=MAX_SIZE), MIN_SIZE)
            for side in ("length", "width", "height")
        )
    )
    if centre.number("z") - size.height_m / 2 > _OFF_THE_GROUND_M:
        centre.lack("a box that floats above the ground is not supported")
    ahead, left = (centre.number(axis, low=-MAX_SIZE, high=MAX_SIZE) for axis in "xy")
    limits = PerformanceLimits()
    if performance := body.child("Performance"):
        limits = read_limits(performance)
    body.skip("mass", "model3d", "role", "Axles")
    hitch, coupler = (
        next((each.number("dx", low=-MAX_SIZE, high=MAX_SIZE) for each in body.children(tag)), ahead + end)
        for tag, end in (("TrailerHitch", -size.length_m / 2), ("TrailerCoupler", size.length_m / 2))
    )
    for each in body.any_of("TrailerHitch", "TrailerCoupler"):
        each.skip("dz")
    blueprint, place = _blueprint(body, size), scenario_object.place
    is_named = blueprint in (body.text("model", ""), body.text("name", ""))
    return EntityDefinition(
        name, blueprint, size, (ahead, -left), limits, place, True, hitch, coupler, is_named
    )


def read_limits(node: Node) -> PerformanceLimits:
    names = ("maxSpeed", "maxAcceleration", "maxDeceleration", "maxAccelerationRate", "maxDecelerationRate")
    return PerformanceLimits(
        *(node.number(name, math.inf, low=0, high=math.inf) or math.inf for name in names)
    )


def _blueprint(body: Node, size: Size) -> str:
    if body.tag == "Vehicle":
        usual = _VEHICLES["car"]
        with body.noting_lacks():
            usual = _VEHICLES[body.choice("vehicleCategory", _VEHICLES)]
    elif body.tag == "Pedestrian":
        body.skip("pedestrianCategory")
        usual = _ADULT if size.height_m > _TALLEST_CHILD_M else _CHILD
    else:
        usual = _PROPS.get(body.text("miscObjectCategory", ""), _ANY_PROP)
    named = (body.text("model", ""), body.text("name", ""))
    return next((name for name in named if name in MODELS and name.startswith(_FAMILIES[body.tag])), usual)
