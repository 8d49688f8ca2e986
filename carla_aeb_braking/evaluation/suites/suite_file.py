"""The suite file: families of cases, each a scene with a sweep and criteria."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, replace
from pathlib import Path

from carla_aeb_braking.evaluation.suites.cases import Case, Criteria
from carla_aeb_braking.evaluation.suites.parameters import EGO_SIZES, CaseParameters, swept_values
from carla_aeb_braking.evaluation.suites.scenario_files import load_scenario_files
from carla_aeb_braking.evaluation.suites.scenario_reference import REFERENCE_KEY, ScenarioReference
from carla_aeb_braking.evaluation.suites.suite import Family, Repeats, Suite, under
from carla_sensor_sim.inputs.errors import InputError, suggestion
from carla_sensor_sim.inputs.expressions import NAME, Scalar, spelled
from carla_sensor_sim.inputs.files import built_in_or_file
from carla_sensor_sim.inputs.parameters import MAX_CASES, ParameterSpace, plain_number, safe_name
from carla_sensor_sim.inputs.settings import (
    SettingError,
    Settings,
    check_format,
    origin,
    read_settings,
    setting,
)
from carla_sensor_sim.inputs.spelling import meant_by
from carla_sensor_sim.inputs.yaml_file import Value, read_yaml
from carla_sensor_sim.scenario.config import Conditions, load_scene
from carla_sensor_sim.scenario.engine.spawning import ego_body
from carla_sensor_sim.scenario.openscenario.documents import Documents
from carla_sensor_sim.scenario.scene import BUILT_IN_SCENES, Scene, is_openscenario
from carla_sensor_sim.world.physics.presets import PRESETS
from carla_sensor_sim.world.physics.vehicle_classes import dynamics_of
from carla_sensor_sim.world.physics.vehicle_file import VehicleFile

SUITE_FORMAT = 1
BUILT_IN_SUITES = Path(__file__).parent
MAX_EXPANDED_CHARACTERS = 50_000_000
MAX_NAME_CHARACTERS = 150
_OWN_KEYS = ("families", "parameters", "templates")
"""Those that no scene file has."""
_NOTHING = Value(None, "")
_REFERENCE = re.compile(rf"\$({NAME.pattern})", re.ASCII)


@dataclass(frozen=True)
class FamilyEntry(Settings):
    """A family as the file writes it."""

    name: str = setting(
        MISSING,
        "Names the family's row in the report, and starts the name of each case. It has letters, digits "
        "and `_.-`.",
    )
    scene: Value = setting(
        MISSING,
        "A scene, without its `format`. Name its `target` if that comes from the side. With the key "
        "`openscenario`, it names an OpenSCENARIO file instead.",
    )
    title: str = setting("", "One line for people to read.")
    sweep: Value = setting(
        _NOTHING,
        "The values of each swept parameter: one value, a range `{from, to, step}` that includes both "
        "ends, or a list of those. Every combination is a case.",
    )
    parameters: Value = setting(
        _NOTHING, "Named values for this family. They add to the suite's, and replace those of the same name."
    )
    criteria: Value = setting(
        _NOTHING, "What a run must do to pass. Default: no contact, and no early braking.", filled=True
    )
    repeats: Repeats | None = setting(
        None, "Runs each case several times, as a regulation may ask. Default: once.", filled=True
    )
    seed: int = setting(
        0,
        "Is added to the campaign's seed, so that a case which a search found keeps its sensors' noise.",
        low=0,
        high=2**32 - 1,
    )
    place: Value = origin()

    def __post_init__(self) -> None:
        if self.name != safe_name(self.name):
            raise SettingError("name", "must be letters, digits and '_.-', with a letter or a digit first")
        if self.scene.data is None:
            raise SettingError("scene", "is blank, so the case would test nothing")
        for name in self.sweep.entries().keys() & self.parameters.entries().keys():
            raise self.parameters.entries()[name].error("is swept too")


@dataclass(frozen=True)
class SuiteFile(Settings):
    """The top level of a suite file."""

    families: tuple[FamilyEntry, ...] = setting(MISSING, "The families of cases, in the order of the report.")
    title: str = setting("", "One line for people to read.")
    parameters: Value = setting(
        _NOTHING,
        "Named values for every family, in any order. Each is a value, an expression, a table or a draw.",
    )
    templates: Value = setting(_NOTHING, "A place for YAML anchors. Nothing else reads it.")

    def __post_init__(self) -> None:
        if not self.families:
            raise SettingError("families", "a suite needs at least one")


def load_suite(name_or_path: str | Path, ego: str | None = None) -> Suite:
    """A built-in suite, a suite file, or an OpenSCENARIO file or folder. Raises `InputError`.

    ``ego`` names the ego of OpenSCENARIO files. A scene is a suite of one case, which allows no contact.
    """
    path = built_in_or_file(name_or_path, BUILT_IN_SCENES, "suite", BUILT_IN_SUITES)
    if is_openscenario(path) or path.is_dir():
        return load_scenario_files(path, ego)
    document, name = read_yaml(path), safe_name(path.stem)
    if not any(meant_by(key, _OWN_KEYS) for key in document.entries()):
        return _scene_suite(name, load_scene(path))
    suite = read_settings(SuiteFile, check_format(document, "suite", SUITE_FORMAT))
    documents = Documents()
    families = [
        Family(
            entry.name,
            space,
            functools.partial(_case, name, suite, entry, documents),
            entry.repeats,
            seed=entry.seed,
        )
        for entry, space in zip(suite.families, _spaces(suite), strict=True)
    ]
    cases: dict[str, Case] = {}
    family_by_case = {}
    for entry, family in zip(suite.families, families, strict=True):
        for case in map(family.case, family.space):
            if len(case.name) > MAX_NAME_CHARACTERS:
                raise entry.place.error(
                    f"a case's name is longer than the limit of {MAX_NAME_CHARACTERS} characters"
                )
            # Some file systems do not tell capitals apart.
            if cases.setdefault(case.name.lower(), case) is not case:
                raise entry.place.error(f"two cases would have the name '{case.name}'")
            family_by_case[case.name] = family
    return Suite(name, suite.title or name, tuple(cases.values()), tuple(families), family_by_case)


def _spaces(suite: SuiteFile) -> Iterator[ParameterSpace[Scalar]]:
    """Each family's, with the limits checked before any case is built."""
    cases = characters = 0
    shared = _characters(suite.parameters)
    _check_names(suite.parameters)
    for family in suite.families:
        _check_names(family.parameters)
        _check_names(family.sweep)
        space = ParameterSpace[Scalar]()
        sweep = CaseParameters(_declared(suite, family), {}).substituted(family.sweep)
        for name, entry in sweep.entries().items():
            space.add([{name: value} for value in swept_values(entry)])
            if cases + len(space) > MAX_CASES:
                raise entry.error(f"the suite has more than the limit of {MAX_CASES} cases")
        cases += len(space)
        characters += len(space) * (shared + _characters(family.place))
        if cases > MAX_CASES:
            raise family.place.error(f"the suite has more than the limit of {MAX_CASES} cases")
        if characters > MAX_EXPANDED_CHARACTERS:
            raise family.place.error(
                f"written out, the cases are longer than the limit of {MAX_EXPANDED_CHARACTERS} characters"
            )
        _check_used(suite, family)
        yield space


def _check_names(parameters: Value) -> None:
    for name, entry in parameters.entries().items():
        if not NAME.fullmatch(name):
            raise entry.error("a parameter's name is letters, digits and underscores, with no digit first")


def _check_used(suite: SuiteFile, family: FamilyEntry) -> None:
    """A misspelt name would otherwise leave the suite's value in force, with no sign of it."""
    texts = itertools.chain(_texts(suite.parameters), _texts(family.place))
    used = {name for text in texts for name in _REFERENCE.findall(text)}
    for name, entry in (family.sweep.entries() | family.parameters.entries()).items():
        if name not in used:
            raise entry.error(f"nothing uses this parameter; {suggestion(name, used)}")


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value.data, dict):
        for key, entry in value.data.items():
            yield key
            yield from _texts(entry)
    elif isinstance(value.data, list):
        yield ""
        for item in value.data:
            yield from _texts(item)
    else:
        yield value.data or ""


def _characters(value: Value) -> int:
    return sum(len(text) + 2 for text in _texts(value))


def _declared(suite: SuiteFile, family: FamilyEntry) -> dict[str, Value]:
    return suite.parameters.entries() | family.parameters.entries()


def _scene_suite(name: str, scene: Scene) -> Suite:
    only = Case(
        name, name, name, scene.ego.speed_kph, {}, scene, Criteria(braking="any"), written=scene.place
    )

    def case(values: Mapping[str, Scalar], seed: int = 0, conditions: Conditions | None = None) -> Case:
        for key in values:
            raise scene.place.error(f"no parameter '{key}'; a scene file has none")
        return under(conditions, only)

    family = Family(name, ParameterSpace(), case, is_fixed=True)
    return Suite(name, scene.title or name, (only,), (family,), {name: family})


def _case(
    suite_name: str,
    suite: SuiteFile,
    family: FamilyEntry,
    documents: Documents,
    values: Mapping[str, Scalar],
    seed: int = 0,
    conditions: Conditions | None = None,
) -> Case:
    values, declared = {name: plain_number(value) for name, value in values.items()}, _declared(suite, family)
    swept = family.sweep.entries().keys()
    names = declared.keys() | swept
    for name in sorted(values.keys() - names):
        raise family.place.error(f"no parameter '{name}'; {suggestion(name, names)}")
    name = _case_name(family, values)
    # Each case draws for itself, or a policy could be timed for the seed. Setting one parameter by hand
    # leaves the other draws as they were.
    lot = f"{seed}/{_case_name(family, {key: values[key] for key in swept if key in values})}"
    parameters = CaseParameters(declared, values, lot, functools.partial(_ego_size, family.scene, conditions))
    try:
        written = _written(family.scene, parameters)
        reference = read_settings(ScenarioReference, written) if REFERENCE_KEY in written.entries() else None
        scene = reference.scene(documents) if reference else read_settings(Scene, written)
        criteria = read_settings(Criteria, parameters.substituted(family.criteria))
    except InputError as error:
        with_seed = f", with seed {seed}" if parameters.drawn else ""
        raise InputError(f"{error} (in case {name}{with_seed})") from None
    scene = replace(scene, title=scene.title or family.title or family.name)
    speed_kph = abs(scene.ego.speed_kph) if reference else scene.ego.speed_kph
    case = Case(suite_name, name, family.name, speed_kph, values, scene, criteria, has_test_speed=True)
    case = replace(case, drawn=parameters.drawn, drawn_from=parameters.drawn_from, written=written)
    return under(conditions, case)


def _written(scene: Value, parameters: CaseParameters) -> Value:
    """The ``values`` for an OpenSCENARIO file may be expressions of that file's own parameters."""
    entries = scene.entries() if isinstance(scene.data, dict) else {}
    if REFERENCE_KEY not in entries or "values" not in entries:
        return parameters.substituted(scene)
    values = {
        name: parameters.substituted(value)
        if all(map(parameters.declares, _REFERENCE.findall(value.text())))
        else value
        for name, value in entries["values"].entries().items()
    }
    rest = parameters.substituted(replace(scene, data=entries | {"values": _NOTHING}))
    return replace(rest, data=rest.data | {"values": replace(entries["values"], data=values)})


def _case_name(family: FamilyEntry, values: Mapping[str, Scalar]) -> str:
    parts = [
        f"{spelled(value)}kph" if name == "speed_kph" else f"{name}_{spelled(value)}"
        for name, value in values.items()
    ]
    return safe_name("-".join([family.name, *parts]))


def _ego_size(scene: Value, conditions: Conditions | None, parameters: CaseParameters, name: str) -> float:
    """From only those keys of the scene that choose the vehicle, since the others may depend on it."""

    def only(value: Value, *keys: str) -> dict[str, Value]:
        return {key: entry for key, entry in value.entries().items() if key in keys}

    written = scene.entries().get("ego", _NOTHING)
    kept = only(scene, "vehicle") | {"ego": replace(written, data=only(written, "blueprint", "size"))}
    bare = read_settings(Scene, parameters.substituted(replace(scene, data=kept)))
    bare = conditions.applied(bare) if conditions else bare
    body = ego_body(bare)
    wheelbase = dynamics_of(body, PRESETS[bare.vehicle_preset], bare.vehicle or VehicleFile()).wheelbase
    return (body.length, body.width, wheelbase)[EGO_SIZES.index(name)]
