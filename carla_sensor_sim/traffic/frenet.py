"""Where a script wants someone to be: a distance along a path, an offset from it, and a speed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from carla_sensor_sim.traffic.frenet_table import ALONG_MOTION, FRENET, TIME_SLACK_S, FrenetTable, shift_of
from carla_sensor_sim.traffic.paths import Path, PlanePose, StraightPath
from carla_sensor_sim.traffic.transitions import SHAPES


def _column(name: str) -> Any:
    def write(state: FrenetState, value: float) -> None:
        state.table.rows[name][state.index] = value

    return property(lambda state: state.table.rows[name].item(state.index), write)


class FrenetState:
    """One mover's row of a `FrenetTable`, as actions read and change it."""

    distance: float = _column("distance")
    travelled: float = _column("travelled")
    speed: float = _column("speed")
    acceleration: float = _column("acceleration")
    skew: float = _column("skew")
    """The mover faces this far to the right of the path, and straightens as it goes."""
    final_right: float = _column("shift_end")
    actor_id: int = _column("actor_id")

    def __init__(self, table: FrenetTable, centre: tuple[float, float] = (0.0, 0.0)) -> None:
        """Adds a mover that stands at the origin."""
        self.table, self.index, self.centre = table, len(table.rows), centre
        """How far the middle of the mover's box lies ahead of the reference point, and to its right."""
        self.braking: float | None = None
        """A deceleration that the test driver holds with the pedal, in place of the speed. 0 coasts."""
        self._chosen = np.array([self.index])
        table.rows = np.asarray(np.append(table.rows, np.zeros(1, FRENET)), FRENET)
        table.paths.append(StraightPath(PlanePose(0.0, 0.0, 0.0)))
        self._write(centre_ahead=centre[0], centre_right=centre[1], sign=1.0, low=math.inf)
        self.put(self.path, 0.0, 0.0)
        self.set_speed(0.0)

    @property
    def _row(self) -> Any:
        return self.table.rows[self.index]

    def _write(self, **values: float) -> None:
        row = self._row
        for name, value in values.items():
            row[name] = value

    @property
    def path(self) -> Path:
        return self.table.paths[self.index]

    def put(self, path: Path, distance: float, right: float, skew: float = 0.0) -> None:
        if path is not self.path:
            self.table.paths[self.index] = path
            self._write(sign=path.sign, is_smooth=path.is_smooth, low=math.inf)
        self._write(distance=distance, skew=skew, facing=ALONG_MOTION)
        self._shift(right, right, 1.0, "linear", by_distance=False, costs_speed=False)

    def face(self, facing: int) -> None:
        """`AS_STATED` or `KEEPING_SKEW`, until it is next put somewhere."""
        self._write(facing=facing, kept_skew=self.skew)

    def change_speed(self, target: float, rate: float | None) -> None:
        self._write(target_speed=target, rate=rate or math.inf, profile_extent=0.0, stride=math.nan)
        self.braking = None

    def set_speed(self, speed: float, acceleration: float = 0.0) -> None:
        self.change_speed(speed, None)
        self.speed, self.acceleration = speed, acceleration

    def shape_speed(self, target: float, duration: float, shape: str) -> None:
        self.change_speed(target, None)
        self._write(profile_start=self.speed, profile_begins=self._row["time"])
        self._write(profile_extent=duration, profile_shape=SHAPES.index(shape))

    def retarget(self, target: float) -> None:
        """The change of speed that is under way goes on, towards this."""
        self._write(target_speed=target)

    def stride(self, distance: float, speed: float) -> None:
        """The next step covers this distance, and ends at this speed."""
        self.change_speed(speed, None)
        self._write(stride=distance)

    @property
    def is_changing_speed(self) -> bool:
        row = self._row
        return bool(row["profile_extent"] or abs(row["speed"] - row["target_speed"]) > TIME_SLACK_S)

    def shift_to(
        self, right: float, extent: float, shape: str, *, by_distance: bool = False, costs_speed: bool = False
    ) -> None:
        """With ``costs_speed`` the sideways speed is a part of the speed, and otherwise it is added."""
        self._shift(self.right(), right, extent, shape, by_distance, costs_speed)

    def _shift(
        self, start: float, end: float, extent: float, shape: str, by_distance: bool, costs_speed: bool
    ) -> None:
        begins = self._row["travelled" if by_distance else "time"]
        self._write(shift_start=start, shift_end=end, shift_begins=begins, shift_extent=extent)
        self._write(
            shift_shape=SHAPES.index(shape), shifts_by_distance=by_distance, shift_costs_speed=costs_speed
        )

    def set_right(self, right: float) -> None:
        self.put(self.path, self.distance, right, self.skew)

    @property
    def is_shifting(self) -> bool:
        progress = shift_of(self.table.rows, self.index, 0.0)[2]
        return progress < 1 - 1e-9 and bool(self._row["shift_start"] != self.final_right)

    def right(self, seconds_ahead: float = 0.0) -> float:
        return shift_of(self.table.rows, self.index, seconds_ahead)[0]

    def pose(self) -> PlanePose:
        """The place, facing along the path."""
        return self.path.pose_at(self.distance).moved(0.0, self.right())

    def motion(self) -> tuple[PlanePose, float, float]:
        """The place, facing as the mover does, and the velocity's x and y."""
        self.table.travel(self._chosen)
        row = self._row
        x, y, yaw, x_speed, y_speed = (float(row[name]) for name in ("x", "y", "yaw", "vx", "vy"))
        return PlanePose(x, y, yaw), x_speed, y_speed

    def pass_time(self, seconds: float) -> None:
        """Advances the speed and the shift, for a mover that covers the distance by its own means."""
        self.table.pass_time(self._chosen, seconds)
        self._write(step=0.0)
