"""Euro NCAP's 2026 colours for rear-end, pedestrian and cyclist cases."""

from __future__ import annotations

NCAP_COLOURS = ("green", "yellow", "orange", "brown", "red")
"""The measure ``colour`` is an index into these."""
GREEN, RED = 0, len(NCAP_COLOURS) - 1
_BAND_KPH = 10.0


def impact_colour(test_speed_kph: float, impact_kph: float) -> int:
    """For a run with contact. Each 10 km/h of test speed from 30 to 50 opens one more band above red."""
    bands = min(int((test_speed_kph - 20.0) // _BAND_KPH), 3)
    return next((RED - bands + band for band in range(bands) if impact_kph <= _BAND_KPH * (band + 1)), RED)


def points(colour: int) -> float:
    return 1.0 - colour / RED
