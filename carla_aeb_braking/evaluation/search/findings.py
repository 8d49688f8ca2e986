"""What kind of failure a run is, and how near to one it came."""

from __future__ import annotations

import math
import re

from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites import Case
from carla_aeb_braking.evaluation.suites.judge import EARLIEST_TTC_S, FARTHEST_STOP_M
from carla_aeb_braking.evaluation.summary import Summary, Verdict

BROKEN = "broken run"
FAR = 1e6
"""The distance of a run that tells nothing of the way to a failure."""
_NO_CONFLICT = 1e3
_CRAWL_KPH = 10.0
_KINDS_OF_REASONS = {
    r"no braking is called for|with no collision ahead\.|^Added ": "needless braking",
    r"^(Demanded|Had taken).*the earliest allowed": "early braking",
    r"^Stood ": "stop too far short",
    r"^Warned (at|for) ": "needless warning",
    r"^(Gave no warning|Warned |Had not warned|Braked with no warning)": "late or missing warning",
    r"^Ended on a collision course": "collision course at the end",
    r"^Kept the ego standing": "ego held standing",
    r"^Demanded at most": "weak demand",
}


def summary_of(result: RunResult) -> Summary:
    assert isinstance(result.summary, Summary)
    return result.summary


def is_unavoidable(result: RunResult) -> bool:
    return summary_of(result).avoidable is False


def kind_of(result: RunResult) -> str | None:
    """None for a pass, and for a contact that no AEB could have avoided."""
    if result.verdict is Verdict.ERROR:
        return BROKEN
    if result.verdict is Verdict.PASS or is_unavoidable(result):
        return None
    summary, reason = summary_of(result), result.reasons[0]
    if summary.collision and reason.startswith("Hit "):
        return _kind_of_contact(summary)
    kinds = (kind for pattern, kind in _KINDS_OF_REASONS.items() if re.search(pattern, reason))
    return next(kinds, "other failure")


def _kind_of_contact(summary: Summary) -> str:
    if summary.avoidable is None:
        return "contact"
    if summary.latest_braking_s is None:
        return "contact that the AEB caused"
    if summary.brake_time_s is None:
        return "avoidable contact with no braking"
    is_late = summary.brake_time_s > summary.latest_braking_s
    return f"avoidable contact after {'late' if is_late else 'weak or broken-off'} braking"


def distances(result: RunResult, case: Case) -> tuple[float, float, float]:
    """From a contact, from needless braking and from early braking. Only their order among runs counts."""
    summary, measures, criteria = summary_of(result), result.measures, case.criteria
    if summary.margin_m is None or result.verdict is Verdict.ERROR:
        return FAR, FAR, FAR
    # A metre is a near thing at speed, and ample at a crawl.
    margin = summary.margin_m / max(abs(case.speed_kph), _CRAWL_KPH)
    # Passing close by is no step towards a contact that the policy should have prevented.
    contact = margin if summary.conflict else margin + _NO_CONFLICT
    needless = early = FAR
    if (
        criteria.max_added_g
        or criteria.braking == "never"
        or (criteria.braking == "timely" and not summary.conflict)
    ):
        reaction = measures["peak_demand_mps2"] * _NO_CONFLICT + measures["warned_s"]
        needless = -reaction if reaction else abs(margin)
    elif criteria.braking == "timely" and "braking_ttc_s" in measures:
        early = -max(
            measures["braking_ttc_s"] / EARLIEST_TTC_S,
            measures.get("stop_gap_m", -math.inf) / FARTHEST_STOP_M,
        )
    return contact, needless, early


def open_ways(found: list[tuple[float, ...]]) -> list[int]:
    """The indices of the `distances` that some run gives a lead on."""
    nearest = [min(each) for each in zip(*found, strict=True)]
    return [way for way, distance in enumerate(nearest) if distance < _NO_CONFLICT / 2] or [0]
