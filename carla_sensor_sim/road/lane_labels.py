"""What a scene's position is written with, on a map's picture: road ids, lane ids and marks of s."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from carla_sensor_sim.road.mesh.sampling import SampledSection
from carla_sensor_sim.road.opendrive.lane_types import LaneType
from carla_sensor_sim.road.opendrive.network import Lane, Road

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARK_COLOUR = "#3f9bf0"
_STYLES: dict[str, dict[str, Any]] = {
    "road id": {
        "color": "black",
        "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0.4},
    },
    "lane id": {
        "color": "white",
        "bbox": {"boxstyle": "square,pad=0.05", "facecolor": "#1b1d20", "linewidth": 0},
    },
    "s (m)": {
        "color": "#0b4f9e",
        "style": "italic",
        "bbox": {"pad": 0.3, "facecolor": "#eef4e6", "linewidth": 0},
    },
}
# The sizes are in points.
_ROAD_SIZE, _S_SIZE, _LANE_SIZES = 7.0, 6.0, (6.0, 8.0)
_BETWEEN_MARKS, _BETWEEN_LANE_IDS = 26.0, 150.0
_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
"""Of a stretch, where a label is tried in turn."""
_MOST_ROADS = 300


def draw_legend(axes: Axes) -> None:
    """The name of each kind of label is set as those labels are."""
    for kind in _STYLES:
        axes.plot([], [], linestyle="", label=kind)
    for text in axes.legend(loc="upper left", bbox_to_anchor=(1.0, 1.0), frameon=False).get_texts():
        text.set(**_STYLES.get(text.get_text(), {}))


class LaneLabels:
    """Draws on axes whose limits and size are final. A label that finds no free place is left out."""

    def __init__(self, axes: Axes, sections: Iterable[SampledSection]) -> None:
        self._axes, self._taken = axes, np.zeros((0, 4))
        self._sections: dict[Road, list[SampledSection]] = {}
        for sampled in sections:
            self._sections.setdefault(sampled.section.road, []).append(sampled)
        self._points_per_pixel = 72 / axes.figure.dpi

    def draw(self, roads: Sequence[Road], detailed: Road | None) -> None:
        """``detailed`` comes first, and has all its lanes named. With none, all driving lanes are."""
        roads = sorted(
            self._sections.keys() & {*roads, detailed},
            key=lambda r: (r is not detailed, -r.length, str(r.id)),
        )
        for road in roads[:_MOST_ROADS]:
            if road is not detailed:  # The title names that one.
                self._label("road id", str(road.id), _ROAD_SIZE, self._beside(road))
        for road in roads[:_MOST_ROADS] if detailed is None else roads[:1]:
            self._mark_s(road)
            for sampled in self._sections[road]:
                for column, lane in enumerate(sampled.section.lanes):
                    if road is detailed or lane.type is LaneType.Driving:
                        self._name_lane(sampled, column, lane)

    def _beside(self, road: Road) -> Iterator[np.ndarray]:
        """Off its edges, so that the id hides no lane, and failing that on the road."""
        for share, side in itertools.product(_SHARES[:5], (0, -1)):
            yield self._outside(road, share * road.length, side, _ROAD_SIZE * (0.5 + 0.3 * len(str(road.id))))
        yield self._across(road, road.length / 2).mean(axis=0)

    def _mark_s(self, road: Road) -> None:
        scale = max(sum(map(self._drawn_length, self._sections[road])) / road.length, 1e-9)
        steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
        step = next(step for step in steps if step * scale >= _BETWEEN_MARKS)
        marks = range(0, math.floor(road.length + 1e-6) + 1, step)
        for s in marks if len(marks) > 1 else ():  # One alone does not show which way s grows.
            reach = _S_SIZE * (0.6 + 0.3 * len(str(s)))
            self._label("s (m)", str(s), _S_SIZE, (self._outside(road, s, side, reach) for side in (-1, 0)))
            line = self._in_metres(self._across(road, s)[[0, -1]])
            self._axes.plot(
                *line.T, color=_MARK_COLOUR, linewidth=0.5, zorder=2.5, scalex=False, scaley=False
            )

    def _name_lane(self, sampled: SampledSection, column: int, lane: Lane) -> None:
        section, length = sampled.section, self._drawn_length(sampled)
        if length < _LANE_SIZES[1] and len(self._sections[section.road]) > 1:
            return
        count = math.ceil(length / _BETWEEN_LANE_IDS)
        for part in range(count):
            places = (section.start + lane.length * (part + share) / count for share in _SHARES)
            spans = [self._borders(sampled, s)[column : column + 2] for s in places]
            widths = [math.dist(*span) for span in spans]
            wide = (
                span.mean(axis=0)
                for span, width in zip(spans, widths, strict=True)
                if width > max(widths) / 2
            )
            self._label("lane id", str(lane.id), float(np.clip(0.85 * max(widths), *_LANE_SIZES)), wide)

    def _label(self, kind: str, text: str, size: float, places: Iterable[np.ndarray]) -> None:
        half = size * np.array([0.32 * len(text) + 0.15, 0.6]) + (1.5 if kind == "road id" else 0.0)
        frame = self._axes.bbox.get_points() * self._points_per_pixel
        for place in places:
            low, high = place - half, place + half
            is_inside = (low >= frame[0]).all() and (high <= frame[1]).all()
            if is_inside and not ((low < self._taken[:, 2:]) & (high > self._taken[:, :2])).all(axis=1).any():
                self._taken = np.vstack([self._taken, [*low, *high]])
                x, y = self._in_metres(place)
                style = {
                    "fontsize": size,
                    "ha": "center",
                    "va": "center_baseline",
                    "zorder": 4,
                    **_STYLES[kind],
                }
                self._axes.text(x, y, text.replace("$", r"\$"), in_layout=False, **style)
                return

    def _outside(self, road: Road, s: float, side: int, reach: float) -> np.ndarray:
        """Beyond the right edge for the side 0, and the left one for -1."""
        borders = self._across(road, s)
        outward = borders[side] - borders[-1 - side]
        return borders[side] + outward * reach / max(math.hypot(*outward), 1e-9)

    def _across(self, road: Road, s: float) -> np.ndarray:
        sections = self._sections[road]
        return self._borders(next((each for each in sections if s <= each.section.end), sections[-1]), s)

    def _borders(self, sampled: SampledSection, s: float) -> np.ndarray:
        """(lanes + 1, 2) float64: the lanes' borders from right to left, in points on the page."""
        row = float(np.interp(s, sampled.s, np.arange(len(sampled.s))))
        before, after = sampled.borders[[math.floor(row), math.ceil(row)], :, :2]
        return self._in_points(before + row % 1 * (after - before))

    def _drawn_length(self, sampled: SampledSection) -> float:
        line = self._in_points(sampled.borders[:, len(sampled.section.right), :2])
        return float(np.hypot(*np.diff(line, axis=0).T).sum())

    def _in_points(self, metres: np.ndarray) -> np.ndarray:
        return self._axes.transData.transform(metres) * self._points_per_pixel

    def _in_metres(self, points: np.ndarray) -> np.ndarray:
        return self._axes.transData.inverted().transform(points / self._points_per_pixel)
