"""Calls about the map's objects and layers, its street lamps, and debug shapes."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.geometry.transform import Rotation
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.server.calls.table import Caller, Reply, call, idle_calls
from carla_sensor_sim.server.level.drawing import arrow_ends, box_ends, line_ends
from carla_sensor_sim.server.level.street_lights import LampSetting
from carla_sensor_sim.server.shapes import (
    LOCATION,
    VECTOR,
    anything,
    box_fields,
    fields_of,
    flag,
    list_of,
    number,
    record,
    text,
    whole,
)

_NO_WINDOW = "CARLA shows text and HUD shapes only in its own window, and there is none"


def _byte(value: Any) -> int:
    if not 0 <= whole(value) <= 255:
        raise InputError(f"expected a number from 0 to 255, not {value}")
    return int(value)


_COLOR = fields_of(_byte, _byte, _byte)
_LAMP = record(lambda id, _, *rest: LampSetting(id, *rest), whole, anything, number, _byte, _COLOR, flag)
_LINE = fields_of(LOCATION, LOCATION, number)
# Each gives the ends of a shape's strokes, and their width.
_PRIMITIVES = (
    record(lambda place, size: (line_ends(place, place), size), LOCATION, number),
    record(lambda begin, end, width: (line_ends(begin, end), width), LOCATION, LOCATION, number),
    record(lambda line, size: (arrow_ends(line[0], line[1], size), line[2]), _LINE, number),
    record(
        lambda box, rotation, width: (box_ends(box[0], box[1], rotation), width),
        *(fields_of(LOCATION, VECTOR), record(Rotation, number, number, number), number),
    ),
)


@call(whole, note="The scenery is the simulator's own, and road marks are no objects")
def get_environment_objects(caller: Caller, tag: int) -> list[Any]:
    return [
        [[[*each.pose.location], [*each.pose.rotation]], box_fields(each.box), each.id, each.name, each.tag]
        for each in caller.simulation.episode.level.objects.loaded(tag)
    ]


@call()
def get_names_of_all_objects(caller: Caller) -> list[str]:
    return [each.name for each in caller.simulation.episode.level.objects.loaded()]


@call(whole)
def get_all_level_BBs(caller: Caller, tag: int) -> list[Any]:
    return [*map(box_fields, caller.simulation.episode.level.objects.level_boxes(tag))]


@call(list_of(whole), flag, reply=Reply.VOID)
def enable_environment_objects(caller: Caller, ids: list[int], is_enabled: bool) -> None:
    caller.simulation.episode.level.objects.enable(ids, is_enabled)


@call(whole, reply=Reply.VOID, note="Every map has layers")
def load_map_layer(caller: Caller, layers: int) -> None:
    caller.simulation.episode.level.objects.load_layers(layers, True)


@call(whole, reply=Reply.VOID, note="No map has decals, parked vehicles, particles or props")
def unload_map_layer(caller: Caller, layers: int) -> None:
    caller.simulation.episode.level.objects.load_layers(layers, False)


@call(text, note="The lights are the street lamps")
def query_lights_state(caller: Caller, endpoint: str) -> list[Any]:
    """An error here would abort the client."""
    return caller.simulation.episode.level.street_lights.fields()


@call(text, list_of(_LAMP), flag, reply=Reply.VOID)
def update_lights_state(caller: Caller, endpoint: str, lamps: list[LampSetting], is_leaving: bool) -> None:
    caller.simulation.episode.level.street_lights.apply(lamps)


@call(text, flag, reply=Reply.VOID)
def update_day_night_cycle(caller: Caller, endpoint: str, is_active: bool) -> None:
    caller.simulation.episode.level.street_lights.follows_the_sun = is_active


@call(
    fields_of(fields_of(whole, anything), _COLOR, number),
    reply=Reply.VOID,
    note="RGB cameras see points, lines, arrows and boxes. Text and HUD shapes change nothing",
)
def draw_debug_shape(caller: Caller, shape: tuple[tuple[int, Any], tuple[int, int, int], float]) -> None:
    (index, fields), color, life_s = shape
    if not 0 <= index < len(_PRIMITIVES):
        caller.dropped(f"draw_debug_shape changes nothing: {_NO_WINDOW}")
        return
    ends, width = _PRIMITIVES[index](fields)
    simulation = caller.simulation
    simulation.episode.level.drawing.add(ends, width, color, simulation.world.elapsed_seconds, life_s)


@call(reply=Reply.VOID)
def clear_debug_shape(caller: Caller) -> None:
    caller.simulation.episode.level.drawing.clear()


idle_calls("clear_debug_string", cause=_NO_WINDOW)
