import contextlib
import pickle
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from carla_aeb_braking.evaluation.suites import load_suite
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.scenario.config import SceneConfig
from carla_sensor_sim.scenario.stage import Stage


@pytest.fixture
def example(repository):
    return (repository / "examples" / "cut_in.xosc").read_text()


@pytest.fixture
def refusal(write):
    """The message, which must name the file and the line that holds ``at``."""

    def read(text, at, name="mine.xosc"):
        path = write(text, name)
        with pytest.raises(InputError) as caught:
            SceneConfig(str(path)).stage()
        line = next(number for number, row in enumerate(text.splitlines(), 1) if at in row)
        assert str(caught.value).startswith(f"{path}:{line}: "), caught.value
        return str(caught.value)

    return read


@pytest.mark.parametrize(
    ("old", "new", "at", "cause"),
    [
        ('filepath="straight"', 'filepath="../roads/gone.xodr"', "<LogicFile", "no such map file"),
        ("$Gap", "$Gab", "$Gab", "no parameter 'Gab' is declared; did you mean 'Gap'?"),
        ('value="34"', 'value="${$Gap + 1}"', "${$Gap + 1}", "depend on each other: Gap -> Gap"),
        ('value="34"', 'value="12,5"', "12,5", "must be a finite number"),
        ('value="34"', 'value="${__import__(1)}"', "__import__", "unknown word"),
        ('value="50"', 'value="500"', '"500"', "must be greaterThan 0.0 and lessOrEqual 130.0, not 500.0"),
        (
            "LaneChangeAction>",
            "LateralDriftAction>",
            "<LateralDrift",
            "<LateralDriftAction>: is not supported",
        ),
        ("<Init>", "<Init>\n<Later/>", "<Later", "<Later>: is not supported in <Init>"),
        ("<Init>", "<Init><Actions/>\n", "<Actions>", "takes only one"),
        ('laneId="-2"', 'laneId="-2" ofset="1"', "ofset", "did you mean 'offset'?"),
        ('laneId="-2"', 'laneID="-2"', "laneID", "'laneId' is missing; is 'laneID' meant for it?"),
        ('laneId="-2"', 'laneId="-9"', '"-9"', "road 1 has no lane -9"),
        ('"sinusoidal"', '"sine"', '"sine"', "'sine' is not supported"),
        ('Ref="CutIn"', 'Ref="Cutting"', "Cutting", "no event 'Cutting'"),
        ('<Private entityRef="Van"', '<Private entityRef="Vann"', "Vann", "no entity 'Vann'"),
        ('revMinor="1"', 'revMinor="9"', "revMinor", "reads versions 1.0 to 1.3, not 1.9"),
        (
            "<OpenSCENARIO>",
            '<!DOCTYPE a [<!ENTITY b "c">]>\n<OpenSCENARIO>',
            "ENTITY",
            "entities are not supported",
        ),
    ],
)
def test_a_fault_is_refused_with_its_file_its_line_and_its_cause(example, refusal, old, new, at, cause):
    assert old in example
    assert cause in refusal(example.replace(old, new), at)


def test_a_truncated_file_and_a_circle_of_parameters_are_located(x, example, refusal):
    assert "not well-formed XML" in refusal(example[: example.index("<Story ") + 9], "<Story ")
    circle = x.scenario(head=x.parameters(a="$b", b="${2 * $c}", c="$a"))
    assert "a -> b -> c -> a" in refusal(circle, 'name="c" parameterType')


def test_an_entity_with_no_position_is_refused(x, refusal):
    assert "'Other' is given no position" in refusal(x.scenario(init=x.ego()), '<ScenarioObject name="Other"')


def with_catalog(x, folder="cars", catalog="Cars", assignments=""):
    reference = x.tag("CatalogReference", assignments, catalogName=catalog, entryName="car")
    text = x.scenario(
        head=x.parameters(long=6) + x.tag("CatalogLocations/VehicleCatalog/Directory", path=folder)
    )
    return text.replace(x.car("Other"), x.tag("ScenarioObject", reference, name="Other"))


def test_a_catalog_is_found_by_its_name_and_takes_parameters(x, write, stage_of, refusal):
    car = re.search("<Vehicle.*</Vehicle>", x.car(""), re.DOTALL)[0].replace('length="4"', 'length="$length"')
    car = car.replace("<BoundingBox>", x.parameters(length=5) + "<BoundingBox>")
    write(x.document(x.tag("Catalog", car, name="Cars")), "my/cars/any name.xosc")
    assigned = x.tag("ParameterAssignments/ParameterAssignment", parameterRef="length", value="${$long + 1}")
    for assignments, length in (("", 5), (assigned, 7)):
        stage = stage_of(with_catalog(x, r"my\cars", assignments=assignments))
        assert 2 * stage.actors["Other"].bounding_box.extent.x == approx(length)
    assert "No such file or directory" in refusal(with_catalog(x), "<Directory")
    assert "no catalog 'Carz'" in refusal(with_catalog(x, "my/cars", "Carz"), "Carz")
    misspelt = with_catalog(x, "my/cars", assignments=assigned.replace("length", "lenght"))
    assert "did you mean 'length'?" in refusal(misspelt, "lenght")


@pytest.mark.parametrize(
    ("uses", "levels", "cause"), [(1, 1, "nests deeper"), (10, 6, "limit of 100000 elements")]
)
def test_catalog_entries_that_use_each_other_without_end_are_refused(x, write, uses, levels, cause):
    def position(level):
        reference = x.tag("TrajectoryRef/CatalogReference", catalogName="Lines", entryName=f"line{level}")
        return x.tag("TrajectoryPosition", reference, s=0)

    def entry(level, inside):
        return x.tag(
            "Trajectory",
            x.tag("Shape/Polyline", x.tag("Vertex/Position", inside) * max(uses, 2)),
            name=f"line{level}",
        )

    entries = "".join(entry(level, position(level + (uses > 1))) for level in range(levels))
    write(
        x.document(x.tag("Catalog", entries + entry(levels, x.lane(-1, 5)), name="Lines")), "lines/all.xosc"
    )
    head = x.tag("CatalogLocations/TrajectoryCatalog/Directory", path="lines")
    with pytest.raises(InputError, match=rf"all.xosc:\d+: .*{cause}"):
        load_suite(write(x.scenario(head=head, init=x.ego() + x.start("Other", position(0)))))


def test_what_cannot_change_the_outcome_gets_one_warning(x, write):
    def with_environment(inside):
        action = x.tag("GlobalAction/EnvironmentAction/Environment", inside, name="e")
        return x.scenario(x.act(x.event(action) + x.event(action, name="again")))

    [warning] = (
        load_suite(write(with_environment(x.tag("Weather/Wind", direction=0, speed=9))))
        .cases[0]
        .scene.warnings()
        .values()
    )
    assert re.search(r"mine.xosc:\d+: <Wind>: ignored", warning)


def test_the_scenario_runners_criteria_are_no_conditions(x, play):
    criterion = x.by_value(x.tag("ParameterCondition", parameterRef="", value="", rule="lessThan"))
    run = play(x.scenario(stop=criterion.replace('"c"', '"criteria_CollisionTest"') + x.after(0.5)))
    assert (run.truth.time_s, list(run.stage.scene.warnings())) == (0.5, [])


def test_a_variation_is_a_run_for_each_combination(x, write):
    write(
        x.scenario(
            head=x.parameters(Ego_speed_kph=1, a=1, b=2),
            init=x.ego("${$Ego_speed_kph / 3.6}") + x.start("Other", x.lane(-2, "$b")),
        )
    )
    sets = "".join(
        x.tag(
            "ParameterValueSet",
            "".join(x.tag("ParameterAssignment", parameterRef=k, value=v) for k, v in values.items()),
        )
        for values in ({"a": 5, "b": "${$a * 10}"}, {"a": 6, "b": 7})
    )
    together = x.tag("DeterministicMultiParameterDistribution/ValueSetDistribution", sets)
    path = write(
        x.variation(together + x.sweep("Ego_speed_kph", 0.3, 0.5, 0.1), "../mine.xosc"), "more/sweep.xosc"
    )
    cases = load_suite(path).cases
    assert [case.name for case in cases] == [
        f"sweep-{kph}kph-a_{a}" for a in (5, 6) for kph in (0.3, 0.4, 0.5)
    ]
    assert [case.speed_kph for case in cases[:3]] == [0.3, 0.4, 0.5]
    assert (cases[0].family, cases[0].scene.target, cases[0].scene.scenery) == ("sweep", "Other", False)
    assert pickle.loads(pickle.dumps(cases)) == cases
    stage = SceneConfig(str(path), case=cases[0].name).stage()
    assert stage.actors["Other"].get_location().x == approx(51)
    assert [case.name for case in load_suite(path.parents[1]).cases][:2] == ["mine", "more.sweep-0.3kph-a_5"]
    with pytest.raises(InputError, match="holds 6 runs, so choose a case"):
        SceneConfig(str(path)).scene()


def test_a_bad_variation_is_located(x, write, refusal):
    write(x.scenario(head=x.parameters(a=1, b=2)))
    for distributions, base, at, cause in (
        (x.sweep("a", 0, 1e12, 1), "mine.xosc", "stepWidth", "limit of 100000 runs"),
        (x.sweep("a", 0, 1000, 1) + x.sweep("b", 1, 100, 1), "mine.xosc", '"b"', "limit of 100000 runs"),
        (x.sweep("a", 0, 1, 0), "mine.xosc", "stepWidth", "do not lead"),
        (x.sweep("c", 1, 1, 1), "mine.xosc", "stepWidth", "no parameter 'c'"),
        (x.sweep("a", 1, 1, 1), "gone.xosc", "gone", "cannot be read"),
        (x.sweep("a", 1, 1, 1), "sweep.xosc", "sweep.xosc", "is not a scenario"),
    ):
        assert cause in refusal(x.variation(distributions, base), at, "sweep.xosc")


def test_a_file_as_version_1_0_and_windows_write_it_reads_the_same(example, write, tmp_path):
    old = (
        example.replace('revMinor="1"', 'revMinor="0"')
        .replace('name="Gap"', 'name="$Gap"')
        .replace('"true"', '"1"')
    )
    (tmp_path / "OLD.XOSC").write_bytes(old.replace("UTF-8", "UTF-16").replace("\n", "\r\n").encode("utf-16"))
    assert SceneConfig(str(tmp_path / "OLD.XOSC")).scene() == SceneConfig(str(write(example))).scene()


@pytest.fixture(scope="module")
def busy(x, repository):
    """The example, with most other kinds of action and position added to it."""
    line = "".join(x.tag("Vertex", x.tag("Position", x.lane(-1, s)), time=s / 100) for s in (50, 70))
    bend = x.tag("ClothoidSpline/ClothoidSplineSegment", curvatureStart=0, curvatureEnd=0.1, length=9)
    timing = x.tag("Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
    actions = [
        x.tag(
            "RoutingAction/FollowTrajectoryAction",
            x.tag("Trajectory/Shape", shape)
            + x.tag("TimeReference", when)
            + x.tag("TrajectoryFollowingMode", followingMode="follow"),
            initialDistanceOffset=1,
        )
        for shape, when in ((x.tag("Polyline", line), timing), (bend, x.tag("None")))
    ]
    offset = x.tag("LaneOffsetActionDynamics", maxLateralAcc=1, dynamicsShape="cubic")
    offset += x.tag("LaneOffsetTarget/RelativeTargetLaneOffset", entityRef="Ego", value=1)
    meeting = x.tag("TargetPositionMaster", x.lane(-2, 90)) + x.tag(
        "TargetPosition/WorldPosition", x=120, y=-3
    )
    actions += [
        x.tag("LateralAction/LaneOffsetAction", offset, continuous="true"),
        x.tag(
            "SynchronizeAction", meeting + x.tag("FinalSpeed/AbsoluteSpeed", value=3), masterEntityRef="Ego"
        ),
        x.tag(
            "LongitudinalAction/LongitudinalDistanceAction",
            entityRef="Ego",
            timeGap=2,
            freespace="true",
            continuous="true",
        ),
        x.tag("RoutingAction/AcquirePositionAction/Position", x.lane(-2, 400)),
    ]
    events = "".join(
        x.event(x.tag("PrivateAction", action), x.after(index / 10)) for index, action in enumerate(actions)
    )
    events += x.event(x.speed(9, "cubic", "distance", 5), x.after(0.6))
    text = (repository / "examples" / "cut_in.xosc").read_text()
    return text.replace("</Story>", x.act(events, "Van") + "</Story>")


VALUES = [
    "",
    "0",
    "-1",
    "1e-300",
    "9999999",
    "-9999999",
    "1e308",
    "nan",
    "$Gap",
    "$",
    "${1/0}",
    "Ego",
    "Van",
    "true",
    "rate",
    "step",
]


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_plays_or_is_refused_with_its_name(busy, write, map_named, random):
    text = busy
    for _ in range(random.randint(1, 2)):
        pattern, news = random.choice(
            [(r'(?<==")[^"]*', VALUES)] * 4 + [(r"<(\w+)[^<>]*(/>|></\1>)", ["", r"\g<0>\g<0>"])]
        )
        found = random.choice(list(re.finditer(pattern, text)))
        text = text[: found.start()] + found.expand(random.choice(news)) + text[found.end() :]
    path = write(text)
    with only_located(path):
        stage = Stage(SceneConfig(str(path)).scene(), map_named("straight"), rig=Rig())
        step = stage.step()
        while not step.truth.ending and step.truth.time_s < 0.8:
            step = stage.step()


@contextlib.contextmanager
def only_located(path):
    try:
        yield
    except InputError as error:
        if not re.match(rf"{re.escape(str(path))}:\d+: ", str(error)):
            raise


def test_a_variation_makes_a_case_at_values_that_it_does_not_list(x, write):
    write(x.scenario(head=x.parameters(Ego_speed_kph=1), init=x.ego("${$Ego_speed_kph / 3.6}")))
    suite = load_suite(write(x.variation(x.sweep("Ego_speed_kph", 10, 20, 10), "mine.xosc"), "sweep.xosc"))
    (family,) = suite.families
    assert [family.case(values) for values in family.space] == list(suite.cases)
    case = family.case({"Ego_speed_kph": 12.25})
    assert (case.name, case.speed_kph) == ("sweep-12.25kph", 12.25)
    with pytest.raises(InputError, match=r"mine.xosc:\d+: .*no parameter 'Ego_sped_kph'"):
        family.case({"Ego_sped_kph": 1})
