"""What kind of failure a run is, and how near to one it came."""

from __future__ import annotations

import math

from carla_aeb_braking.evaluation.avoidance import SYSTEM_DELAY_S
from carla_aeb_braking.evaluation.campaign.twins import CaseResult
from carla_aeb_braking.evaluation.result import RunResult
from carla_aeb_braking.evaluation.suites import Case
from carla_aeb_braking.evaluation.suites.judge import EARLIEST_TTC_S, FARTHEST_STOP_M
from carla_aeb_braking.evaluation.summary import Summary, Verdict

BROKEN = "broken run"
FAR = 1e6
"""The distance of a run that tells nothing of the way to a failure."""
_NO_CONFLICT = 1e3
_CRAWL_KPH = 10.0
# By the names of the judge's rules. No threat is so sudden that it excuses these.
_TOO_MUCH = {
    "needless_braking": "needless braking",
    "braking_with_no_threat": "needless braking",
    "added_braking_mps2": "needless braking",
    "early_braking_s": "early braking",
    "early_stop_m": "stop too far short",
    "warning_with_no_threat": "needless warning",
    "early_warning_s": "needless warning",
    "long_warning_s": "needless warning",
    "twin_braking": "needless braking",
    "twin_warning": "needless warning",
}
_KINDS = _TOO_MUCH | {
    "no_warning": "late or missing warning",
    "warning_lead_s": "late or missing warning",
    "warning_after_braking_s": "late or missing warning",
    "late_warning_s": "late or missing warning",
    "collision_course": "collision course at the end",
    "needless_hold": "ego held standing",
    "weak_demand_mps2": "weak demand",
}


def summary_of(result: RunResult) -> Summary:
    assert isinstance(result.summary, Summary)
    return result.summary


def is_unavoidable(result: RunResult) -> bool:
    """The rig is under test too, so its never seeing an actor is no excuse if there was time to brake."""
    summary = summary_of(result)
    is_unseen = summary.threat_time_s is None and round(summary.latest_braking_s or 0, 6) > SYSTEM_DELAY_S
    return summary.avoidable is False and not is_unseen


def failure_of(result: RunResult) -> tuple[str, str] | None:
    """Its kind and its reason. None for a pass, and for what comes of a contact that nothing could avoid."""
    if result.verdict is Verdict.ERROR:
        return BROKEN, result.reasons[0]
    if result.verdict is Verdict.PASS:
        return None
    assert isinstance(result, CaseResult)
    rules = [each["rule"] for each in result.missed]
    is_excused = "contact" in rules and is_unavoidable(result)
    for rule, reason in zip(rules, result.reasons, strict=True):
        if rule == "contact" and not is_excused:
            return _kind_of_contact(summary_of(result)), reason
        if rule in _TOO_MUCH or not is_excused:
            return _KINDS.get(rule, "other failure"), reason
    return None


def _kind_of_contact(summary: Summary) -> str:
    if summary.avoidable is None:
        return "contact"
    if not summary.avoidable:
        return "contact with an actor that no sensor saw"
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
