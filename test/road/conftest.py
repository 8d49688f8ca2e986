"""Maps, small OpenDRIVE documents, and a plain ray cast straight down."""

import functools

import numpy as np
import pytest

from carla_sensor_sim.road.catalog import BUILT_IN, load_map
from carla_sensor_sim.road.map import Map

THIRD_PARTY = (
    "Town01",
    "Town03",
    "Ex_Line-Spiral-Arc_elevation_and_superelevation",
    "fabriksgatan_traffic_lights",
    "e6mini",
    "figure8_trafficlights",
    "Issue189",
    "scenariogeneration_three_way",
)


@pytest.fixture(scope="session")
def named_map(outside_data):
    @functools.cache
    def load(name):
        return load_map(name if name in BUILT_IN else outside_data(f"maps/{name}.xodr"))

    return load


@pytest.fixture(params=[*BUILT_IN, *THIRD_PARTY])
def any_map(request, named_map):
    return named_map(request.param)


class Xodr:
    """Writes OpenDRIVE from the few parts that a test cares about."""

    @staticmethod
    def lane(lane_id, body="", kind="driving", width='<width sOffset="0" a="4"/>', attributes=""):
        return f'<lane id="{lane_id}" type="{kind}" {attributes}>{width}{body}</lane>'

    def section(self, left=None, right=None, s=0, centre="", attributes=""):
        left, right = self.lane(1) if left is None else left, self.lane(-1) if right is None else right
        sides = f'<left>{left}</left><center><lane id="0">{centre}</lane></center><right>{right}</right>'
        return f'<laneSection s="{s}" {attributes}>{sides}</laneSection>'

    def road(self, road_id=1, shape="<line/>", length=100, at=(0, 0, 0), lanes=None, body="", attributes=""):
        place = f's="0" x="{at[0]}" y="{at[1]}" hdg="{at[2]}" length="{length}"'
        return (
            f'<road id="{road_id}" length="{length}" {attributes}>\n'
            f"<planView><geometry {place}>{shape}</geometry></planView>\n"
            f"<lanes>{self.section() if lanes is None else lanes}</lanes>\n{body}</road>\n"
        )

    @staticmethod
    def elevation(a=0, b=0, c=0):
        return f'<elevationProfile><elevation s="0" a="{a}" b="{b}" c="{c}" d="0"/></elevationProfile>'

    @staticmethod
    def text(*parts):
        return f"<OpenDRIVE>\n{''.join(parts)}</OpenDRIVE>"

    def map(self, *parts):
        return Map("test.xodr", self.text(*parts))


@pytest.fixture(scope="session")
def xodr():
    return Xodr()


@pytest.fixture(scope="session")
def surfaces_under():
    """For a mesh, a function from x and y to the (z, tag) of each triangle there, highest first."""

    def prepare(mesh):
        (left, near, _), (right, far, _) = (
            mesh.triangles.min(axis=1).T.copy(),
            mesh.triangles.max(axis=1).T.copy(),
        )

        def cast(x, y):
            rows = np.flatnonzero((left <= x) & (x <= right) & (near <= y) & (y <= far))
            corners = mesh.triangles[rows] - (x, y, 0)
            b, c = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
            weights = b[..., 0] * c[..., 1] - b[..., 1] * c[..., 0]
            hit = ((weights >= 0).all(axis=1) | (weights <= 0).all(axis=1)) & (
                abs(weights.sum(axis=1)) > 1e-9
            )
            heights = (weights * corners[..., 2]).sum(axis=1)[hit] / weights.sum(axis=1)[hit]
            return sorted(zip(heights.tolist(), mesh.tags[rows[hit]].tolist(), strict=True), reverse=True)

        return cast

    return prepare
