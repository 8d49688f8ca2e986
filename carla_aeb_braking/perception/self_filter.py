"""Takes the car's own body out of its lidar's cloud."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.checks import as_cloud, check_finite, check_not_negative
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError


def remove_own_returns(
    points: np.ndarray | None,
    front_m: float,
    rear_m: float,
    width_m: float,
    mount: Transform | None = None,
    margin_m: float = 0.1,
) -> np.ndarray:
    """The rows of an (N, 4) cloud that are finite and lie outside the car's outline, seen from above.

    The outline reaches ``front_m`` ahead of the car's origin and ``rear_m`` behind it, and ``margin_m``
    further all round for range noise. ``mount`` is the lidar's pose on the car; by default, the origin.
    """
    check_finite(front_m=front_m, rear_m=rear_m)
    check_not_negative(width_m=width_m, margin_m=margin_m)
    if front_m + rear_m < 0:
        raise InputError(f"front_m and rear_m add up to the car's length, and are {front_m} and {rear_m}")
    mount = mount or Transform()
    if not mount.is_finite():
        raise InputError(f"the lidar's mount must be finite, not {mount}")
    cloud = as_cloud(points)
    x, y, z = (cloud[:, axis].astype(np.float64) for axis in range(3))
    with np.errstate(invalid="ignore"):
        ahead, right = (x * row[0] + y * row[1] + z * row[2] + row[3] for row in mount.matrix()[:2])
    outside = (ahead > front_m + margin_m) | (ahead < -rear_m - margin_m)
    outside |= np.abs(right) > width_m / 2 + margin_m
    return cloud.compress(outside & np.isfinite(ahead), axis=0)
