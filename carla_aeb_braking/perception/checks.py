"""The arrays and numbers that perception accepts. Anything else is refused, never read as a clear road."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from carla_sensor_sim.inputs.errors import InputError

AGENT_SLOT_WIDTH = 5
"""present, rel_x, rel_y, rel_yaw, rel_speed."""
_NUMBER = (float, int, np.floating, np.integer)


def check_positive(**values: float) -> None:
    for name, value in values.items():
        if not (isinstance(value, _NUMBER) and 0 < value < math.inf):
            raise InputError(f"{name} must be a finite number more than 0, not {value!r}")


def check_not_negative(**values: float) -> None:
    """Infinity is allowed: it switches a limit off."""
    for name, value in values.items():
        if not (isinstance(value, _NUMBER) and value >= 0):
            raise InputError(f"{name} must be a number, 0 or more, not {value!r}")


def check_finite(**values: float) -> None:
    for name, value in values.items():
        if not (isinstance(value, _NUMBER) and math.isfinite(value)):
            raise InputError(f"{name} must be a finite number, not {value!r}")


def check_share(**values: float) -> None:
    for name, value in values.items():
        if not (isinstance(value, _NUMBER) and 0 <= value <= 1):
            raise InputError(f"{name} must be from 0 to 1, not {value!r}")


def check_count(**values: int) -> None:
    for name, value in values.items():
        if not (isinstance(value, int | np.integer) and value >= 0):
            raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}")


def as_numbers(value: Any, name: str) -> np.ndarray:
    """An array of booleans, integers or floats, not copied. None is empty."""
    try:
        array = np.asarray(() if value is None else value)
    except ValueError:
        raise InputError(f"{name} must be an array of numbers, and its rows differ in length") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} must be an array of numbers, not {type(value).__name__} of {array.dtype}")
    return array


def as_finite(value: Any, name: str) -> np.ndarray:
    """A float64 copy."""
    array = as_numbers(value, name).astype(np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array


def as_rows(value: Any, name: str, *widths: int) -> np.ndarray:
    """(N, one of the widths), not copied."""
    array = as_numbers(value, name)
    if array.ndim == 2 and array.shape[1] in widths:
        return array
    if array.ndim and len(array) == 0:
        return np.empty((0, widths[0]))
    shapes = " or ".join(f"(N, {width})" for width in widths)
    raise InputError(f"{name} must have the shape {shapes}, not {array.shape}")


def as_cloud(points: Any) -> np.ndarray:
    """(N, 4) or (N, 3). Rows with NaN or infinity stay in, and fail every test of position."""
    cloud = as_rows(points, "the lidar cloud", 4, 3)
    positions = cloud[:, :3]
    if not np.isfinite(positions[:1]).all() and not np.isfinite(positions).all(axis=1).any():
        raise InputError(f"none of the lidar cloud's {len(cloud)} points is finite")
    return cloud


def as_picture(image: Any) -> np.ndarray:
    """(H, W, 3) uint8 RGB, from grey, RGB or RGBA. With no frame, H and W are 0."""
    array = as_numbers(image, "the camera image")
    if array.size == 0:
        return np.empty((0, 0, 3), np.uint8)
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise InputError(f"the camera image must have the shape (H, W, 3) or (H, W, 4), not {array.shape}")
    colors = array[:, :, :3]
    if colors.dtype != np.uint8:
        least, most = colors.min(), colors.max()
        if not -1 < least <= most < 256:
            raise InputError(f"the camera image must hold values from 0 to 255, not from {least} to {most}")
        # Resampling takes a 0 to 1 image a little past both ends.
        scale = 255.0 if colors.dtype.kind in "bf" and most < 2 else 1.0
        colors = np.rint(colors * scale).clip(0, 255).astype(np.uint8)
    return np.broadcast_to(colors, (*colors.shape[:2], 3))


def as_slots(agents: Any, count: int, name: str = "agents") -> np.ndarray:
    """A (count, 5) float64 copy of a block that is flat or in rows."""
    block = as_finite(agents, name)
    if block.shape not in ((count * AGENT_SLOT_WIDTH,), (count, AGENT_SLOT_WIDTH)):
        raise InputError(
            f"{name} must hold max_tracked_agents = {count} slots of {AGENT_SLOT_WIDTH} numbers, "
            f"not an array of shape {block.shape}"
        )
    return block.reshape(count, AGENT_SLOT_WIDTH)


def as_signal(traffic_light: Any) -> np.ndarray:
    """(2,) float64: should_stop and the distance. With fewer than two values there is no signal."""
    signal = as_finite(traffic_light, "traffic_light")
    if signal.size > 2:
        raise InputError(f"traffic_light must be [should_stop, distance_m], not of shape {signal.shape}")
    return signal.ravel() if signal.size == 2 else np.zeros(2)
