"""A map in words and as a picture."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from carla_sensor_sim.inputs.errors import InputError, quoted, suggestion
from carla_sensor_sim.road.lane_labels import LaneLabels, draw_legend
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.road.opendrive.lane_types import LaneMarking, LaneMarkingType, LaneType
from carla_sensor_sim.road.opendrive.network import NO_JUNCTION, Road
from carla_sensor_sim.wire.labels import CityObjectLabel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = ("png", "svg", "pdf")
_SURFACES = {
    CityObjectLabel.Terrain: ("verge", "#dfe9d3"),
    CityObjectLabel.Roads: ("road", "#555a61"),
    CityObjectLabel.Sidewalks: ("sidewalk", "#bdb6aa"),
}
_BARRIER_COLOUR = "#2f7fc1"
_UNPAINTED = (LaneMarkingType.NONE, LaneMarkingType.Curb, LaneMarkingType.Grass)
_AROUND_ROAD_M = 8.0
_LONGEST_ASPECT = 8.0


def describe(road_map: Map) -> str:
    roads, lanes = road_map.network.roads.values(), list(road_map.network.lanes(LaneType.Driving))
    signals = [landmark for landmark in road_map.get_all_landmarks() if not landmark.is_reference]
    lights = sum(signal.is_dynamic for signal in signals)
    rows = {
        "file": road_map.network.source,
        "roads": f"{len(roads)}, {sum(road.length for road in roads) / 1000:.2f} km in all",
        "driving lanes": f"{sum(lane.length for lane in lanes) / 1000:.2f} km",
        "junctions": len(road_map.get_junctions()),
        "lights": lights,
        "signs": len(signals) - lights,
        "spawn points": len(road_map.get_spawn_points()),
    }
    if road_map.sampled_sections:
        points = np.concatenate([sampled.borders.reshape(-1, 3) for sampled in road_map.sampled_sections])
        extents = zip(
            "xyz", points.min(axis=0).round(1) + 0.0, points.max(axis=0).round(1) + 0.0, strict=True
        )
        rows["extent"] = ", ".join(f"{axis} {low:.1f} to {high:.1f} m" for axis, low, high in extents)
    rows["geoReference"] = " ".join(road_map.geo_reference.proj.split()) or "none"
    return "\n".join([road_map.name, *(f"  {label:<14} {value}" for label, value in rows.items())])


def draw(road_map: Map, path: Path, road_id: str | None = None) -> None:
    """A view from above in CARLA's coordinates, of the whole map or of one road and what lies around it."""
    from matplotlib.figure import Figure

    kind = path.suffix[1:].lower()
    if kind not in _FORMATS:
        raise InputError(f"{path}: the name must end in a picture format; {suggestion(kind, _FORMATS)}")
    if not len(road_map.mesh()):
        raise InputError(f"{road_map.network.source}: has no lane with an area, so there is nothing to draw")
    road = None if road_id is None else _road(road_map, road_id)
    shown = [each.borders for each in road_map.sampled_sections if each.section.road is road]
    points = np.concatenate([each.reshape(-1, 3)[:, :2] for each in shown or [road_map.mesh().triangles]])
    low, high = points.min(axis=0), points.max(axis=0)
    width, height = high - low
    figure = Figure(
        figsize=(11, np.clip(10 * height / width + 1.2, 4.5, 11)), dpi=150, constrained_layout=True
    )
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
    _draw_surfaces(axes, road_map)
    _draw_marks(axes, road_map)
    _draw_places(axes, road_map)
    to_scale = max(width / height, height / width) < _LONGEST_ASPECT
    axes.set_aspect("equal" if to_scale else "auto", adjustable="datalim")
    title = road_map.name.encode(errors="replace").decode() + (f", road {road.id}" if road else "")
    axes.set_title(title.replace("$", r"\$") + ("" if to_scale else " (axes at different scales)"))
    axes.margins(0.02)
    if road:
        axes.dataLim.set_points(np.array([low - _AROUND_ROAD_M, high + _AROUND_ROAD_M]))
    axes.autoscale_view()
    axes.invert_yaxis()
    draw_legend(axes)
    figure.draw_without_rendering()
    roads = [each for each in road_map.network.roads.values() if each.junction_id == NO_JUNCTION]
    LaneLabels(axes, road_map.sampled_sections).draw(roads, road)
    picture = io.BytesIO()  # So that a failure leaves no half-written file.
    figure.savefig(picture, format=kind)
    path.write_bytes(picture.getvalue())


def _road(road_map: Map, road_id: str) -> Road:
    roads = {str(each.section.road.id): each.section.road for each in road_map.sampled_sections}
    if road_id not in roads:
        raise InputError(
            f"--road: {road_map.name} has no road {quoted(road_id)} with lanes; {suggestion(road_id, roads)}"
        )
    return roads[road_id]


def _draw_surfaces(axes: Axes, road_map: Map) -> None:
    from matplotlib.collections import PolyCollection

    mesh = road_map.mesh()
    layers = [(mesh.tags == tag, *style) for tag, style in _SURFACES.items()]
    layers.append((~np.isin(mesh.tags, list(_SURFACES)), "barrier", _BARRIER_COLOUR))
    for chosen, label, colour in layers:
        if chosen.any():
            outlines = list(mesh.triangles[chosen, :, :2])
            axes.add_collection(
                PolyCollection(outlines, color=colour, linewidth=0.3, snap=False, antialiased=False)
            )
            axes.plot([], [], color=colour, linewidth=6, label=label)
    axes.autoscale_view()


def _draw_marks(axes: Axes, road_map: Map) -> None:
    from matplotlib.collections import LineCollection

    solid: list[np.ndarray] = []
    broken: list[np.ndarray] = []
    for sampled in road_map.sampled_sections:
        section = sampled.section
        marks = [lane.marks for lane in section.lanes]
        marks.insert(len(section.right), section.centre_marks)
        for column, records in enumerate(marks):
            kind = records.record_at((section.start + section.end) / 2, LaneMarking()).type
            if kind not in _UNPAINTED:
                (broken if kind is LaneMarkingType.Broken else solid).append(sampled.borders[:, column, :2])
    axes.add_collection(LineCollection(solid, color="white", linewidth=0.4))
    axes.add_collection(LineCollection(broken, color="white", linewidth=0.4, linestyle=(0, (8, 8))))


def _draw_places(axes: Axes, road_map: Map) -> None:
    if poses := road_map.get_spawn_points():
        x, y, _ = np.array([tuple(pose.location) for pose in poses]).T
        forward_x, forward_y, _ = np.array([tuple(pose.get_forward_vector()) for pose in poses]).T
        arrow = {"scale": 9, "scale_units": "inches", "width": 0.0018, "pivot": "middle", "zorder": 3}
        axes.quiver(x, y, forward_x, -forward_y, color="#ffb000", **arrow)  # type: ignore[arg-type]
        axes.plot([], [], ">", color="#ffb000", label="spawn point")
    signals = [landmark for landmark in road_map.get_all_landmarks() if not landmark.is_reference]
    for is_dynamic, label, marker, colour in (
        (True, "light", "o", "#d62728"),
        (False, "sign", "s", "#6a3d9a"),
    ):
        places = [tuple(signal.transform.location) for signal in signals if signal.is_dynamic == is_dynamic]
        if places:
            axes.plot(*np.array(places).T[:2], marker, color=colour, markersize=3, label=label)
