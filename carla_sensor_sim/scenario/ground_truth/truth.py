"""What really happened in a tick. Verdicts read it; no policy may."""

from __future__ import annotations

from dataclasses import dataclass

STANDSTILL_MPS = 0.05


@dataclass(frozen=True)
class CollisionCourse:
    """The contact that would come if everyone carried on as they are."""

    other: str
    time_s: float
    """Until then."""
    speed_mps: float
    """Relative, in any direction."""


@dataclass(frozen=True)
class Truth:
    """The true state of the ego at the end of a tick, in metres, seconds and m/s."""

    frame: int
    time_s: float
    speed_mps: float
    gap_m: float | None
    """From the ego's front bumper to the nearest actor straight ahead of it."""
    clearance_m: float | None
    """Between the ego's outline and the nearest actor's, in any direction."""
    contact_with: str | None
    impact_speed_mps: float
    """Relative, along the ego's heading, at the moment of contact."""
    ending: str | None
    """Why the scene ends with this tick: contact, event, duration or end of road."""
    ttc_s: float | None = None
    """Until the ego's box would meet any actor's, along their paths. None if it meets none within 10 s."""
    target_gap_m: float | None = None
    """Along the ego's heading. The target is the scene's, or else the most urgent actor straight ahead."""
    target_speed_mps: float | None = None
    """Over the ground, in any direction."""
    speed_lost_mps: float = 0.0
    """How much faster the test driver would be going with no driving function."""
    collision_course: CollisionCourse | None = None
    """Looked for only in the last tick of a scene that ends with no contact."""
    held_s: float = 0.0
    """How long the ego has been kept standing with nothing in its way, and not by the test driver."""
    fault: str | None = None
    """In a scene's last tick: why the run has tested nothing."""
    warnings: tuple[str, ...] = ()
    """What has newly turned out to be amiss in the scene, such as actors that drive through each other."""
    threat: str | None = None
    """The name of the actor that ``ttc_s`` is for."""
    margin_m: float | None = None
    """The least clearance during the tick. With a contact it is below 0, and the lower the worse that is."""
    level_in_s: float | None = None
    """Until the ego's front would draw level with an actor, however far to the side that is."""
    obstacle: str | None = None
    """While the ego stands: the first standing actor on its path."""
    obstacle_gap_m: float | None = None
    """How far the ego could go along its path before it touched that one."""
    sensors_may_fail: bool = False
    """The scene has sensor errors or weather, so a sensor's fault is a part of the test."""
    scheduled_faults: tuple[str, ...] = ()
    """The scene's sensor faults that have begun."""
    failed_criteria: tuple[str, ...] = ()
    """In a scene's last tick: how the run has failed the criteria that the scene's own file sets."""
