"""Time to collision, and the deceleration that avoids one. The target keeps its own until it stands."""

from __future__ import annotations

import math

from carla_aeb_braking.policies.contract import Conflict


def time_to_collision(conflict: Conflict, speed: float) -> float:
    """If the ego keeps its ``speed``."""
    gap, lead, slowing = max(conflict.gap_m, 0.0), conflict.speed_mps, conflict.deceleration_mps2
    closing = speed - lead
    if slowing <= 0 or lead <= 0:
        return gap / closing if closing > 0 else math.inf
    time = (math.sqrt(closing**2 + 2 * slowing * gap) - closing) / slowing
    if time * slowing <= lead:
        return time
    return (gap + lead**2 / (2 * slowing)) / speed if speed > 0 else math.inf


def required_deceleration(conflict: Conflict, speed: float, lag_s: float, margin_m: float) -> float:
    """The least that, starting in ``lag_s``, keeps ``margin_m``. Infinite if none does."""
    gap, lead, slowing = conflict.gap_m, conflict.speed_mps, max(conflict.deceleration_mps2, 0.0)
    if lead < 0:  # No braking avoids what comes head on. The aim is to stand by the time that they meet.
        gap, lead, slowing = gap * speed / (speed - lead), 0.0, 0.0
    moving_s = min(lag_s, lead / slowing) if slowing else lag_s
    room = gap - margin_m - speed * lag_s + lead * moving_s - slowing * moving_s**2 / 2
    lead -= slowing * moving_s
    closing = speed - lead
    if closing > 0 and room <= 0:
        return math.inf
    if closing > 0 and 2 * room * slowing <= closing * lead:  # Their speeds match before the target stands.
        return slowing + closing**2 / (2 * room)
    if not slowing or speed <= 0:
        return 0.0
    return speed**2 / (2 * (max(room, 0.0) + lead**2 / (2 * slowing)))
