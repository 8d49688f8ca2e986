"""Short files that ask for a great deal are refused by every reader, in a process with little memory."""

import json
import subprocess
import sys

import pytest

READ_ALL = """
import json, resource, sys
from pathlib import Path
from carla_sensor_sim.scenario.config import load_scene
from carla_aeb_braking.evaluation.suites import load_suite
from carla_aeb_braking.policies.configuration import load_configuration
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.catalog import load_map
from carla_sensor_sim.rig.rig_file import load_rig

readers = {"map": lambda path: load_map(path).mesh(), "scene": load_scene, "rig": load_rig}
readers |= {"suite": load_suite, "parameters": load_configuration}
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (400 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for path in map(Path, sys.argv[1:]):
    try:
        readers[path.name.partition("-")[0]](path)
        print(json.dumps("accepted"))
    except (InputError, MemoryError, RecursionError) as error:
        print(json.dumps(f"{type(error).__name__}: {error}"))
"""


def numbered(template, count):
    return "".join(template.replace("#", str(number + 1)) for number in range(count))


def geometry(length, shape="<line/>", s=0):
    return f'<geometry s="{s}" x="0" y="0" hdg="0" length="{length}">{shape}</geometry>'


def section(lanes):
    right = numbered('<lane id="-#" type="driving"><width a="3"/></lane>', lanes)
    return f"<laneSection><right>{right}</right></laneSection>"


def xodr(plan=None, lanes=None, body=""):
    road = f"<planView>{plan or geometry(100)}</planView><lanes>{lanes or section(1)}</lanes>{body}"
    return f'<OpenDRIVE><road id="1">{road}</road></OpenDRIVE>'


def xosc(body):
    return f'<OpenSCENARIO><FileHeader revMajor="1" revMinor="1"/>{body}</OpenSCENARIO>'


def distribution(name, values):
    tag = "DeterministicSingleParameterDistribution"
    return f'<{tag} parameterName="{name}">{values}</{tag}>'


def variation(more):
    """Of 5,000 runs."""
    steps = '<DistributionRange stepWidth="1"><Range lowerLimit="1" upperLimit="5000"/></DistributionRange>'
    varied = distribution("a", steps) + more
    inner = f'<ScenarioFile filepath="varied.xosc"/><Deterministic>{varied}</Deterministic>'
    return xosc(f"<ParameterValueDistribution>{inner}</ParameterValueDistribution>")


def suite(template, repeats):
    family = "{name: a, scene: {title: $x}, sweep: {x: [" + "*t," * repeats + "]}}"
    return f"format: 1\ntemplates: &t {template}\nfamilies: [{family}]"


LONG = "x" * 100_000
DECLARED = '<ParameterDeclaration name="a" parameterType="double" value="1"/>'
SCENARIO = xosc(f"<ParameterDeclarations>{DECLARED}</ParameterDeclarations><Storyboard/>")
ONE_VALUE = '<DistributionSet><Element value="1"/></DistributionSet>'
RAIL = '<object type="barrier"><repeat length="10"/></object>'
# The name of a file starts with its reader.
FILES = {
    "map-long.xodr": (lambda: xodr(geometry(1e9)), "beyond the limit of 200000"),
    "map-elements.xodr": (lambda: xodr(body="<a/>" * 3_000_000), "more elements than the limit"),
    "map-tag.xodr": (lambda: xodr(body=f'<a b="{LONG * 170}"/>'), "over the limit of 16 MiB"),
    "map-defaults.xodr": (
        lambda: f'<!DOCTYPE OpenDRIVE [<!ATTLIST a b CDATA "{LONG}">]>' + xodr(body="<a/>" * 10_000),
        "default attributes are not supported",
    ),
    "map-namespace.xodr": (lambda: xodr(body=f'<a xmlns="{LONG}"/>'), "xmlns: longer than the limit"),
    "map-carried.xodr": (
        lambda: xodr(lanes=section(64) + '<laneSection s="1" singleSide="true"/>' * 8000),
        "lanes add up to more than the limit of 500000",
    ),
    "map-cubics.xodr": (
        lambda: xodr(geometry(5000, '<paramPoly3 bU="5000"/>') * 5000),
        "reference lines add up to more than the limit of 20000 km",
    ),
    "map-spirals.xodr": (
        lambda: xodr(numbered(geometry(1, '<spiral curvStart="0" curvEnd="999"/>', "#"), 1000)),
        "spirals add up to more than the limit of 200000 rad",
    ),
    "map-coil.xodr": (
        lambda: xodr(
            geometry(1000, '<arc curvature="0.5"/>'),
            body='<elevationProfile><elevation b="0.0005"/></elevationProfile>',
        ),
        "so many roads lie on one spot",
    ),
    "map-rails.xodr": (
        lambda: xodr(numbered(geometry(0.01, s="#e-2"), 1000), body=f"<objects>{RAIL * 1100}</objects>"),
        "barriers need more cross-sections than the limit",
    ),
    "scene-key.yaml": (lambda: f"format: 1\n? {LONG}\n: [{'1,' * 5000}]", "unknown key"),
    "rig-aliases.yaml": (lambda: f"a: &a {LONG}\nb: [{'*a,' * 1000}]", "more values than the limit"),
    "parameters-deep.yaml": (
        lambda: (
            "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} {'{a: ' * 28}*a{n}{'}' * 28}\n" for n in range(60))
        ),
        "nested deeper than the limit of 32",
    ),
    "suite-ranges.yaml": (lambda: suite("{from: 1, to: 9999, step: 1}", 12), "more values than the limit"),
    "suite-elements.xosc": (lambda: xosc("<a/>" * 1_000_000), "more elements than the limit of 1000000"),
    "suite-attributes.xosc": (lambda: xosc(f"<a{' b=' * 5_100_000}/>"), "more attributes than the limit"),
    "suite-values.xosc": (
        lambda: variation(numbered(distribution("p#", ONE_VALUE), 2000)),
        "more values than the limit of 3000000",
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "varied.xosc").write_text(SCENARIO)
    for name, (text, _) in FILES.items():
        (folder / name).write_text(text())
    command = [sys.executable, "-c", READ_ALL, *(folder / name for name in FILES)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return dict(zip(FILES, map(json.loads, lines), strict=True))


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_asks_too_much_is_refused_with_its_cause(outcomes, name):
    assert outcomes[name].startswith("InputError: ")
    assert FILES[name][1] in outcomes[name]
