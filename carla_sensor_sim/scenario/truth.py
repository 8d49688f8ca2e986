"""What really happened in a tick. Verdicts read it; no policy may."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Truth:
    frame: int
    time_s: float
    speed_mps: float
    gap_m: float | None
    """From the ego's front bumper to the nearest actor straight ahead of it."""
    clearance_m: float | None
    """Between the ego's outline and the nearest actor's, in any direction."""
    contact_with: str | None
    impact_speed_mps: float
    ending: str | None
    """Why the scene ends with this tick: contact, event, duration or end of road."""
