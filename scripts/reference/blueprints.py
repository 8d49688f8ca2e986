"""The built-in sensors, and the attributes of their blueprints."""

import inspect
from collections import defaultdict
from typing import Any

from carla_sensor_sim.sensors.attributes import TickDescription
from carla_sensor_sim.sensors.cameras import renderer_attributes
from carla_sensor_sim.wire.registry import sensor_ids, sensor_type
from reference.keys import key_table, keys_of, spelled
from reference.markdown import link, prose, spans
from reference.source import is_ours


def built_in_sensors() -> dict[Any, list[str]]:
    """The blueprint ids of each sensor class. Those of other installed packages are left out."""
    ids = defaultdict(list)
    for name in sensor_ids():
        if is_ours(sensor := sensor_type(name).sensor_class):
            ids[sensor].append(name)
    return ids


def descriptions_of(sensor: Any) -> list[type]:
    return [*([TickDescription] if sensor.has_sensor_tick else []), *sensor.descriptions]


def has_no_effect(description: type) -> bool:
    return description.__module__ == renderer_attributes.__name__


def blueprint_sections() -> str:
    links: dict[str, str] = {}
    sections = []
    for sensor, ids in built_in_sensors().items():
        heading = ids[0] if len(ids) == 1 else f"{ids[0]} and others"
        summary = prose((inspect.getdoc(sensor) or "").partition("\n\n")[0])
        links |= {name: link(f"`{name}`", heading) for name in ids}
        sections += [f"### {heading}", summary if len(ids) == 1 else f"These hold for {spans(ids)}."]
        working = [each for each in descriptions_of(sensor) if not has_no_effect(each)]
        sections.append(key_table(*working, title="Attribute") if working else "It has no other attributes.")
        used = {key.name for each in working for key in keys_of(each)}
        if idle := [key for each in descriptions_of(sensor) for key in keys_of(each) if key.name not in used]:
            defaults = ", ".join(f"`{key.name}` ({spelled(key.default)})" for key in idle)
            sections.append(
                f"These attributes of CARLA's renderer are accepted, and change nothing: {defaults}."
            )
    index = "\n".join(f"- {links[name]}" for name in sorted(links))
    return "\n\n".join([index, *sections])
