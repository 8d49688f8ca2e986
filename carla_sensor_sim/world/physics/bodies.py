"""The state of everything that can move or be hit, as one array of records for the kernels."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from carla_sensor_sim.geometry.materials import PLAIN_TINTS
from carla_sensor_sim.world.assets.models import Model
from carla_sensor_sim.world.assets.prop_shapes import PROP_SHAPES
from carla_sensor_sim.world.assets.shapes import SHAPES
from carla_sensor_sim.world.physics.walls import CLEARANCE

Body = Any
"""One record of `BODY`. Kernels read its fields as attributes, and Python by key."""

_TRACK = 0.85  # A share of the width.

# SI units and radians, in CARLA's frame. A name that ends in _deg is in degrees, to hand back exactly.
_NUMBERS = (
    # The build. A walker has no wheelbase, and a two-wheeler no track.
    *("half_length", "half_width", "height", "origin_height", "mass", "inertia", "wheelbase", "track"),
    # A vehicle's `VehicleDynamics`. The recorded car's brakes lag, and have no rate.
    *("recorded_pull", "power", "most_pull", "top_speed", "engine_braking", "air_drag"),
    *("full_braking", "brake_rate"),
    # What a physics control makes of the vehicle model's forces.
    *("pull_scale", "drag_scale", "grip_scale"),
    # The way through a gantry. Other bodies have none.
    *("half_opening", "headroom"),
    # The commands. Braking is in m/s2, and the gear is 1 or -1.
    *("throttle", "steer", "wanted_braking", "hand_braking", "gear", "walk_vx", "walk_vy"),
    # Behind a dead time: what the pedal asks for, and what acts once `wanted_braking` has had its time.
    *("pedal_braking", "wanted_for_s", "next_braking"),
    *("goal_x", "goal_y", "goal_yaw_deg", "goal_vx", "goal_vy"),
    # What pushes it throughout the next tick, per unit of mass or inertia.
    *("push_x", "push_y", "push_z", "push_yaw"),
    # The point under the middle of the box, and how it moves.
    *("x", "y", "z", "yaw_deg", "cos_yaw", "sin_yaw", "vx", "vy", "vz", "yaw_rate", "ax", "ay", "az"),
    "rolled",  # How far its wheels have turned forward, in metres.
    "travelled",  # Metres since it last stood, which give a walker's or a rider's posture.
    # What the brakes have built up, and what they give in the present substep.
    *("brake_pressure", "braking"),
    # The whole body's tilt, what drives it, and the plane under the wheels.
    *("pitch", "roll", "pitch_rate", "roll_rate", "surge", "sway", "ground_z", "ground_pitch", "ground_roll"),
    # Where the present substep, the last look at the ground and the present tick began.
    *("last_x", "last_y", "last_vx", "last_vy", "probed_x", "probed_y", "probed_yaw_deg"),
    *("tick_vx", "tick_vy", "tick_vz"),
    # The bounds of all that the box covered in the present substep.
    *("low_x", "high_x", "low_y", "high_y"),
)
BODY = np.dtype(
    [
        *((name, np.float64) for name in _NUMBERS),
        # Front left, front right, rear left, rear right: the height of the ground, and its latest change.
        ("wheel_z", np.float64, 4),
        ("wheel_rise", np.float64, 4),
        ("id", np.int64),
        ("tag", np.int64),
        # The bits of CARLA's ``VehicleLightState``, and which of them something has set.
        ("lights", np.int64),
        ("set_lights", np.int64),
        ("tints", np.uint8, PLAIN_TINTS.shape),
        ("has_moved", np.bool_),
        ("wheeled", np.bool_),
        ("solid", np.bool_),
        ("simulated", np.bool_),
        ("gliding", np.bool_),
        # It glides where it can meet no free body and no wall, and its `wheel_z` is already that of its goal.
        ("remote", np.bool_),
        ("parked", np.bool_),
        ("at_constant_velocity", np.bool_),
        ("pushed", np.bool_),
        ("airborne", np.bool_),
        ("weightless", np.bool_),
    ],
    align=True,
)
_BYTES = np.dtype((np.void, BODY.itemsize))  # numpy copies these at a stroke, and records field by field.


def field_reader(*names: str) -> struct.Struct:
    """Unpacks numbers from a record's memory, many times sooner than by key. They are in `BODY`'s order."""
    layout = "="
    for name in names:
        layout += f"{8 * _NUMBERS.index(name) - struct.calcsize(layout)}xd"
    return struct.Struct(layout)


def new_body(actor_id: int, model: Model) -> np.ndarray:
    """(1,) `BODY`: a body at rest that has yet to be placed."""
    shape, rows = SHAPES[model.shape], np.zeros(1, BODY)
    rows["id"], rows["tag"], rows["mass"] = actor_id, shape.tag, model.mass
    length, width = shape.footprint * model.length, shape.footprint * model.width
    rows["half_length"], rows["half_width"], rows["height"] = length / 2, width / 2, model.height
    rows["origin_height"] = shape.origin_height * model.height
    rows["inertia"] = model.mass * (model.length**2 + model.width**2) / 12
    rows["wheelbase"] = shape.wheelbase * model.length
    rows["track"] = _TRACK * model.width if shape.wheels > 2 else 0.0
    rows["gear"], rows["simulated"], rows["parked"] = 1.0, True, True
    rows["half_opening"], rows["headroom"] = shape.opening * model.width / 2, shape.headroom * model.height
    rows["pull_scale"] = rows["drag_scale"] = rows["grip_scale"] = 1.0
    rows["wheeled"], rows["solid"] = shape.wheels > 0, True
    if model.shape in PROP_SHAPES and not shape.opening:
        # It rests on its corners as a car does on its wheels.
        rows["wheelbase"], rows["track"], rows["solid"] = length, width, model.height >= CLEARANCE
    return rows


class BodyTable:
    """Bodies in order of id."""

    rows: np.ndarray
    """(N,) `BODY`."""
    sweep_order: np.ndarray
    """(N,) int64: the rows as the broad phase last sorted them."""
    _room: np.ndarray
    _index: dict[int, int]

    def __init__(self) -> None:
        self._replace(np.zeros(0, BODY))

    def __getstate__(self) -> tuple[np.ndarray, np.ndarray]:
        """A copy needs a view of its own rows."""
        return self.rows, self.sweep_order

    def __setstate__(self, state: tuple[np.ndarray, np.ndarray]) -> None:
        self._replace(state[0])
        self.sweep_order = state[1]

    def __getitem__(self, actor_id: int) -> Body:
        return self.rows[self._index[actor_id]]

    def read(self, actor_id: int, fields: struct.Struct) -> tuple[float, ...]:
        return fields.unpack_from(self._memory, self._index[actor_id] * BODY.itemsize)

    def row_of(self, actor_id: int) -> int:
        """A kernel takes this and `rows` many times sooner than it takes one record."""
        return self._index[actor_id]

    def rows_of(self, actor_ids: np.ndarray) -> np.ndarray:
        """(N,) int64: the index in `rows` of each of (N,) ids, or -1 for one that has no body."""
        found = self._ids.searchsorted(actor_ids, "right") - 1
        return np.where(self._ids[found] == actor_ids, found, -1)

    def add(self, body: np.ndarray) -> None:
        count = len(self.rows)
        if count == len(self._room):  # Doubling it keeps the time to spawn N bodies in proportion to N.
            self._room = np.append(self._room, np.zeros(count + 1, _BYTES))
        self._room[count : count + 1], self._index[int(body["id"][0])] = body.view(_BYTES), count
        self._show(self._room[: count + 1].view(BODY), np.append(self._ids, body["id"]))

    def remove(self, actor_id: int) -> None:
        self._replace(np.delete(self.rows.view(_BYTES), self._index[actor_id]).view(BODY))

    def copy_with(self, actor_ids: Sequence[int]) -> BodyTable:
        """Of those bodies alone, in that order."""
        table = BodyTable()
        table._replace(self.rows[[self._index[actor_id] for actor_id in actor_ids]])
        return table

    def _replace(self, rows: np.ndarray) -> None:
        rows = np.asarray(rows, BODY)
        self._room = rows.view(_BYTES)
        self._index = {actor_id: index for index, actor_id in enumerate(rows["id"].tolist())}
        self._show(rows, rows["id"].copy())

    def _show(self, rows: np.ndarray, ids: np.ndarray) -> None:
        self.rows, self._ids, self._memory = rows, ids, rows.view(np.uint8).data
        self.sweep_order = np.arange(len(rows))
