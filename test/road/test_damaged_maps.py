"""Elements and attributes that are lost, repeated or out of place give a usable map or a located error."""

import random
import re
from xml.etree import ElementTree

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.road.map import Map

FURNITURE = """
<link><successor elementType="junction" elementId="9"/></link>
<type s="0"><speed max="50" unit="km/h"/></type>
<signals><signal id="1" s="5" t="5"><validity fromLane="-1" toLane="-1"/>
<positionRoad roadId="2" s="1"/></signal>
<signalReference id="1" s="2"/></signals>
<objects><object type="wall" t="5"><repeat length="9"/></object>
<object id="3" name="Speed_30" s="1"/></objects>
"""
JUNCTION = """
<junction id="9"><connection incomingRoad="1" connectingRoad="2" contactPoint="start">
<laneLink from="-1" to="-1"/>
</connection><controller id="4"/></junction><controller id="4"><control signalId="1"/></controller>
"""


def damaged(text, chance):
    root = ElementTree.fromstring(text)
    for _ in range(chance.randint(1, 3)):
        pairs = [(parent, child) for parent in root.iter() for child in parent]
        (parent, child), (_, other) = chance.choice(pairs), chance.choice(pairs)
        change = chance.choice(["lose", "repeat", "misplace", "lose an attribute"])
        if change == "lose":
            parent.remove(child)
        elif change != "lose an attribute":
            (parent if change == "repeat" else other).append(
                ElementTree.fromstring(ElementTree.tostring(child))
            )
        elif child.attrib:
            del child.attrib[chance.choice(sorted(child.attrib))]
    return ElementTree.tostring(root)


def test_a_damaged_map_is_usable_or_refused_with_its_place(xodr):
    walk = xodr.lane(1, '<height inner="0.1"/><link><predecessor id="1"/></link>', "sidewalk")
    lanes = xodr.section() + xodr.section(walk, "", s=5, attributes='singleSide="true"')
    first = xodr.road(1, length=10, lanes=lanes, body=FURNITURE + xodr.elevation(0, 0.01))
    second = xodr.road(2, '<spiral curvStart="0" curvEnd="0.1"/>', 5, (10, 0, 0), attributes='junction="9"')
    text, errors = xodr.text(first, second, JUNCTION), []
    for seed in range(100):
        try:
            road_map = Map("damaged.xodr", damaged(text, random.Random(seed)))
        except InputError as error:
            errors.append(str(error))
            continue
        assert np.isfinite(road_map.mesh().triangles).all()
        for start, end in road_map.get_topology():
            assert all(point.transform.is_finite() for point in (start, end, *start.next(7)))
            assert all(mark.transform.is_finite() for mark in start.get_landmarks(20))
        assert all(junction.bounding_box.extent.x >= 0 for junction in road_map.get_junctions())
    assert 5 < len(errors) < 95
    assert [error for error in errors if not re.match(r"damaged.xodr:\d+: <\w+>: ", error)] == []
