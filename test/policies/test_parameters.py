from dataclasses import fields

import pytest

from carla_aeb_braking.policies.parameters import AebParameters, load_parameters
from carla_sensor_sim.inputs.errors import InputError


def load(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return load_parameters(tmp_path / "mine.yaml")


def test_the_shipped_file_and_the_manual_list_every_parameter_with_its_default(repository):
    path = repository / "config" / "aeb_params.yaml"
    assert load_parameters(path) == AebParameters()
    for field in fields(AebParameters):
        assert f" {field.name}: " in path.read_text()
        assert f"`{field.name}`" in (repository / "docs" / "ros.md").read_text()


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
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert load(tmp_path, text) == AebParameters(warn_enter=20.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nwarn_entre: 20", "mine.yaml:2: warn_entre: unknown key; did you mean 'warn_enter'?"),
        ("brake_max: 1.5", "mine.yaml:1: brake_max: must be at most 1"),
        ("brake_exit: 5", "mine.yaml:1: brake_exit: must be more than brake_enter (7)"),
        ("warn_enter: .nan", "mine.yaml:1: warn_enter: expected a finite number"),
        ("format: 2", "mine.yaml:1: format: must be at most 1"),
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
