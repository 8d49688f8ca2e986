"""Which way each figure of a run has moved, and whether that is for the worse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from carla_aeb_braking.evaluation.compare.stored import StoredRun
from carla_aeb_braking.evaluation.summary import BRAKING_DEMAND_G, BRAKING_LOSS_KPH, Verdict
from carla_aeb_braking.evaluation.writers import hardest_impact_kph
from carla_sensor_sim.inputs.settings import Settings, setting
from carla_sensor_sim.world.physics.presets import GRAVITY

WORSE, NEITHER, BETTER = 1, 0, -1
_ROUNDING = 1e-6
_DEMAND_TOLERANCE_MPS2 = 0.25
_EARLY_BRAKING = {"early_braking_s", "early_stop_m", "braking_with_no_threat"}
_EARLY_WARNING = {"early_warning_s", "warning_with_no_threat"}
# Earlier releases named no rules, and said it in these words.
_BRAKED_EARLY = re.compile("collision; the earliest allowed|short of a standing target|no collision ahead")
_A_NUMBER = re.compile(r"(?<![\w.])-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Tolerances(Settings):
    """How far a figure may move before that counts as a change."""

    speed_tolerance: float = setting(1.0, "Of an impact's speed and of speed lost, in km/h.", low=0)
    margin_tolerance: float = setting(0.25, "Of the margin, in metres.", low=0)
    time_tolerance: float = setting(0.1, "Of the times of warning and braking, in seconds.", low=0)

    def sentence(self) -> str:
        limits = f"{self.speed_tolerance:g} km/h, {self.margin_tolerance:g} m and {self.time_tolerance:g} s"
        return f"Tolerances: {limits}. A changed verdict or a new contact always counts."


class Move(NamedTuple):
    """One thing that differs between two runs."""

    direction: int
    text: str
    is_in_table: bool = False
    """The table has a column for it."""


class Figures(NamedTuple):
    """Those that the table shows."""

    impact_kph: float | None
    """None with no contact."""
    margin_m: float | None
    warning_s: float | None

    @classmethod
    def of(cls, run: StoredRun, other: StoredRun | None = None) -> Figures:
        """Only from keys that the ``other`` run has too, since it may be of an earlier release."""
        both = [run, other] if other and other.verdict is not Verdict.ERROR else [run]
        repeats = [repeat for each in both for repeat in each.entry.get("repeats", ())]
        has_all = all("collision" in repeat for repeat in repeats)
        impact = hardest_impact_kph(run.entry if has_all else run.entry | {"repeats": ()})
        margin = "margin_m" if all("margin_m" in each.entry for each in both) else "min_gap_m"
        return cls(impact, run.figure(margin), run.figure("warning_time_s"))


def moves(old: StoredRun, new: StoredRun, tolerances: Tolerances) -> list[Move]:
    """Of two runs, neither of which broke."""
    before, after = Figures.of(old, new), Figures.of(new, old)
    found = [*_verdict_moves(old, new, tolerances), *_contact_moves(old, new, before, after, tolerances)]
    # Where the AEB does too much, doing less is the cure, and a wider margin is no gain.
    is_needless = new.entry.get("conflict") is False and after.impact_kph is None
    braked_early = _has_braked_early(old) or (_has_drawn(old) and not _has_drawn(new)), _has_braked_early(new)
    warned_early = [bool(_rules(run) & _EARLY_WARNING) for run in (old, new)]
    later_braking, later_warning = (
        BETTER if is_needless or all(early) else NEITHER if any(early) else WORSE
        for early in (braked_early, list(map(max, braked_early, warned_early)))
    )
    wider, tolerance_m = BETTER if later_braking == WORSE else NEITHER, tolerances.margin_tolerance
    if before.impact_kph is None and after.impact_kph is None:
        found += _moved("margin", before.margin_m, after.margin_m, "m", tolerance_m, wider, is_in_table=True)
        if all(move.direction != WORSE for move in found):
            found += _repeat_moves(old, new, tolerance_m, wider)
    found += _time_moves(old, new, tolerances.time_tolerance, later_warning, later_braking)
    if is_needless:
        lost = [run.figure("speed_lost_kph", "measures") for run in (old, new)]
        found += _moved("speed lost needlessly", lost[0], lost[1], "km/h", tolerances.speed_tolerance, WORSE)
    return found


def _verdict_moves(old: StoredRun, new: StoredRun, tolerances: Tolerances) -> Iterator[Move]:
    if old.verdict is not new.verdict:
        direction = WORSE if new.verdict is Verdict.FAIL else BETTER
        yield Move(direction, f"verdict {old.verdict} -> {new.verdict}", is_in_table=True)
    yield from _reason_moves(old, new, tolerances)
    drawn = [run.figure("time_s", "twin") for run in (old, new)]
    yield from _moved(
        "time of the twin's intervention", drawn[0], drawn[1], "s", tolerances.time_tolerance, BETTER
    )
    if old.verdict is new.verdict:
        failed = [
            sum(each.get("verdict") == "fail" for each in run.entry.get("repeats", ())) for run in (old, new)
        ]
        if all("repeats" in run.entry for run in (old, new)):
            yield from _moved("failed repeats", failed[0], failed[1], "", 0, WORSE, digits=0)
    points = [run.figure("points", "measures") for run in (old, new)]
    yield from _moved("points", points[0], points[1], "", 0, BETTER)


def _reason_moves(old: StoredRun, new: StoredRun, tolerances: Tolerances) -> Iterator[Move]:
    """By the rules' names where both runs have them, so that a release may reword a reason."""
    by_name = old.names_its_rules and new.names_its_rules

    def misses(run: StoredRun) -> list[tuple[str, float]]:
        if by_name:
            return [(miss["rule"], miss["by"]) for miss in run.entry.get("missed", ())]
        return [(_A_NUMBER.sub("", reason), 0.0) for reason in run.reasons]

    known = dict(misses(old))
    of_unit = {
        "s": tolerances.time_tolerance,
        "m": tolerances.margin_tolerance,
        "mps2": _DEMAND_TOLERANCE_MPS2,
    }
    for (rule, by), reason in zip(misses(new), new.reasons, strict=True):
        if rule not in known:
            yield Move(WORSE, reason if old.verdict is Verdict.PASS else f"fails for a new reason: {reason}")
        elif (more := by - known[rule]) > of_unit.get(unit := rule.rpartition("_")[2], 0) + _ROUNDING:
            yield Move(
                WORSE, f"further from its limit by {more:.2f} {unit.replace('mps2', 'm/s2')}: {reason}"
            )


def _repeat_moves(old: StoredRun, new: StoredRun, tolerance_m: float, wider: int) -> Iterator[Move]:
    """A run's own figures are those of one of its repeats, and the others must not get worse unseen."""
    margins = [[each.get("margin_m") for each in run.entry.get("repeats", ())] for run in (old, new)]
    for number, (before, after) in enumerate(zip(*margins, strict=False), 1):
        found = _moved(f"margin of repeat {number}", before, after, "m", tolerance_m, wider)
        yield from (move for move in found if move.direction == WORSE)


def _contact_moves(
    old: StoredRun, new: StoredRun, before: Figures, after: Figures, tolerances: Tolerances
) -> Iterator[Move]:
    if before.impact_kph is None and after.impact_kph is not None:
        yield Move(WORSE, f"a new contact, at {after.impact_kph:.1f} km/h", is_in_table=True)
    elif before.impact_kph is not None and after.impact_kph is None:
        yield Move(BETTER, f"the contact at {before.impact_kph:.1f} km/h is gone", is_in_table=True)
    impacts, tolerance = (before.impact_kph, after.impact_kph), tolerances.speed_tolerance
    yield from _moved("impact speed", *impacts, "km/h", tolerance, WORSE, is_in_table=True, digits=1)
    hit = [run.entry.get("collided_with") for run in (old, new)]
    if all(hit) and hit[0] != hit[1]:
        yield Move(WORSE, f"hits {hit[1]}, and not {hit[0]}")
    coming = [run.figure("speed_kph", "collision_course") for run in (old, new)]
    yield from _moved("speed of the coming contact", coming[0], coming[1], "km/h", tolerance, WORSE, digits=1)


def _time_moves(
    old: StoredRun, new: StoredRun, tolerance: float, later_warning: int, later_braking: int
) -> Iterator[Move]:
    """Later braking does no harm of itself: the margin or the impact shows what came of it."""
    is_same_run_in = old.entry.get("drawn") == new.entry.get("drawn")
    for noun, key, direction in (
        ("warning", "warning_time_s", later_warning),
        ("braking", "brake_time_s", min(later_braking, NEITHER)),
    ):
        before, after, is_in_table = old.figure(key), new.figure(key), noun == "warning"
        if before is None and noun == "braking" and _has_braked(old):
            continue
        if before is None and after is not None:
            yield Move(-direction, f"a new {noun}, at {after:.2f} s", is_in_table)
        elif before is not None and after is None:
            yield Move(direction, f"the {noun} at {before:.2f} s is gone", is_in_table)
        elif is_same_run_in:
            yield from _moved(f"{noun} time", before, after, "s", tolerance, direction, is_in_table)
        else:  # The two show different repeats of the case, whose clocks say nothing of each other.
            ahead = [run.figure(f"{noun}_ttc_s", "measures") for run in (old, new)]
            yield from _moved(f"time to collision at {noun}", ahead[0], ahead[1], "s", tolerance, -direction)


def _rules(run: StoredRun) -> set[str]:
    return {miss["rule"] for miss in run.entry.get("missed", ())}


def _has_braked_early(run: StoredRun) -> bool:
    if run.names_its_rules:
        return bool(_rules(run) & _EARLY_BRAKING)
    return any(map(_BRAKED_EARLY.search, run.reasons))


def _has_braked(run: StoredRun) -> bool:
    """An earlier release gave no brake time for braking in another state."""
    lost_kph, demand = (
        run.figure(name, "measures") or 0.0 for name in ("speed_lost_kph", "peak_demand_mps2")
    )
    return lost_kph > BRAKING_LOSS_KPH or demand > BRAKING_DEMAND_G * GRAVITY


def _has_drawn(run: StoredRun) -> bool:
    return bool((run.entry.get("twin") or {}).get("drew"))


def _moved(
    noun: str,
    before: float | None,
    after: float | None,
    unit: str,
    tolerance: float,
    larger: int,
    is_in_table: bool = False,
    digits: int = 2,
) -> Iterator[Move]:
    """``larger`` is what it means if the figure has grown."""
    if before is not None and after is not None and abs(after - before) > tolerance + _ROUNDING:
        text = f"{noun} {before:.{digits}f} -> {after:.{digits}f} {unit}".rstrip()
        yield Move(larger if after > before else -larger, text, is_in_table)
