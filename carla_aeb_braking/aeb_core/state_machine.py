"""Four states with hysteresis, from a distance and a closing speed to the pedals."""

from __future__ import annotations

import math
from dataclasses import dataclass

from carla_aeb_braking.aeb_core.ranging import check_distance

CRUISE = "cruise"
WARNING = "warning"
BRAKING = "braking"
RECOVER = "recover"
ALL_STATES = (CRUISE, WARNING, BRAKING, RECOVER)

HISTORY_LIMIT = 10_000
"""Rows that a controller keeps: over eight minutes at 20 Hz."""
_RECOVER_PEDALS = (0.25, 0.25)

StepResult = tuple[str, float, float, str | None]
"""State, throttle, brake and event."""


@dataclass
class AEBParams:
    """Distances in metres, ``close_min`` in m/s, pedals from 0 to 1. The last two are for ranging."""

    warn_enter: float = 18.0
    warn_exit: float = 24.0
    brake_enter: float = 7.0
    brake_exit: float = 12.0
    close_min: float = 0.5
    cruise_throttle: float = 0.55
    warn_brake: float = 0.15
    brake_max: float = 1.0
    valid_min: float = 0.3
    valid_max: float = 80.0


def aeb_decide(state: str, d: float, closing: float, p: AEBParams | None = None) -> StepResult:
    """One step from ``state``, with the gap ``d`` in metres and ``closing`` in m/s.

    The pedals are the new state's. A value exactly on a threshold changes nothing.
    Returns the state, the throttle, the brake, and the event: "warn", "brake", "recover" or None.
    An unknown state, a gap that is NaN, infinite or negative, or a NaN ``closing`` raises `ValueError`.
    """
    _check_state(state)
    check_distance(d)
    if math.isnan(closing):  # It fails every comparison, so it would never brake.
        raise ValueError("a closing speed cannot be NaN")
    p = p or AEBParams()
    state, event = transition(
        state,
        enters_braking=d < p.brake_enter and closing > p.close_min,
        leaves_braking=d > p.brake_exit,
        enters_warning=d < p.warn_enter,
        leaves_warning=d > p.warn_exit,
    )
    throttle, brake = {
        CRUISE: (p.cruise_throttle, 0.0),
        WARNING: (p.cruise_throttle / 2, p.warn_brake),
        BRAKING: (0.0, p.brake_max),
        RECOVER: _RECOVER_PEDALS,
    }[state]
    return state, throttle, brake, event


def transition(
    state: str, *, enters_braking: bool, leaves_braking: bool, enters_warning: bool, leaves_warning: bool
) -> tuple[str, str | None]:
    """The next state and the event. Entering and leaving have different conditions: the hysteresis."""
    if state == BRAKING:
        return (RECOVER, "recover") if leaves_braking else (BRAKING, None)
    if enters_braking:
        return BRAKING, "brake"
    if state == CRUISE:
        return (WARNING, "warn") if enters_warning else (CRUISE, None)
    return (CRUISE if leaves_warning else state), None


def _check_state(state: str) -> None:
    if state not in ALL_STATES:
        raise ValueError(f"unknown state {state!r}; expected one of {', '.join(ALL_STATES)}")


class AEBController:
    """`aeb_decide` with a memory. ``history`` and ``events`` each keep their newest `HISTORY_LIMIT` rows."""

    def __init__(self, params: AEBParams | None = None, state: str = CRUISE) -> None:
        _check_state(state)
        self.p = params or AEBParams()
        self.state = state
        self.history: list[tuple[float | None, str, float, float, float, float, str | None]] = []
        self.events: list[tuple[float | None, str]] = []

    def tick(self, d: float, closing: float, t: float | None = None) -> StepResult:
        """Decides, and logs ``(t, state, d, closing, throttle, brake, event)``. Bad input changes nothing."""
        decision = aeb_decide(self.state, d, closing, self.p)
        self.state, throttle, brake, event = decision
        self.history.append((t, self.state, d, closing, throttle, brake, event))
        del self.history[:-HISTORY_LIMIT]
        if event:
            self.events.append((t, event))
            del self.events[:-HISTORY_LIMIT]
        return decision

    def abort(self) -> None:
        """Back to cruise, keeping the logs."""
        self.state = CRUISE

    def reset(self) -> None:
        """Back to cruise, with empty logs."""
        self.state = CRUISE
        self.history.clear()
        self.events.clear()
