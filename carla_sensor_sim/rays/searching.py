"""Binary search for kernels. numba's own ``np.searchsorted`` takes longer to compile."""

from __future__ import annotations

import numpy as np

from carla_sensor_sim.rays.compiling import kernel


@kernel(inner=True)
def count_below(ascending: np.ndarray, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
