import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.yaml_file import MAX_BYTES, Value, parse_yaml, read_yaml


def plain(value):
    if isinstance(value.data, dict):
        return {key: plain(item) for key, item in value.data.items()}
    return [plain(item) for item in value.data] if isinstance(value.data, list) else value.data


trees = st.recursive(
    st.none() | st.text(max_size=8),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.text("abc 1:#", max_size=4), items),
    max_leaves=8,
)


@given(trees)
def test_reads_back_what_pyyaml_writes(tree):
    assert plain(parse_yaml(yaml.safe_dump(tree), "a.yaml")) == tree
    assert plain(Value.of(tree, "parameters")) == tree


@given(st.text("ab:-[]{},&*!|>'\"#%?<\\U0 \t\n", max_size=30) | st.binary(max_size=20))
def test_any_document_is_read_or_refused_by_name(document):
    try:
        assert parse_yaml(document, "a.yaml").source == "a.yaml"
    except InputError as error:
        assert str(error).startswith("a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "a.yaml"
    path.write_bytes(newline.join(["---", "name: Straße  ", "on: no", "---", ""]).encode(encoding))
    document = read_yaml(path)
    assert plain(document) == {"name": "Straße", "on": "no"}
    assert document.entries()["on"].line == 3


@pytest.mark.parametrize(
    "text",
    [
        "ego:\n  speed_kph: 50\t# town\n",
        "ego:\t\n  speed_kph:\t50\t\n",
        "ego: {speed_kph:\t50,\t}",
        '{\n\t"ego": {\n\t\t"speed_kph":\t50\n\t}\n}\n',
    ],
)
def test_a_tab_between_values_is_a_space(text):
    assert plain(parse_yaml(text, "a.yaml")) == {"ego": {"speed_kph": "50"}}


def test_a_tab_inside_a_text_is_kept(tmp_path):
    (tmp_path / "a.json").write_text('{"title": "a\tb"}')
    assert plain(read_yaml(tmp_path / "a.json")) == {"title": "a\tb"}


def test_a_merge_yields_to_the_mappings_own_keys_and_to_earlier_bases():
    text = "a: &a {x: '1', y: '1'}\nb: &b {y: '2', z: '2'}\nc: {<<: [*a, *b], x: '3'}"
    assert plain(parse_yaml(text, "a.yaml")) == yaml.safe_load(text)


def test_an_alias_means_the_last_anchor_of_its_name():
    """As in example 7.1 of YAML 1.2."""
    document = parse_yaml("[&x first, *x, &x [second], *x]", "a.yaml")
    assert plain(document) == ["first", "first", ["second"], ["second"]]


@pytest.mark.parametrize("text", ["ego: {driver:}", "{a:, b: c}", "%YAML 1.3\n---\na: b"])
def test_what_pyyaml_reads_and_libyaml_does_not_still_opens(text):
    assert plain(parse_yaml(text, "a.yaml")) == yaml.safe_load(text)


def test_an_error_names_the_line_and_the_path():
    speed = parse_yaml("actors:\n  - name: a\n    speed: [1]\n", "a.yaml").entries()["actors"].items()[0]
    with pytest.raises(InputError, match=r"^a.yaml:3: actors\[0\].speed: expected a single value"):
        speed.entries()["speed"].text()


ALIASES_OF_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("a: 1\na: 2", "a.yaml:2: a: given twice; the first is on line 1"),
        ("a: 1\n---\nb: 2", "a.yaml:3: a second YAML document"),
        ("a:\n\tb: 1", "a.yaml:2: not valid YAML.*a tab in the indentation"),
        ('a: "C:\\U99999999"', "a.yaml.*not valid YAML"),
        ('a: "C:\\U00110000"', "a.yaml.*not valid YAML"),
        ("a: &a [*a]", "a.yaml:1: a\\[0\\]: \\*a names no finished anchor"),
        ("a: 1\nb: *c", "a.yaml:2: b: \\*c names no finished anchor"),
        (b"a: \xe9t\xe9", r"byte \d: not UTF-8"),
        pytest.param("[" * 400_000 + "]" * 400_000, "a.yaml:1: .*nest", id="brackets"),
        pytest.param("- " * 400_000, "nested deeper than the limit of 32", id="dashes"),
        pytest.param(ALIASES_OF_ALIASES, "more values than the limit", id="aliases"),
    ],
)
def test_a_bad_document_is_refused_with_its_place_and_cause(document, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(document, "a.yaml")


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.yaml: cannot be read: No such file"):
        read_yaml(tmp_path / "a.yaml")
    (tmp_path / "a.yaml").write_bytes(b"#" * (MAX_BYTES + 1))
    with pytest.raises(InputError, match="larger than the limit of 1 MiB"):
        read_yaml(tmp_path / "a.yaml")
