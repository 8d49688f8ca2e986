"""An OpenSCENARIO file, or a folder of them, as a suite."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from carla_aeb_braking.evaluation.suites.cases import Case, Criteria
from carla_aeb_braking.evaluation.suites.suite import Family, Suite, under
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.expressions import Scalar, spelled
from carla_sensor_sim.inputs.parameters import MAX_RUNS, ParameterSpace, safe_name
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.config import Conditions
from carla_sensor_sim.scenario.openscenario.documents import Documents, is_scenario_file
from carla_sensor_sim.scenario.openscenario.variations import Variant, Variation, read_variation
from carla_sensor_sim.scenario.scene import Trigger

# Euro NCAP's names: car to car, motorcyclist, pedestrian or bicyclist, and then the layout.
_NCAP = re.compile(r"C[CMPB](R[smb]|[NF]A|NCO|NAO|LA|RA|TA|Ftap|Fho[sl]|Cscp)[\w-]*")
_AVOIDANCE_ONLY = ("RA", "TA", "Ftap", "Cscp")
_HEAD_ON = ("Fhos", "Fhol")
_STEADY_AHEAD = ("Rs", "Rm", "LA")
_WARNING_TTC_S = 1.7
_UNDER_WAY_M = 1.0
_HEAD_ON_REDUCTION_KPH = 20.0
_FIRST_READ, _MOST_READ = 100, 500


def load_scenario_files(path: Path, ego: str | None) -> Suite:
    documents, name = Documents(), safe_name(path.resolve().name if path.is_dir() else path.stem)
    listed: list[tuple[Path, tuple[str, ...], Variation]] = []
    count = 0
    for file in _runnable_files(path, documents) if path.is_dir() else [path]:
        variation = read_variation(file, documents)
        listed.append((file, file.parent.relative_to(path).parts if path.is_dir() else (), variation))
        if (count := count + len(variation.space)) > MAX_RUNS:
            raise InputError(f"{file}: with this file, {path} has more than the limit of {MAX_RUNS} runs")
    cases: dict[str, Case] = {}
    families, family_by_case, skipped = [], {}, dict[str, str]()
    for file, folders, variation in listed:
        families.append(scenario_family(name, folders, file, variation, ego))
        skipped |= {_name(folders, each): cause for each, cause in variation.skipped().items()}
        for case in _cases(name, folders, variation, ego):
            # Some file systems do not tell capitals apart.
            if cases.setdefault(case.name.lower(), case) is not case:
                raise InputError(f"{file}: two cases would have the name '{case.name}'; rename one file")
            family_by_case[case.name] = families[-1]
    return Suite(name, name, tuple(cases.values()), tuple(families), family_by_case, skipped)


def _cases(suite: str, folders: tuple[str, ...], variation: Variation, ego: str | None) -> Iterator[Case]:
    """Reads the first runs, and each value once, to find what is wrong. The rest are read when needed."""
    seen: set[tuple[str, str]] = set()
    stem, count = variation.stem, 0
    is_protocol = False
    for variant in variation.variants():
        read = partial(_case, suite, folders, stem, variant, ego)
        texts = {(name, given.text) for name, given in variant.assigned.items()}
        # A protocol's family depends on the values, so its cases cannot wait.
        if is_protocol or count < _FIRST_READ or (count < _MOST_READ and not texts <= seen):
            seen, count, case = seen | texts, count + 1, read()
            is_protocol |= case.has_test_speed
            yield case
        else:
            name = _name(folders, variant.name)
            yield Case.deferred(read, suite=suite, name=name, family=stem, values=variant.values, drawn={})


def _name(folders: tuple[str, ...], variant: str) -> str:
    return safe_name(".".join([*folders, variant]))


def scenario_family(
    suite: str, folders: tuple[str, ...], file: Path, variation: Variation, ego: str | None
) -> Family:
    stem = variation.stem
    space = ParameterSpace(
        [{name: given.value for name, given in step.items()} for step in axis]
        for axis in variation.space.axes
    )

    def case(values: Mapping[str, Scalar], seed: int = 0, conditions: Conditions | None = None) -> Case:
        texts = {name: spelled(value) for name, value in values.items()}
        written = Value.of({"openscenario": file.name, "ego": ego, "values": texts}, str(file))
        made = _case(suite, folders, stem, variation.at(values), ego)
        return under(conditions, replace(made, written=written))

    return Family(stem, space, case, is_fixed=True, distributions=variation.distributions)


def _runnable_files(folder: Path, documents: Documents) -> list[Path]:
    files = sorted(filter(is_scenario_file, folder.rglob("*")))
    if not (runnable := [file for file in files if documents.root(file).find("Catalog") is None]):
        raise InputError(f"{folder}: holds no OpenSCENARIO scenario or variation (.xosc or .xml)")
    return runnable


def _case(suite: str, folders: tuple[str, ...], stem: str, variant: Variant, ego: str | None) -> Case:
    name, scene = _name(folders, variant.name), variant.scene(ego)
    speed_kph = abs(scene.ego.speed_kph)
    protocol = _NCAP.fullmatch(str(variant.parameter("Scenario_ID")))
    if protocol is None:
        return Case(suite, name, stem, speed_kph, variant.values, scene, Criteria(braking="any"))
    family, layout = safe_name(protocol[0]), protocol[1]
    if "FCW" in stem and "FCW" not in family:
        family += "_FCW"
    criteria = Criteria(braking="any", score="ncap_2026", twin=True)
    if layout == "LA" and family.endswith(("FCW", "-25")):
        criteria = replace(criteria, max_impact_kph=speed_kph, warning_ttc_s=_WARNING_TTC_S)
    elif layout in _HEAD_ON:
        criteria = replace(
            criteria, score="ncap_2026_head_on", min_speed_reduction_kph=_HEAD_ON_REDUCTION_KPH
        )
    elif layout in _AVOIDANCE_ONLY:
        criteria = replace(criteria, score="ncap_2026_avoidance")
    # The protocol's test is over once the threat is. The files wait a second more, and the driver would not.
    # A target that is driving at the ego is a threat even when the ego stands.
    if scene.target is not None and layout not in (*_AVOIDANCE_ONLY, *_HEAD_ON):
        endings = [Trigger(travelled_m=_UNDER_WAY_M, ego_stopped_s=0)]
        endings += [Trigger(travelled_m=_UNDER_WAY_M, ego_no_faster=True)] if layout in _STEADY_AHEAD else []
        scene = replace(scene, end_when=tuple(endings))
    return Case(suite, name, family, speed_kph, variant.values, scene, criteria, has_test_speed=True)
