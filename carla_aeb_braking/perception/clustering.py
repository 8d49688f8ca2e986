"""Groups points by the cells of a grid seen from above. Time grows linearly with the points."""

from __future__ import annotations

import functools
import math

import numpy as np

from carla_aeb_braking.perception.checks import as_cloud
from carla_sensor_sim.inputs.errors import InputError

MAX_CELLS = 4096 * 4096
_SIDES_AND_CORNERS = np.ones((3, 3), bool)


def height_band(points: np.ndarray | None, z_min: float, z_max: float) -> tuple[np.ndarray, np.ndarray]:
    """x and y, each (N,) float64, of the points strictly between two heights. They may be NaN or infinite."""
    if not z_min < z_max:
        raise InputError(f"z_min must be less than z_max, and they are {z_min} and {z_max}")
    cloud = as_cloud(points)
    z = np.ascontiguousarray(cloud[:, 2])
    inside = cloud.take(np.flatnonzero((z > float(z_min)) & (z < float(z_max))), axis=0)
    return inside[:, 0].astype(np.float64), inside[:, 1].astype(np.float64)


class Clusters:
    """Points in occupied cells that touch by a side or a corner.

    ``rows`` and ``columns`` are (N,) integers: each point's cell, in any grid. Clusters are numbered from 0,
    by their lowest row and then by their lowest column in that row.
    """

    def __init__(self, rows: np.ndarray, columns: np.ndarray) -> None:
        from scipy import ndimage  # It is slow to import, and many processes never get here.

        self.labels = np.empty(0, np.intp)
        """(N,): each point's cluster."""
        self.counts = np.empty(0, np.intp)
        """(C,): each cluster's points."""
        self._grid = np.zeros((1, 1), np.intp)
        if len(rows) == 0:
            return
        top, left = int(rows.min()), int(columns.min())
        shape = int(rows.max()) - top + 1, int(columns.max()) - left + 1
        if math.prod(shape) > MAX_CELLS:
            raise InputError(
                f"the points cover {shape[0]} x {shape[1]} cells, and the limit is {MAX_CELLS:,}: "
                "use larger cells or a shorter range"
            )
        cells = ((rows - top) * shape[1] + (columns - left)).astype(np.intp, copy=False)
        occupied = np.zeros(shape, bool)
        occupied.ravel()[cells] = True
        grid, count = ndimage.label(occupied, _SIDES_AND_CORNERS, output=np.intp)
        self.labels = grid.take(cells)
        self.labels -= 1
        self.counts = np.bincount(self.labels, minlength=count)
        self._grid = grid

    @functools.cached_property
    def cell_spans(self) -> np.ndarray:
        """(C,): the rows or the columns that each cluster covers, whichever are more."""
        filled = np.flatnonzero(self._grid != 0)
        owners = self._grid.take(filled) - 1
        return np.maximum(*(_spans(part, owners) for part in np.divmod(filled, self._grid.shape[1]))) + 1

    def means(self, values: np.ndarray) -> np.ndarray:
        """(C,) float64, from a value for each point."""
        return np.bincount(self.labels, values, len(self.counts)) / self.counts

    def spans(self, chosen: np.ndarray, *coordinates: np.ndarray) -> list[np.ndarray]:
        """For each (N,) coordinate, the greatest less the least in each cluster of a (C,) mask."""
        members = np.flatnonzero(chosen.take(self.labels))
        return [_spans(values.take(members), self.labels.take(members)) for values in coordinates]


def _spans(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """One for each label that occurs, in the labels' order."""
    if len(labels) == 0:
        return values
    # numpy sorts keys of up to 16 bits in linear time.
    order = labels.astype(np.min_scalar_type(labels.max())).argsort(kind="stable")
    counts = np.bincount(labels)
    starts = (counts.cumsum() - counts)[counts > 0]
    ordered = values.take(order)
    return np.maximum.reduceat(ordered, starts) - np.minimum.reduceat(ordered, starts)
