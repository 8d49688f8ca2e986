import pytest

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.xml_file import parse_xml

ROAD = """<map xmlns="urn:a">
<road name="Straße" length=" 1e2 " id="2.5" x="nan" y="">
<a>hi</a><a/></road></map>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_elements_know_their_names_text_and_lines(encoding):
    root = parse_xml(f'<?xml version="1.0" encoding="{encoding}"?>{ROAD}'.encode(encoding), "a.xodr")
    road = root.require("road")
    assert (road.string("name"), road.number("length"), road.number("y", 7)) == ("Straße", 100, 7)
    assert [(found.line, found.text) for found in root.find_all("road/a")] == [(3, "hi"), (3, "")]


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (lambda road: road.number("x"), "attribute 'x' must be a finite number, not 'nan'"),
        (lambda road: road.integer("id"), "attribute 'id' must be a whole number"),
        (lambda road: road.number("s"), "attribute 's' is missing"),
        (lambda road: road.require("lanes"), "has no <lanes>"),
    ],
)
def test_an_error_names_the_file_line_and_element(read, cause):
    with pytest.raises(InputError, match=f"^a.xodr:2: <road>: {cause}"):
        read(parse_xml(ROAD, "a.xodr").require("road"))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b"", "a.xodr:1: not well-formed"),
        (b"<a>\n<b></a>", "a.xodr:2: <b>: not well-formed XML: mismatched tag"),
        (b'<?xml version="1.0" encoding="nonsense"?><a/>', "not well-formed"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entities are not supported"),
        (b"<a>" * 65, "nested deeper than the limit of 64"),
    ],
)
def test_a_bad_document_is_refused(document, message):
    with pytest.raises(InputError, match=message):
        parse_xml(document, "a.xodr")
