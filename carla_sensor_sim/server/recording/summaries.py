"""What a client can ask about a recording. Programs parse these texts, so their layout is CARLA's."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.inputs.files import MEBIBYTE
from carla_sensor_sim.server.recording.log_file import LogFile, LogFrame
from carla_sensor_sim.server.recording.packets import (
    ActorClass,
    Creation,
    PacketCursor,
    PacketKind,
    PhysicsRecord,
)

MAX_TEXT = 256 * MEBIBYTE
_LETTERS: dict[int, str] = {ActorClass.VEHICLE: "v", ActorClass.WALKER: "w", ActorClass.TRAFFIC_LIGHT: "t"}
_CATEGORIES = "hvwtoa"
_VECTOR = "({:g}, {:g}, {:g})"
_BOX = f"origin: {_VECTOR} extension: {_VECTOR}"
# For each packet, its heading, and a row's fields after the id.
_TABLE_TEXTS = {
    PacketKind.POSES: ("Positions", f"Location: {_VECTOR} Rotation: {_VECTOR}"),
    PacketKind.TRAFFIC_LIGHTS: ("State traffic lights", "state: {2} frozen: {0} elapsedTime: {1:g}"),
    PacketKind.CONTROLS: (
        "Vehicle animations",
        "Steering: {:g} Throttle: {:g} Brake: {:g} Handbrake: {} Gear: {}",
    ),
    PacketKind.WALKERS: ("Walker animations", "speed: {:g}"),
    PacketKind.VEHICLE_LIGHTS: ("Vehicle light animations", "{}"),
    PacketKind.STREET_LAMPS: (
        "Scene light changes",
        "enabled: {5} intensity: {0:g} RGB_color: ({1:g}, {2:g}, {3:g})",
    ),
    PacketKind.VELOCITIES: ("Dynamic actors", f"linear_velocity: {_VECTOR} angular_velocity: {_VECTOR}"),
    PacketKind.BOXES: ("Actor bounding boxes", _BOX),
    PacketKind.TRIGGER_VOLUMES: ("Actor trigger volumes", _BOX),
    PacketKind.LIGHT_TIMES: (
        "Traffic Light time events",
        "green_time: {:g} yellow_time: {:g} red_time: {:g}",
    ),
}
_VEHICLE_LIGHTS = (
    *("Position", "LowBeam", "HighBeam", "Brake", "RightBlinker", "LeftBlinker"),
    *("Reverse", "Fog", "Interior", "Special1", "Special2"),
)
_ENGINE = f"""\
   max_rpm = {{:g}}
   MOI = {{:g}}
   damping_rate_full_throttle = {{:g}}
   damping_rate_zero_throttle_clutch_engaged = {{:g}}
   damping_rate_zero_throttle_clutch_disengaged = {{:g}}
   use_gear_auto_box = {{}}
   clutch_strength = {{:g}}
   final_ratio = {{:g}}
   mass = {{:g}}
   drag_coefficient = {{:g}}
   center_of_mass = {_VECTOR}"""
_GEAR = "    gear {}: ratio {:g} down_ratio {:g} up_ratio {:g}"
_WHEEL = (
    "    wheel {}: tire_friction {:g} damping_rate {:g} max_steer_angle {:g} radius {:g}"
    f" max_brake_torque {{:g}} max_handbrake_torque {{:g}} position {_VECTOR}"
)


def file_info(log: LogFile, show_all: bool) -> str:
    """The frames in which an actor comes, goes or collides, or else all that every frame holds."""
    return _report(log, (_frame_text(frame, show_all) for frame in log))


def collisions(log: LogFile, first: str, second: str) -> str:
    """The start of each contact between two categories, which are letters of ``hvwtoa``."""
    for category in (first, second):
        if category not in _CATEGORIES:
            raise InputError(f"no category {quoted(category)}; expected one of {', '.join(_CATEGORIES)}")
    lines = [f"{'Time':>8} {'Types':>6} {'Id':>6} {'Actor 1':<35} {'Id':>6} {'Actor 2':<35}\n"]
    actors: dict[int, Creation] = {}
    touching: set[frozenset[int]] = set()
    for frame in log:
        actors.update((each.id, each) for each in frame.creations())
        before, touching, rows = touching, set(), frame.table(PacketKind.COLLISIONS)
        for ids, heroes in zip(rows["actors"].tolist(), rows["heroes"].tolist(), strict=True):
            is_new = frozenset(ids) not in before and frozenset(ids) not in touching
            touching.add(frozenset(ids))
            letters = [_LETTERS.get(actors[id].actor_class, "o") if id in actors else "o" for id in ids]
            fits = [f"a{letter}{'h' if hero else ''}" for letter, hero in zip(letters, heroes, strict=True)]
            orders = [(a, b) for a, b in ((0, 1), (1, 0)) if first in fits[a] and second in fits[b]]
            if is_new and orders:
                one, other = orders[0]
                names = [f"{id:>6} {actors[id].type_id if id in actors else '':<35}" for id in ids]
                lines.append(
                    f"{frame.seconds:8.0f}   {letters[one]} {letters[other]}  {names[one]} {names[other]}\n"
                )
    return _report(log, lines)


def blocked_actors(log: LogFile, min_seconds: float, min_centimetres: float) -> str:
    """Each time that a vehicle or a walker stayed near one place for long, the longest first."""
    names = {
        each.id: each.type_id
        for frame in log
        for each in frame.creations()
        if each.actor_class in (ActorClass.VEHICLE, ActorClass.WALKER)
    }
    ids = np.array(sorted(names), np.int64)
    places, since, until = np.full((len(ids), 3), np.inf), np.zeros(len(ids)), np.zeros(len(ids))
    stays: list[tuple[float, float, int]] = []

    def note(rows: np.ndarray) -> None:
        lasted = until[rows] - since[rows]
        rows = rows[(lasted > 0) & (lasted >= min_seconds)]
        stays.extend(
            zip((until - since)[rows].tolist(), since[rows].tolist(), ids[rows].tolist(), strict=True)
        )

    for frame in log:
        poses = frame.table(PacketKind.POSES)
        poses = poses[np.isin(poses["id"], ids)]
        rows = ids.searchsorted(poses["id"])
        has_left = np.linalg.norm(poses["location"] - places[rows], axis=1) >= min_centimetres
        note(rows[has_left])
        places[rows[has_left]], since[rows[has_left]] = poses["location"][has_left], frame.seconds
        until[rows] = frame.seconds
    note(np.arange(len(ids)))
    stays.sort(key=lambda stay: -stay[0])
    lines = (f"{start:8.0f} {id:>6} {names[id]:<35} {lasted:10.0f}\n" for lasted, start, id in stays)
    return _report(log, itertools.chain([f"{'Time':>8} {'Id':>6} {'Actor':<35} {'Duration':>10}\n"], lines))


def _report(log: LogFile, body: Iterable[str]) -> str:
    try:
        date = f"{datetime.datetime.fromtimestamp(log.unix_time):%m/%d/%y %H:%M:%S}"
    except (OverflowError, ValueError, OSError):
        date = "unknown"
    parts, size = [f"Version: {log.version}\nMap: {log.map_name}\nDate: {date}\n\n"], 0
    for part in body:
        parts.append(part)
        if (size := size + len(part)) > MAX_TEXT:
            raise InputError(f"{log.path}: the text would pass the limit of {MAX_TEXT // MEBIBYTE} MiB")
    frames = log[-1].number if len(log) else 0
    return "".join([*parts, f"\nFrames: {frames}\nDuration: {log.duration:g} seconds\n"])


def _frame_text(frame: LogFrame, show_all: bool) -> str:
    lines = [*_events(frame), *(_states(frame) if show_all else ())]
    if not (lines or show_all):
        return ""
    return "\n".join([f"Frame {frame.number} at {frame.seconds:g} seconds", *lines, "\n"])


def _events(frame: LogFrame) -> Iterator[str]:
    for each in frame.creations():
        yield f" Create {each.id}: {each.type_id} ({each.actor_class}) at {_VECTOR.format(*each.pose)}"
        yield from (f"  {name} = {value}" for _, name, value in each.attributes)
    for (id,) in frame.table(PacketKind.DESTRUCTIONS).tolist():
        yield f" Destroy {id}"
    for number, ids, heroes in frame.table(PacketKind.COLLISIONS).tolist():
        one, other = (f"{id}{' (hero) ' if hero else ''}" for id, hero in zip(ids, heroes, strict=True))
        yield f" Collision id {number} between {one} with {other}"
    for id, parent_id in frame.table(PacketKind.PARENTS).tolist():
        yield f" Parenting {id} with {parent_id} (parent)"


def _states(frame: LogFrame) -> Iterator[str]:
    for kind, payload in frame.payloads.items():
        if kind == PacketKind.PLATFORM_TIME:
            yield " Current platform time: {:g}".format(*PacketCursor(payload).numbers("d"))
        elif kind == PacketKind.PHYSICS:
            records = PacketCursor(payload).physics()
            yield f" Physics Control events: {len(records)}"
            yield from (line for record in records for line in _physics(record))
        elif kind in _TABLE_TEXTS:
            yield from _table(PacketKind(kind), frame.table(PacketKind(kind)))


def _table(kind: PacketKind, rows: np.ndarray) -> Iterator[str]:
    heading, layout = _TABLE_TEXTS[kind]
    yield f" {heading}: {len(rows)}"
    ids, *columns = (
        column for name in rows.dtype.names or () for column in np.atleast_2d(rows[name].T).tolist()
    )
    if kind is PacketKind.VEHICLE_LIGHTS:
        columns = [[*map(_light_names, columns[0])]]
    elif kind is PacketKind.STREET_LAMPS:
        columns[5] = [*map(bool, columns[5])]
    yield from map("  Id: {} {}".format, ids, map(layout.format, *columns))


def _light_names(bits: int) -> str:
    return " ".join(name for bit, name in enumerate(_VEHICLE_LIGHTS) if bits >> bit & 1) or "None"


def _physics(record: PhysicsRecord) -> Iterator[str]:
    torques, gears, steering, wheels = record.lists
    yield f"  Id: {record.id}"
    yield _ENGINE.format(*record.engine[:5], "true" if record.engine[5] else "false", *record.engine[6:])
    for name, curve in (("torque", torques), ("steering", steering)):
        yield f"   {name}_curve =" + "".join(f" ({x:g}, {y:g})" for x, y in curve)
    yield "   forward_gears:"
    yield from (_GEAR.format(number, *gear) for number, gear in enumerate(gears))
    yield "   wheels:"
    yield from (_WHEEL.format(number, *wheel[:6], *wheel[9:]) for number, wheel in enumerate(wheels))
