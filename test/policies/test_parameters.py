from dataclasses import replace

import pytest
import yaml

from carla_aeb_braking.policies.configuration import load_configuration, values_read_by
from carla_aeb_braking.policies.parameters import ALL_PARAMETERS, AebParameters
from carla_sensor_sim.inputs.errors import InputError

HYSTERESIS_ONLY = {
    "warn_enter": 20,
    "warn_exit": 30,
    "brake_enter": 8,
    "brake_exit": 13,
    "close_min": 1,
    "warn_brake": 0.2,
    "brake_max": 0.9,
    "valid_min": 0.5,
    "bumper_offset": 0,
    "lidar_x_min": 2,
    "lidar_min_points": 4,
}


def load(tmp_path, text, *policies):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return load_configuration(tmp_path / "mine.yaml", policies)


def test_the_shipped_file_and_the_manual_list_every_parameter_with_its_default(repository):
    path = repository / "config" / "aeb_params.yaml"
    shipped = load_configuration(path)
    assert (shipped.policies, shipped.parameters, shipped.notes) == (("predictive",), AebParameters(), ())
    for name in ALL_PARAMETERS:
        assert f" {name}: " in path.read_text()
        assert f"`{name}`" in (repository / "docs/reference/parameter-file.md").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "warn_enter: 20",
        "\ufeff/**:\r\n  ros__parameters:\r\n    warn_enter: 2e1 # m\r\n",
        "{warn_enter: 20, bumper_offset: null, use_sim_time: true, start_type_description_service: true}",
        "aeb_controller_node: {ros__parameters: {warn_enter: '20.0'}}\n"
        "aeb_bridge_node:\n  ros__parameters:\n",
        "car: {aeb_controller_node: {ros__parameters: {warn_enter: 20}}}",
        "/car/aeb_controller_node: {ros__parameters: {warn_enter: 20}}",
        "/**: {ros__parameters: {warn_enter: 20}}\nsimulation_node: {ros__parameters: {seed: 3}}",
        "/**: {ros__parameters: {warn_enter: 20}}\n/a/planner: {ros__parameters: {warn_enter: 5}}",
        "/**: {ros__parameters: {warn_enter: 20}}\naeb_bridge_node: {ros__parameters: {warn_enter: 20.0}}",
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert load(tmp_path, text).parameters == AebParameters(warn_enter=20.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nwarn_entre: 20", "mine.yaml:2: warn_entre: unknown key; did you mean 'warn_enter'?"),
        ("brake_max: 1.5", "mine.yaml:1: brake_max: must be at most 1"),
        ("brake_exit: 5", "mine.yaml:1: brake_exit: must be more than brake_enter (7)"),
        ("warn_enter: .nan", "mine.yaml:1: warn_enter: expected a finite number"),
        ("format: 3", "mine.yaml:1: format: must be at most 2"),
        ("\npolicy: predictiv", "mine.yaml:2: policy: policy 'predictiv'"),
        ("polcy: none", "mine.yaml:1: polcy: unknown key; did you mean 'policy'?"),
        (
            "/**:\n  ros_parameters:\n    warn_enter: 20",
            "mine.yaml:2: /**.ros_parameters: unknown key; did you mean",
        ),
        ("aeb_controler_node: {ros__parameters: {warn_enter: 20}}", "did you mean 'aeb_controller_node'?"),
        ("warn_enter: 20\n/**: {ros__parameters: {warn_enter: 21}}", "differs from line 1"),
        ("warn_enter: {value: 20}", "mine.yaml:1: warn_enter"),
        ("thresholds: {warn_enter: 20}", "mine.yaml:1: thresholds"),
    ],
)
def test_a_broken_file_is_refused_by_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError) as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)


@pytest.mark.parametrize("version", ["", "format: 1\n"])
@pytest.mark.parametrize(("name", "value"), [*HYSTERESIS_ONLY.items(), ("brake_enter", 7)])
def test_a_version_1_file_with_a_threshold_and_no_policy_runs_hysteresis_and_says_so(
    tmp_path, capsys, version, name, value
):
    configuration = load(tmp_path, f"{version}{name}: {value}")
    assert configuration.policies == ("hysteresis",)
    assert getattr(configuration.parameters, name) == value
    assert "policy: hysteresis" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["", "peer_timeout: 2", "cruise_throttle: 0.4\nbumper_offset: null"])
def test_a_file_with_no_threshold_runs_the_default_in_silence(tmp_path, capsys, text):
    assert load(tmp_path, text).policies == ("predictive",)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("name", "value"), HYSTERESIS_ONLY.items())
@pytest.mark.parametrize(
    ("head", "flags"), [("format: 2", ()), ("policy: predictive", ()), ("", ("predictive",)), ("", ("none",))]
)
def test_a_parameter_that_the_policy_does_not_read_is_refused(tmp_path, head, flags, name, value):
    with pytest.raises(InputError, match=f"mine.yaml:2: {name}: is not read by the policy"):
        load(tmp_path, f"{head}\n{name}: {value}", *flags)


def test_one_of_several_policies_is_enough_to_read_a_parameter(tmp_path):
    _, hysteresis = load(tmp_path, "format: 2\nbrake_enter: 8", "predictive", "hysteresis").setups
    assert hysteresis.parameters.brake_enter == 8


def test_only_version_1_may_list_the_defaults_of_another_policy(tmp_path):
    listed = values_read_by("hysteresis", AebParameters(cruise_throttle=0.4))
    configuration = load(tmp_path, yaml.dump(listed | {"format": 1}), "predictive")
    assert configuration.parameters == AebParameters(cruise_throttle=0.4)
    with pytest.raises(InputError, match="is not read"):
        load(tmp_path, yaml.dump(listed), "predictive")


@pytest.mark.parametrize("policy", ["hysteresis", "predictive", "none"])
def test_a_dump_of_a_node_reads_back(tmp_path, policy):
    values = values_read_by(policy, AebParameters(valid_max=70.0)) | {"policy": policy, "use_sim_time": False}
    values = dict.fromkeys(HYSTERESIS_ONLY) | values
    configuration = load(tmp_path, yaml.dump({"/aeb_controller_node": {"ros__parameters": values}}))
    (setup,) = configuration.setups
    assert (setup.policy, configuration.notes) == (policy, ())
    assert replace(setup.parameters, tuning={}) == AebParameters(valid_max=70.0)
    assert setup.values == values_read_by(policy, AebParameters(valid_max=70.0))


def test_a_flag_comes_before_the_files_policy(tmp_path):
    assert load(tmp_path, "policy: none", "hysteresis").policies == ("hysteresis",)
