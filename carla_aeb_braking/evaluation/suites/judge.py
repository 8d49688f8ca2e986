"""A run's verdict, from its trace alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from carla_aeb_braking.evaluation.suites.cases import Case
from carla_aeb_braking.evaluation.summary import (
    BRAKING_LOSS_KPH,
    Summary,
    Verdict,
    demands_braking,
    is_braking,
)
from carla_sensor_sim.scenario.ground_truth.truth import STANDSTILL_MPS, Truth
from carla_sensor_sim.scenario.scene import KPH
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.world.physics.presets import GRAVITY

# The rule against early braking.
EARLIEST_TTC_S = 3.0
# Where a stop needs nearly that long or longer, as on snow, braking may begin at this multiple of the need.
EARLIEST_NEEDED_RATIO = 1.3
FARTHEST_STOP_M = 4.0
# A difference of two ticks' times can fall a rounding error short.
_TIME_SLACK_S = 1e-9
NCAP_COLOURS = ("green", "yellow", "orange", "brown", "red")
"""Euro NCAP's of 2026. The measure ``colour`` is an index into these."""
_GREEN, _ORANGE, RED = 0, 2, len(NCAP_COLOURS) - 1
_BAND_KPH = 10.0
# A rule's name, how far the run is past its limit, and the reason. Baselines hold the names, so they stay.
_Failure = tuple[str, float, str]


@dataclass(frozen=True)
class Judgement:
    """A verdict, with its reasons and what was measured."""

    verdict: Verdict
    reasons: tuple[str, ...]
    """Why it is not a pass."""
    measures: dict[str, float]
    """One that does not apply to the run is left out."""
    missed: tuple[dict[str, Any], ...] = ()
    """For each reason of a failure, the name of its ``rule``, and ``by`` how much the run missed it."""


class Judge:
    """Judges one run of ``case`` by its criteria. It keeps only the few rows that matter."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.summary = Summary()
        self._warning: TraceRow | None = None
        self._braking: TraceRow | None = None
        self._demand_met: TraceRow | None = None
        self._standstill: Truth | None = None
        self._early_warning: Truth | None = None
        self._last: TraceRow | None = None
        self._is_answering = False
        self._warning_count, self._warned_s, self._least_unwarned_s = 0, 0.0, math.inf
        self._peak_demand = self._peak_answer = self._peak_added = self._peak_loss = 0.0

    def add(self, row: TraceRow) -> None:
        """Takes the ``row`` of each tick, in order."""
        truth, least = row.truth, self._case.criteria.min_demand_mps2
        self.summary.add(row)
        last = self._last
        if last and last.warns:
            self._warned_s += truth.time_s - last.truth.time_s
        if truth.contact_with is not None:  # What is commanded after the contact comes too late to count.
            return
        self._peak_demand = max(self._peak_demand, row.demand_mps2)
        self._peak_added = max(self._peak_added, row.added_mps2)
        self._peak_loss = max(self._peak_loss, truth.speed_lost_mps)
        self._last = row
        if row.warns and not (last and last.warns):
            self._add_warning(row)
        if self._warning is None and truth.ttc_s is not None:
            self._least_unwarned_s = min(self._least_unwarned_s, truth.ttc_s)
        if self._braking is None and is_braking(row):
            self._braking = row
        # A jolt before any threat is not the braking that a test asks for. Braking that has ended one is.
        self._is_answering = truth.ttc_s is not None or (self._is_answering and row.demand_mps2 > 0)
        if self._is_answering:
            self._peak_answer = max(self._peak_answer, row.demand_mps2)
        if self._demand_met is None and least is not None and self._peak_answer >= least:
            self._demand_met = row
        if self._braking and self._standstill is None and abs(truth.speed_mps) < STANDSTILL_MPS:
            self._standstill = truth

    def _add_warning(self, row: TraceRow) -> None:
        self._warning, earliest = self._warning or row, self._case.criteria.earliest_warning_s
        self._warning_count += 1
        if earliest is not None and self._early_warning is None and _time_in_hand(row.truth) > earliest:
            self._early_warning = row.truth

    def judgement(self) -> Judgement:
        """Of the rows so far. A run that has not ended is an error."""
        summary, measures = self.summary, self._measures()
        if summary.verdict is Verdict.ERROR:
            faults = [f"Fault: {fault.rstrip('.')}." for fault in summary.faults]
            cut_short = [] if summary.ending else [f"The run was cut short at {summary.duration_s:.2f} s."]
            return Judgement(Verdict.ERROR, (*faults, *cut_short), measures)
        nuisance = [*self._nuisance_failures(), *self._needless_warnings()]
        warning = list(self._warning_failures())
        ending = list(self._ending_failures())
        failures = (*self._contact_failures(), *nuisance, *warning, *ending, *self._demand_failures())
        if self._case.criteria.score:
            colour = RED if nuisance or warning or ending else self._colour()
            measures |= score_measures(colour)
        reasons = tuple(reason for *_, reason in failures)
        missed = tuple(miss(rule, by) for rule, by, _ in failures)
        return Judgement(Verdict.FAIL if reasons else Verdict.PASS, reasons, measures, missed)

    def _contact_failures(self) -> Iterator[_Failure]:
        summary, limit, target = self.summary, self._case.criteria.max_impact_kph, self._case.scene.target
        if not summary.collision:
            return
        hit = f"Hit {summary.collided_with} at {summary.impact_speed_kph:.1f} km/h"
        least, shed = self._case.criteria.min_speed_reduction_kph, self._speed_reduction_kph()
        if least is not None and target in (None, summary.collided_with):
            if shed < least and not (limit and summary.impact_speed_kph <= limit):
                yield "contact", 0, f"{hit}, having shed {shed:.1f} km/h; {least:g} km/h is required."
        elif limit == 0 or target not in (None, summary.collided_with):
            yield "contact", 0, f"{hit}."
        elif summary.impact_speed_kph > limit:
            yield "contact", 0, f"{hit}; the limit is {limit:g} km/h."

    def _ending_failures(self) -> Iterator[_Failure]:
        """A collision course fails unless the criteria allow the contact that it leads to."""
        summary, limit, target = self.summary, self._case.criteria.max_impact_kph, self._case.scene.target
        course = summary.collision_course
        is_allowed = course and limit and target in (None, course["with"]) and course["speed_kph"] <= limit
        for rule, failure in (
            ("collision_course", None if is_allowed else summary.course_failure()),
            ("needless_hold", summary.hold_failure()),
            *((each.partition(":")[0], each) for each in summary.failed_criteria),
        ):
            if failure:
                yield rule, 0, f"{failure[0].upper()}{failure[1:]}."

    def _nuisance_failures(self) -> Iterator[_Failure]:
        rule, row = self._case.criteria.braking, self._braking
        if row is None or rule == "any":
            return
        how = (
            f"Demanded {row.demand_mps2 / GRAVITY:.2f} g"
            if demands_braking(row)
            else f"Had taken more than {BRAKING_LOSS_KPH:g} km/h off the speed"
        )
        braked, ttc = f"{how} at {row.truth.time_s:.2f} s", row.truth.ttc_s
        if rule == "never":
            yield "needless_braking", 0, f"{braked}, where no braking is called for."
            return
        earliest = max(EARLIEST_TTC_S, round(EARLIEST_NEEDED_RATIO * row.needed_ttc_s, 2))
        if ttc is None:
            yield "braking_with_no_threat", 0, f"{braked}, with no collision ahead."
        elif ttc > earliest:
            reason = f"{braked}, {ttc:.2f} s from a collision; the earliest allowed is {earliest:g} s."
            yield "early_braking_s", ttc - earliest, reason
        if (gap := self._stop_gap()) is not None and gap > FARTHEST_STOP_M:
            stood = f"Stood {gap:.2f} m short of a standing target"
            yield (
                "early_stop_m",
                gap - FARTHEST_STOP_M,
                f"{stood}; the most allowed is {FARTHEST_STOP_M:g} m.",
            )

    def _needless_warnings(self) -> Iterator[_Failure]:
        criteria = self._case.criteria
        if truth := self._early_warning:
            warned, ahead = f"Warned at {truth.time_s:.2f} s", _time_in_hand(truth)
            if ahead == math.inf:
                yield "warning_with_no_threat", 0, f"{warned}, with nothing coming nearer."
            else:
                earliest = criteria.earliest_warning_s or 0.0
                when = f"{ahead:.2f} s from the nearest actor; the earliest allowed is {earliest:g} s"
                yield "early_warning_s", ahead - earliest, f"{warned}, {when}."
        if (most := criteria.longest_warning_s) is not None and self._warned_s > most + _TIME_SLACK_S:
            reason = f"Warned for {self._warned_s:.2f} s in all; the most allowed is {most:g} s."
            yield "long_warning_s", self._warned_s - most, reason

    def _warning_failures(self) -> Iterator[_Failure]:
        criteria, row, lead = self._case.criteria, self._warning, self._warning_lead()
        if row is None:
            if criteria.warning_first or (criteria.warning_lead_s, criteria.warning_ttc_s) != (None, None):
                yield "no_warning", 0, "Gave no warning."
            return
        least = criteria.warning_lead_s
        if least is not None and lead is not None and lead < least - _TIME_SLACK_S:
            when = f"{lead:.2f} s before" if lead >= 0 else f"{-lead:.2f} s after"
            reason = f"Warned {when} braking; at least {least:g} s before is required."
            yield "warning_lead_s", least - lead, reason
        if criteria.warning_first and lead is not None and lead < 0:
            yield "warning_after_braking_s", -lead, "Braked with no warning first."
        latest, ttc = criteria.warning_ttc_s, row.truth.ttc_s
        if latest is not None and ttc is not None and ttc < latest:
            warned = f"Warned {ttc:.2f} s from a collision"
            yield "late_warning_s", latest - ttc, f"{warned}; the latest allowed is {latest:g} s."
        elif latest is not None and self._least_unwarned_s < latest:  # Braking had ended the threat by then.
            unwarned = f"Had not warned {self._least_unwarned_s:.2f} s from a collision"
            late_s = latest - self._least_unwarned_s
            yield "late_warning_s", late_s, f"{unwarned}; the latest allowed is {latest:g} s."

    def _demand_failures(self) -> Iterator[_Failure]:
        least, most = self._case.criteria.min_demand_mps2, self._case.criteria.max_added_g
        if least is not None and self._demand_met is None:
            demanded = f"Demanded at most {self._peak_answer:.2f} m/s2 with a collision ahead"
            yield "weak_demand_mps2", least - self._peak_answer, f"{demanded}; {least:.2f} m/s2 is required."
        if most is not None and self._peak_added >= most * GRAVITY:
            reason = f"Added {self._peak_added / GRAVITY:.2f} g of braking; less than {most:g} g is allowed."
            yield "added_braking_mps2", self._peak_added - most * GRAVITY, reason

    def _colour(self) -> int:
        if not self.summary.collision or self._case.criteria.warning_ttc_s is not None:
            return _GREEN
        if self._case.criteria.score == "ncap_2026_avoidance":
            return RED
        if self._case.criteria.score == "ncap_2026_head_on":
            shed = self._speed_reduction_kph()
            return _GREEN if shed > 2 * _BAND_KPH else _ORANGE if shed > _BAND_KPH else RED
        # Each 10 km/h of test speed from 30 to 50 opens one more band above red.
        bands, kph = min(int((self._case.speed_kph - 20.0) // _BAND_KPH), 3), self.summary.impact_speed_kph
        return next((RED - bands + band for band in range(bands) if kph <= _BAND_KPH * (band + 1)), RED)

    def _warning_lead(self) -> float | None:
        if self._warning is None or self._demand_met is None:
            return None
        return self._demand_met.truth.time_s - self._warning.truth.time_s

    def _speed_reduction_kph(self) -> float:
        """Up to the last tick before the contact, since an impact slows the ego too."""
        return abs(self._case.speed_kph) - abs(self._last.truth.speed_mps) / KPH if self._last else 0.0

    def _stop_gap(self) -> float | None:
        """To what the policy braked for, or to the scene's target, if that stands on the ego's path."""
        truth, braking = self._standstill, self._braking
        if truth and braking and truth.obstacle in (braking.truth.threat, self._case.scene.target):
            return truth.obstacle_gap_m
        return None

    def _measures(self) -> dict[str, float]:
        measures = {
            "impact_speed_kph": self.summary.impact_speed_kph,
            "min_gap_m": self.summary.min_gap_m,
            "warning_ttc_s": self._warning.truth.ttc_s if self._warning else None,
            "warning_lead_s": self._warning_lead(),
            "braking_ttc_s": self._braking.truth.ttc_s if self._braking else None,
            "stop_gap_m": self._stop_gap(),
            "peak_demand_mps2": self._peak_demand,
            "peak_added_g": self._peak_added / GRAVITY,
            "speed_lost_kph": self._peak_loss / KPH,
            "warned_s": self._warned_s,
        }
        rounded = {name: round(value, 4) + 0.0 for name, value in measures.items() if value is not None}
        avoidable = {} if self.summary.avoidable is None else {"avoidable": self.summary.avoidable}
        return rounded | {"warning_count": self._warning_count} | avoidable


def _time_in_hand(truth: Truth) -> float:
    return min(math.inf if seconds is None else seconds for seconds in (truth.ttc_s, truth.level_in_s))


def miss(rule: str, by: float = 0) -> dict[str, Any]:
    return {"rule": rule, "by": round(float(by), 4)}


def score_measures(colour: int) -> dict[str, float]:
    return {"colour": colour, "points": 1.0 - colour / RED}
