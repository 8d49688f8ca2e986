"""The agent block: a fixed number of slots of present, rel_x, rel_y (left), rel_yaw and rel_speed."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.checks import AGENT_SLOT_WIDTH

# A track is the mean of a vehicle's returns, so it lies somewhat behind the nearest of them.
_SAME_OBSTACLE_M = 2.0


def nearest_slots(motions: np.ndarray, count: int) -> np.ndarray:
    """(count, 5) float64 from (N, 4 or more) rows of x, y, vx and vy, nearest first.

    rel_yaw and rel_speed are the direction and the size of the velocity.
    """
    nearest = motions[np.hypot(motions[:, 0], motions[:, 1]).argsort(kind="stable")[:count]]
    x, y, vx, vy = nearest[:, :4].T
    slots = np.zeros((count, AGENT_SLOT_WIDTH))
    slots[: len(x)] = np.column_stack((np.ones(len(x)), x, y, np.arctan2(vy, vx), np.hypot(vx, vy)))
    return slots


def present(slots: np.ndarray) -> np.ndarray:
    return slots[:, 0] == 1.0


def add_obstacle(slots: np.ndarray, distance: float, corridor_halfwidth: float) -> None:
    """Writes an obstacle dead ahead into an empty slot or the farthest one, unless a slot accounts for it."""
    x, y = slots[:, 1], slots[:, 2]
    accounted_for = (x > 0) & (x <= distance + _SAME_OBSTACLE_M) & (np.abs(y) < corridor_halfwidth)
    ranges = np.where(present(slots), np.hypot(x, y), np.inf)
    if not accounted_for.any() and (ranges > distance).any():
        slots[ranges.argmax()] = 1.0, distance, 0.0, 0.0, 0.0
