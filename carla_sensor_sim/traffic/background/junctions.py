"""Kernels for who may enter a movement, and when: lights, signs, room to leave, and gap acceptance.

Reservations are numbered. Where two movements meet, the later one lets the earlier one pass, and nobody gets
one without room on the link beyond. So no two vehicles meet, and no circle of them waits for each other.
"""

from __future__ import annotations

import math

import numpy as np

from carla_sensor_sim.rays.compiling import kernel
from carla_sensor_sim.traffic.background.external_bodies import is_in_sight, meeting
from carla_sensor_sim.traffic.background.following import (
    FIRM_BRAKING,
    GREEN,
    OFF,
    YELLOW,
    approach,
    easy_braking,
    idm,
    line_braking,
    stops_for,
)
from carla_sensor_sim.traffic.background.occupancy import cancel_reservations, register_reservation
from carla_sensor_sim.traffic.background.routing import cut_route
from carla_sensor_sim.traffic.background.tables import (
    HERE,
    NO_SIGN,
    ROOM,
    ROUTE,
    STOP_SIGN,
    Record,
    Roads,
    RoadUsers,
)

PATIENCE_S = 20.0
"""Who has waited longer is let in, whatever the right of way."""
PATIENCE_WITH_PEOPLE_S = 8.0
_MEETING_M = 10.0  # Of a longer conflict, such as a merge, only the start must be clear.
_STOP_S = 1.0
_EXTERNAL_S = 6.0
# Room to leave a movement, and to pull out round an external body that stands beyond it.
_CLEAR_BEYOND_M = 28.0
_HARD_BRAKING = 5.0
_RED_RUNNING_SPEED = 6.0


@kernel(inner=True)
def _time_to(vehicle: Record, distance: float, movement: Record, grip: float) -> float:
    """Roughly, for one who does not have to stop."""
    distance, speed = max(distance, 0.0), vehicle.speed
    gain = 0.8 * min(vehicle.max_acceleration, 0.4 * grip)
    top = min(movement.top_speed, vehicle.top_speed)
    return max(
        (math.sqrt(speed * speed + 2 * gain * distance) - speed) / gain,
        distance / max(top, (speed + top) / 2),
    )


@kernel(inner=True)
def heed_lights(links: np.ndarray, lights: np.ndarray, vehicle: Record, grip: float) -> None:
    """Cancels a reservation for a light that has changed, or for an external body that stands in the way."""
    for slot in range(HERE + 1, ROUTE):
        if vehicle.reservations[slot] > 0:
            link, gap = links[vehicle.route[slot]], vehicle.starts[slot] - vehicle.s - vehicle.half_length
            is_blocked = vehicle.obstacle_gap < gap + link.length and vehicle.obstacle_speed < 0.5
            if is_blocked and vehicle.speed**2 < 2.0 * easy_braking(vehicle, grip) * gap:
                cancel_reservations(vehicle, slot)
            state = int(lights[link.light]) if link.light >= 0 and not vehicle.runs_light else OFF
            if stops_for(state, vehicle.speed, gap - vehicle.lag * vehicle.speed, grip):
                cancel_reservations(vehicle, slot)


@kernel(inner=True)
def _has_room(links: np.ndarray, users: RoadUsers, movement: Record) -> bool:
    load = users.loads[movement.exit]
    if load.taken + ROOM > links[movement.exit].length:
        return False
    if load.rearmost < 0:
        return True
    last = users.vehicles[load.rearmost // 2]
    rear = users.occupants[load.rearmost].at - last.half_length
    speed = users.occupants[load.rearmost].speed
    return speed > 3.0 or rear + 6.0 * speed > load.inbound + ROOM - 2.0


@kernel(inner=True)
def _is_clear_of_externals(
    roads: Roads, users: RoadUsers, bodies: np.ndarray, vehicle: Record, reach: float
) -> bool:
    for place in range(users.moment[0].externals):
        body = bodies[users.externals[place]]
        if users.externals[place] != users.moment[0].known_row and is_in_sight(
            bodies[vehicle.row], body, reach, _EXTERNAL_S
        ):
            gap, speed = meeting(
                roads.points, roads.links, vehicle, body, reach, _EXTERNAL_S if body.wheeled else 0.0
            )
            if gap < math.inf and speed < 1.0:
                return False
    return True


@kernel(inner=True)
def _assess(roads: Roads, users: RoadUsers, bodies: np.ndarray, vehicle: Record, slot: int) -> None:
    """Sets whether the head of a queue `is_able` to go but for other traffic, and counts its waiting."""
    movement, seconds = roads.links[vehicle.route[slot]], users.moment[0].seconds
    gap = vehicle.starts[slot] - vehicle.s - vehicle.half_length
    state = users.lights[movement.light] if movement.light >= 0 else OFF
    is_waiting = vehicle.speed < 1.0 and (gap < 5.0 or vehicle.obstacle_gap < 20.0)
    vehicle.stood += seconds if vehicle.speed < 0.05 and gap < 3.0 else 0.0
    vehicle.is_able = False
    if state <= YELLOW:
        if not (vehicle.misbehaves and vehicle.speed > _RED_RUNNING_SPEED):
            return
    elif movement.sign == STOP_SIGN and state != GREEN and vehicle.stood < _STOP_S:
        return
    vehicle.waited += seconds if is_waiting else 0.0
    vehicle.is_able = _has_room(roads.links, users, movement) and (
        gap > 150.0 + 4.0 * vehicle.speed
        or _is_clear_of_externals(roads, users, bodies, vehicle, gap + movement.length + _CLEAR_BEYOND_M)
    )
    vehicle.until_reroute = vehicle.until_reroute - seconds if is_waiting and not vehicle.is_able else 6.0
    if vehicle.until_reroute <= 0.0 and gap > 0.0:
        vehicle.until_reroute = 3.0
        cut_route(vehicle, slot)


@kernel(inner=True)
def _goes_first(other: Record, vehicle: Record, has_right_of_way: bool) -> bool:
    if max(other.waited, vehicle.waited) > PATIENCE_S:
        return other.waited > vehicle.waited
    # Where each must yield to the next, the one who came first goes.
    return has_right_of_way and not (other.is_yielding and vehicle.waited >= other.waited > 1.0)


@kernel(inner=True)
def _yields_to_people(roads: Roads, users: RoadUsers, vehicle: Record, movement: Record) -> bool:
    for index in range(movement.first_span, movement.end_span):
        span = roads.spans[index]
        crossing_use = users.crossing_uses[span.crossing]
        if crossing_use.forward < span.high or crossing_use.backward > span.low:
            return True
        if crossing_use.waited > 0.0 and vehicle.waited <= max(crossing_use.waited, PATIENCE_WITH_PEOPLE_S):
            return True
    return False


@kernel(inner=True)
def _accepts_gap(
    roads: Roads, users: RoadUsers, vehicle: Record, slot: int, is_running: bool, grip: float
) -> bool:
    """Whether it can pass after all who have reservations without waiting, and before all who go first.

    One who runs a light minds only those who cannot stop any more, and makes the others stop.
    """
    links, movement = roads.links, roads.links[vehicle.route[slot]]
    gap = vehicle.starts[slot] - vehicle.s - vehicle.half_length
    accepts = True
    for index in range(movement.first_conflict, movement.end_conflict):
        conflict = roads.conflicts[index]
        theirs = links[conflict.other]
        if theirs.entry == movement.entry:
            continue
        claim, arrival = (
            users.loads[conflict.other].claim,
            _time_to(vehicle, gap + conflict.start, movement, grip),
        )
        while claim >= 0:
            other, its_slot = users.vehicles[claim // ROUTE], claim % ROUTE
            claim, to_entry = other.next_claims[its_slot], other.starts[its_slot] - other.s
            column = 2 * other.is_large + vehicle.is_large
            if other.reservations[its_slot] == 0 or roads.bounds[conflict.first_bound, column] == math.inf:
                continue
            braking = min(_HARD_BRAKING, 0.6 * grip)
            if (
                is_running
                and not other.runs_light
                and other.speed**2 < 2 * braking * (to_entry - other.half_length - 1.0)
            ):
                cancel_reservations(other, its_slot)
                continue
            to_clear = (
                to_entry + min(conflict.other_end, conflict.other_start + _MEETING_M) + other.half_length
            )
            accepts = accepts and _time_to(other, to_clear, theirs, grip) <= arrival + 1.0
        load = users.loads[theirs.entry]
        if load.head < 0 or is_running:
            continue
        other = users.vehicles[load.head]
        if other.route[load.head_slot] != conflict.other or not other.is_able:
            continue
        meets = roads.bounds[conflict.first_bound, 2 * other.is_large + vehicle.is_large] < math.inf
        if meets and _goes_first(other, vehicle, conflict.yields):
            to_meet = other.starts[load.head_slot] + conflict.other_start - other.s - other.half_length
            to_clear = gap + min(conflict.end, conflict.start + _MEETING_M) + 2 * vehicle.half_length
            needed = _time_to(vehicle, to_clear, movement, grip) + vehicle.spare_time
            if other.waited > PATIENCE_S or _time_to(other, to_meet, theirs, grip) < needed:
                vehicle.is_yielding, accepts = True, False
    return accepts


@kernel(inner=True)
def grant_reservations(roads: Roads, users: RoadUsers, bodies: np.ndarray) -> None:
    """To the head of each queue that is near enough to need one."""
    links, loads, moment = roads.links, users.loads, users.moment[0]
    for link in range(len(loads)):
        if loads[link].head >= 0:
            _assess(roads, users, bodies, users.vehicles[loads[link].head], loads[link].head_slot)
    for link in range(len(loads)):
        index, slot = loads[link].head, loads[link].head_slot
        if index < 0:
            continue
        vehicle = users.vehicles[index]
        if not vehicle.is_able or (slot > HERE + 1 and vehicle.reservations[slot - 2] == 0):
            continue
        movement, speed = links[vehicle.route[slot]], vehicle.speed
        state = users.lights[movement.light] if movement.light >= 0 else OFF
        is_running = state <= YELLOW
        reach = 10.0 + speed * (1.5 + vehicle.lag + speed / (2.0 * line_braking(vehicle, moment.grip)))
        if is_running:
            reach = min(reach, 5.0 + speed * speed / (2.0 * line_braking(vehicle, moment.grip)))
        elif movement.sign != NO_SIGN and state != GREEN and not movement.is_fast:
            reach = min(reach, 15.0)  # It slows down to look.
        vehicle.is_yielding = False
        if vehicle.starts[slot] - vehicle.s - vehicle.half_length > reach or not _has_room(
            links, users, movement
        ):
            continue
        if _yields_to_people(roads, users, vehicle, movement):
            vehicle.is_yielding = True
        elif _accepts_gap(roads, users, vehicle, slot, is_running, moment.grip):
            moment.reservation += 1
            vehicle.reservations[slot], vehicle.runs_light = moment.reservation, is_running
            vehicle.waited = vehicle.stood = 0.0
            register_reservation(links, loads, vehicle, index, slot)
            loads[link].head = -1
            loads[movement.exit].taken += 2 * vehicle.half_length + vehicle.min_gap


@kernel(inner=True)
def _bound(roads: Roads, conflict: Record, column: int, rear: float) -> float:
    """How far along its movement a vehicle's front may go, while the other's rear is there on its own."""
    theirs = roads.links[conflict.other]
    if rear >= theirs.length:
        return math.inf
    return float(roads.bounds[conflict.first_bound + int(max(rear, 0.0) / theirs.spacing), column])


@kernel(inner=True)
def for_earlier_reservations(roads: Roads, users: RoadUsers, vehicle: Record, grip: float) -> float:
    """The acceleration with which a vehicle lets them pass, or falls in behind them."""
    least, speed = math.inf, vehicle.speed
    for slot in range(HERE - 1, ROUTE):
        if vehicle.reservations[slot] == 0:
            continue
        movement = roads.links[vehicle.route[slot]]
        front = vehicle.s + vehicle.half_length + vehicle.lag * speed - vehicle.starts[slot]
        for index in range(movement.first_conflict, movement.end_conflict):
            conflict = roads.conflicts[index]
            claim = users.loads[conflict.other].claim
            while claim >= 0:
                other, its_slot = users.vehicles[claim // ROUTE], claim % ROUTE
                claim, rear = (
                    other.next_claims[its_slot],
                    other.s - other.half_length - other.starts[its_slot],
                )
                is_fork = roads.links[conflict.other].entry == movement.entry
                if not 0 < other.reservations[its_slot] < vehicle.reservations[slot] or (
                    is_fork and rear < 0.0
                ):
                    continue
                column = 2 * other.is_large + vehicle.is_large
                gap = _bound(roads, conflict, column, rear) - front
                is_waited_for = other.speed == 0.0 and other.obstacle_gap < 5.0 and not is_fork
                if gap == math.inf or (vehicle.is_ego and gap < -1.0 and is_waited_for):
                    continue  # An ego that has rolled into another's way clears it.
                # The other will have got on by the time this one is there, even if it brakes.
                advance = other.speed * min(
                    0.7 * max(gap, 0.0) / (speed + 1.0), other.speed / (2.5 * FIRM_BRAKING)
                )
                later = _bound(roads, conflict, column, rear + advance) - front
                gain = _bound(roads, conflict, column, rear + advance + 3.0) - front - later
                if 1.5 < gain < 6.0 and rear + advance > 0.0:
                    expected = idm(vehicle, speed, later - advance + 1.5, other.speed, grip)
                else:
                    expected = math.inf
                    if later < math.inf:
                        expected = approach(speed, 0.0, later, line_braking(vehicle, grip))
                least = min(least, max(expected, approach(speed, 0.0, gap, line_braking(vehicle, grip))))
    return least
