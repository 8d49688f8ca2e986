"""JSON Schemas of the files that users write. Rules that span several keys are left to the readers."""

import json
import typing
from typing import Any

from carla_aeb_braking.evaluation.suites.cases import Criteria
from carla_aeb_braking.evaluation.suites.parameters import Draw, Table
from carla_aeb_braking.evaluation.suites.scenario_reference import ScenarioReference
from carla_aeb_braking.evaluation.suites.suite_file import SUITE_FORMAT, FamilyEntry, SuiteFile
from carla_sensor_sim.inputs.expressions import NAME
from carla_sensor_sim.inputs.presets import BASE_KEY, Preset
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.rig.mounts import MAX_SENSORS, Mount, Rig
from carla_sensor_sim.rig.rig_file import RIG_FORMAT
from carla_sensor_sim.scenario.scene import MAX_ACTORS, SCENE_FORMAT, TURNS, Ego, Scene, SceneActor
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.world.environment import Environment
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile
from reference.blueprints import built_in_sensors, descriptions_of, has_no_effect
from reference.keys import Key, keys_of

Schema = dict[str, Any]

# YAML takes a name such as 152 for a number, and the readers take that for text.
_TYPES = {bool: ["boolean"], int: ["integer"], float: ["number"], str: ["string", "number"]}
_SCALAR = {"type": ["string", "number", "boolean"]}
_NAME = {"description": "A built-in name, or the path of a file.", "type": "string"}
_PARAMETER = {"type": "string", "pattern": rf"^\s*\$({NAME.pattern}|\{{[\s\S]*\}})\s*$"}


class SchemaWriter:
    """Collects the definitions of one schema. In a suite, any single value may be a parameter."""

    def __init__(self, takes_parameters: bool = False) -> None:
        self._takes_parameters = takes_parameters
        self.definitions: dict[str, Schema] = {"parameter": _PARAMETER} if takes_parameters else {}
        self.additions: dict[tuple[type, str], Schema] = {
            (Scene, "actors"): {"maxItems": MAX_ACTORS},
            (Rig, "sensors"): {"maxItems": MAX_SENSORS},
            (SuiteFile, "families"): {"minItems": 1},
            **{(owner, "route"): {"items": self.single({"enum": TURNS})} for owner in (Ego, SceneActor)},
        }
        """What the type and the limits of a key do not say."""

    def single(self, schema: Schema) -> Schema:
        return {"anyOf": [schema, {"$ref": "#/definitions/parameter"}]} if self._takes_parameters else schema

    def reference(self, settings: type) -> Schema:
        if settings.__name__ not in self.definitions:
            entries = self.mapping(settings)
            is_named = issubclass(settings, Preset)
            self.definitions[settings.__name__] = {"anyOf": [_NAME, entries]} if is_named else entries
        return {"$ref": f"#/definitions/{settings.__name__}"}

    def mapping(self, *classes: type) -> Schema:
        keys = [(owner, key) for owner in classes for key in keys_of(owner)]
        required = [key.name for _, key in keys if key.is_required]
        base = {BASE_KEY: _NAME} if any(issubclass(each, Preset) for each in classes) else {}
        return {
            "type": "object",
            "properties": base | {key.name: self._property(owner, key) for owner, key in keys},
            **({"required": required} if required else {}),
            "additionalProperties": False,
        }

    def document(self, settings: type, noun: str, version: int) -> str:
        top = self.mapping(settings)
        stated = {"description": "The version of the file's format.", "const": version}
        top["properties"] = {"format": stated, **top["properties"]}
        top["required"] = ["format", *top.get("required", [])]
        header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"A {noun} file"}
        return json.dumps(header | top | {"definitions": self.definitions}, indent=1) + "\n"

    def _property(self, owner: type, key: Key) -> Schema:
        rule = key.rule
        if key.kind in _TYPES:
            limits = {"minimum": rule.low, "exclusiveMinimum": rule.above, "maximum": rule.high}
            limits = {name: limit for name, limit in limits.items() if limit is not None}
            examples = {"examples": key.recommended} if key.recommended else {}
            plain = {"type": _TYPES[key.kind], **limits, **examples}
            value = self.single({"enum": list(rule.choices)} if rule.choices else plain)
        else:
            value = self._of_type(key.kind)
        value = value | self.additions.get((owner, key.name), {})
        # A list or a mapping that is left blank is an empty one.
        if (key.is_optional or key.kind not in _TYPES) and not (rule.filled or key.is_required) and value:
            value = {"anyOf": [*value.get("anyOf", [value]), {"type": "null"}]}
        elif "$ref" in value:  # Draft 7 ignores whatever stands beside a reference.
            value = {"allOf": [value]}
        meaning = "It changes nothing here." if has_no_effect(owner) else rule.meaning
        notes = {"description": meaning or None, "default": key.default}
        return {name: note for name, note in notes.items() if note is not None} | value

    def _of_type(self, kind: Any) -> Schema:
        container = typing.get_origin(kind)
        if container is tuple:
            return {"type": "array", "items": self._of_type(typing.get_args(kind)[0])}
        if container is dict:
            return {"type": "object"}
        if kind is Value:
            return {}
        return self.single({"type": _TYPES[kind]}) if kind in _TYPES else self.reference(kind)


def _suite() -> str:
    writer = SchemaWriter(takes_parameters=True)
    number = writer.single({"type": "number"})
    ends = dict.fromkeys(("from", "to", "step"), number)
    stepped = {"type": "object", "properties": ends, "required": list(ends), "additionalProperties": False}
    listed = {"type": "array", "minItems": 1, "items": {"anyOf": [_SCALAR, stepped]}}

    def named(*forms: Schema) -> Schema:
        names = {"pattern": f"^{NAME.pattern}$"}
        return {"type": "object", "propertyNames": names, "additionalProperties": {"anyOf": forms}}

    writer.additions[Draw, "draw"] = {"anyOf": [_SCALAR, stepped | {"required": ["from", "to"]}, listed]}
    parameters = named(_SCALAR, writer.reference(Table), writer.reference(Draw))
    writer.additions |= {
        (SuiteFile, "parameters"): parameters,
        (FamilyEntry, "parameters"): parameters,
        (FamilyEntry, "scene"): {"anyOf": [writer.reference(Scene), writer.reference(ScenarioReference)]},
        (FamilyEntry, "sweep"): named(_SCALAR, stepped, listed),
        (FamilyEntry, "criteria"): writer.reference(Criteria),
    }
    return writer.document(SuiteFile, "suite", SUITE_FORMAT)


def _rig() -> str:
    writer, sensors = SchemaWriter(), built_in_sensors()
    # Another package may add sensors, so the built-in ids are only suggestions.
    built_in = sorted(name for ids in sensors.values() for name in ids)
    writer.additions[Mount, "blueprint"] = {"pattern": r"^sensor(\.\w+)+$", "examples": built_in}
    writer.reference(Mount)
    cases = []
    for sensor, ids in sensors.items():
        attributes: Schema = writer.mapping(*descriptions_of(sensor)) | {"type": ["object", "null"]}
        for attribute in sensor.blueprint(ids[0]):
            attributes["properties"].setdefault(attribute.id, {"type": _TYPES[str]})
        is_this_sensor = {"properties": {"blueprint": {"enum": ids}}, "required": ["blueprint"]}
        cases.append({"if": is_this_sensor, "then": {"properties": {"attributes": attributes}}})
    writer.definitions[Mount.__name__]["allOf"] = cases
    return writer.document(Rig, "rig", RIG_FORMAT)


def schemas() -> dict[str, str]:
    """The text of each, by its path in the manual."""
    texts = {"scene": SchemaWriter().document(Scene, "scene", SCENE_FORMAT), "suite": _suite(), "rig": _rig()}
    for kind in (VehicleFile, Environment, SensorErrors):
        texts[kind.KIND] = SchemaWriter().document(kind, kind.KIND, kind.FORMAT)
    return {f"schemas/{name}.schema.json": text for name, text in texts.items()}
