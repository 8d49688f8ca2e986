import math
from dataclasses import replace

import pytest

from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.suites import NCAP_COLOURS, Criteria, Judge
from carla_aeb_braking.policies.contract import Decision
from carla_aeb_braking.policies.hysteresis import HysteresisPolicy
from carla_aeb_braking.policies.parameters import AebParameters
from carla_sensor_sim.messages.lockstep import Command, Controls, Status
from carla_sensor_sim.scenario.ground_truth.truth import Truth
from carla_sensor_sim.scenario.stage import Stage, map_for
from carla_sensor_sim.scenario.trace import TraceRow

G = 9.81
WARN, BRAKE = Decision("warning", throttle=1.0), Decision("braking", brake=1.0)


def from_ttc(*stages):
    """Takes each decision for good once the time to collision is down to its figure."""
    waiting, taken = list(stages), [None]

    def decide(stage, truth):
        while waiting and truth.ttc_s is not None and truth.ttc_s <= waiting[0][0] + 1e-3:
            taken.append(waiting.pop(0)[1])
        return taken[-1]

    return decide


def row(time_s=1.0, state="cruise", demand=0.0, added=None, faults=(), **truth):
    plain = Truth(1, time_s, 10.0, None, None, None, 0.0, None, ttc_s=2.0)
    command = Command(1, 1, Controls(), Status(state), faults)
    return TraceRow(replace(plain, **truth), command, demand, demand if added is None else added)


def hit(kph, what="target"):
    return row(9.0, contact_with=what, impact_speed_mps=kph / 3.6, ending="contact")


@pytest.fixture
def judged(cases):
    def judge(*rows, speed_kph=50, **criteria):
        case = cases("r152")["stationary_car-50kph"]
        judge = Judge(replace(case, speed_kph=speed_kph, criteria=Criteria(**criteria)))
        for each in rows if rows[-1].truth.ending else (*rows, row(9.0, ending="event")):
            judge.add(each)
        return judge.judgement()

    return judge


@pytest.mark.parametrize(("warning_s", "by"), [(1.5, 0.3), (2.1, 0.9), (2.7, 1.5)])
def test_a_warning_misses_its_lead_by_more_the_later_it_comes(judged, warning_s, by):
    rows = sorted([row(warning_s, "warning"), row(2.0, demand=5)], key=lambda each: each.truth.time_s)
    assert judged(*rows, min_demand_mps2=5, warning_lead_s=0.8).missed == (
        {"rule": "warning_lead_s", "by": by},
    )


def standing(gap, obstacle="target"):
    return row(5.0, speed_mps=0.0, obstacle=obstacle, obstacle_gap_m=gap)


@pytest.mark.parametrize(
    ("rows", "criteria", "reason"),
    [
        ([row(demand=0.25 * G, ttc_s=4)], {}, None),
        ([row(demand=0.26 * G, ttc_s=4)], {}, "Demanded 0.26 g at 1.00 s, 4.00 s from a collision"),
        ([row(speed_lost_mps=4.99 / 3.6, ttc_s=4)], {}, None),
        ([row(speed_lost_mps=5.01 / 3.6, ttc_s=4)], {}, "Had taken more than 5 km/h"),
        ([row(demand=8, ttc_s=3.0)], {}, None),
        ([row(demand=8, ttc_s=3.01)], {}, "3.01 s from a collision"),
        ([row(demand=8, ttc_s=None)], {}, "with no collision ahead"),
        ([row(demand=8), row(demand=8, ttc_s=9)], {}, None),
        ([row(demand=8), standing(4.0)], {}, None),
        ([row(demand=8), standing(4.01)], {}, "Stood 4.01 m short"),
        ([row(demand=8), standing(9, "a car farther on")], {}, None),
        ([standing(9)], {}, None),
        ([row(demand=8, ttc_s=9), standing(9)], {"braking": "any"}, None),
        ([row(state="warning", demand=0.25 * G)], {"braking": "never"}, None),
        ([row(demand=0.26 * G, ttc_s=0.5)], {"braking": "never"}, "where no braking is called for"),
        ([row(speed_lost_mps=2)], {"braking": "never"}, "where no braking is called for"),
        ([hit(0)], {}, "Hit target at 0.0 km/h."),
        ([hit(24.9)], {"max_impact_kph": 25}, None),
        ([hit(25.1)], {"max_impact_kph": 25}, "the limit is 25 km/h"),
        ([hit(5, "GuardRail")], {"max_impact_kph": 25}, "Hit GuardRail"),
        ([row(demand=5)], {"min_demand_mps2": 5}, None),
        ([row(demand=2, ttc_s=None)], {"min_demand_mps2": 1}, "at most 0.00 m/s2 with a collision ahead"),
        ([row(demand=4.9)], {"min_demand_mps2": 5}, "Demanded at most 4.90 m/s2"),
        ([replace(hit(9), demand_mps2=8)], {"min_demand_mps2": 5, "max_impact_kph": 25}, "at most 0.00"),
        ([row(1.1, "warning"), row(1.9, demand=5)], {"min_demand_mps2": 5, "warning_lead_s": 0.8}, None),
        ([row(1.15, "warning"), row(1.9, demand=5)], {"min_demand_mps2": 5, "warning_lead_s": 0.8}, "0.75 s"),
        ([row(state="warning", demand=5)], {"min_demand_mps2": 5, "warning_lead_s": 0}, None),
        ([row(state="braking", demand=5)], {"min_demand_mps2": 5, "warning_lead_s": 0}, "Gave no warning."),
        ([row(demand=5), row(2, "warning")], {"min_demand_mps2": 5, "warning_lead_s": 0}, "1.00 s after"),
        ([row(demand=5), row(2, "warning")], {"min_demand_mps2": 1, "warning_first": True}, "warning first"),
        ([row(demand=3), row(demand=5, ttc_s=None)], {"min_demand_mps2": 5}, None),
        ([row(ttc_s=1.6), row(2, "warning", ttc_s=None)], {"warning_ttc_s": 1.7}, "Had not warned 1.60 s"),
        ([row(1, "warning", ttc_s=None, level_in_s=3.0)], {"earliest_warning_s": 3}, None),
        ([row(1, "warning", ttc_s=None, level_in_s=3.01)], {"earliest_warning_s": 3}, "3.01 s from the"),
        ([row(1, "warning"), row(2), row(3, "warning", ttc_s=None)], {"earliest_warning_s": 3}, "nothing"),
        ([row(1, "warning"), row(2), row(7, "warning")], {"longest_warning_s": 3}, None),
        ([row(1, "warning"), row(2), row(6.9, "warning")], {"longest_warning_s": 3}, "for 3.10 s in all"),
        ([row(speed_mps=29.9 / 3.6), hit(80)], {"min_speed_reduction_kph": 20}, None),
        ([row(speed_mps=30.1 / 3.6), hit(80)], {"min_speed_reduction_kph": 20}, "having shed 19.9 km/h"),
        ([row(speed_mps=1), hit(5, "GuardRail")], {"min_speed_reduction_kph": 20}, "Hit GuardRail"),
        ([row(state="warning", demand=2)], {"min_demand_mps2": 1, "warning_first": True}, None),
        ([row(state="warning", ttc_s=1.7)], {"warning_ttc_s": 1.7}, None),
        ([row(state="warning", ttc_s=1.69)], {"warning_ttc_s": 1.7}, "Warned 1.69 s from a collision"),
        ([row()], {"warning_ttc_s": 1.7}, "Gave no warning."),
        ([row(demand=6, added=0.24 * G)], {"max_added_g": 0.25}, None),
        ([row(demand=6, added=0.25 * G)], {"max_added_g": 0.25}, "Added 0.25 g"),
    ],
)
def test_each_limit_holds_from_both_sides(rows, criteria, reason, judged):
    judgement = judged(*rows, **criteria)
    assert judgement.verdict == ("fail" if reason else "pass")
    assert [reason in each for each in judgement.reasons] == ([True] if reason else [])


def test_a_fault_or_a_run_cut_short_is_an_error(judged, cases):
    faulty = judged(row(faults=("no recent lidar scan",)))
    assert (faulty.verdict, faulty.reasons) == ("error", ("Fault: no recent lidar scan.",))
    assert Judge(cases("r152")["bicycle-20kph"]).judgement().verdict == "error"


@pytest.mark.parametrize(
    ("speed", "colours"),
    [
        (20, "red red red red"),
        (30, "brown red red red"),
        (40, "orange brown red red"),
        (50, "yellow orange brown red"),
        (130, "yellow orange brown red"),
    ],
)
def test_ncap_colours_and_points_follow_the_bands(speed, colours, judged):
    points = {"green": 1.0, "yellow": 0.75, "orange": 0.5, "brown": 0.25, "red": 0.0}
    ends = [row(), *map(hit, (9.9, 10.1, 29.9, 30.1))]
    scores = [judged(end, speed_kph=speed, score="ncap_2026").measures for end in ends]
    assert [(NCAP_COLOURS[int(score["colour"])], score["points"]) for score in scores] == [
        (colour, points[colour]) for colour in ["green", *colours.split()]
    ]


def test_a_head_on_case_is_scored_by_the_speed_shed(judged):
    runs = [judged(row(speed_mps=kph / 3.6), hit(80), score="ncap_2026_head_on") for kph in (29, 31, 39, 41)]
    assert [NCAP_COLOURS[run.measures["colour"]] for run in runs] == ["green", "orange", "orange", "red"]


def test_warnings_are_counted(judged):
    measures = judged(row(1, "warning"), row(1.5, "warning"), row(2), row(8.5, "warning")).measures
    assert (measures["warning_count"], measures["warned_s"]) == (2, 1.5)


def test_a_sensors_fault_is_an_error_only_with_ideal_sensors_or_a_rig_that_hardly_works(judged):
    def verdict(frames, **truth):
        blocked = row(faults=("the lidar is blocked",), **truth)
        return judged(blocked, blocked, row(ending="event", frame=frames, **truth)).verdict

    assert [verdict(10), verdict(10, sensors_may_fail=True)] == ["error", "pass"]
    assert verdict(3, sensors_may_fail=True) == "error"
    assert verdict(3, sensors_may_fail=True, scheduled_faults=("lidar: blocked",)) == "pass"
    assert judged(row(faults=("the AEB node is silent",), sensors_may_fail=True)).verdict == "error"


def test_early_braking_scores_nothing(judged):
    assert judged(row(demand=8, ttc_s=4), score="ncap_2026").measures["points"] == 0


@pytest.mark.parametrize(("name", "closing_kph"), [("stationary_car-60kph", 60), ("moving_car-60kph", 40)])
def test_the_impact_speed_after_late_braking_is_that_of_closed_form(name, closing_kph, cases, run):
    closing, lag, deceleration = closing_kph / 3.6, 0.16, 0.9 * G
    measures = run(cases("r152")[name], from_ttc((0.6, BRAKE))).judgement.measures
    expected = math.sqrt(closing**2 - 2 * deceleration * closing * (0.6 - lag)) * 3.6
    assert measures["braking_ttc_s"] == pytest.approx(0.6, abs=0.001)
    assert measures["impact_speed_kph"] == pytest.approx(expected, abs=1.0)


@pytest.mark.parametrize(
    "name", ["CCRs-30kph-location_50", "CCRm-50kph-location_50", "CPNA-50kph-location_50"]
)
def test_braking_gently_and_early_avoids_contact_and_fails(name, cases, run):
    gentle = Decision("braking", brake=0.2)
    played = run(replace(cases("ncap")[name], criteria=Criteria()), from_ttc((5, gentle)))
    assert played.rows[-1].truth.contact_with is None
    assert played.judgement.measures["peak_demand_mps2"] < 0.25 * G
    assert played.judgement.verdict == "fail"
    assert played.judgement.reasons[0].startswith("Had taken more than 5 km/h off the speed")


def test_tapping_the_brake_loses_speed_to_the_policy_all_the_same(cases, run):
    def tap(stage, truth):
        return Decision("braking", brake=0.22) if truth.frame % 4 else None

    played = run(cases("nuisance")["following-50kph"], tap)
    slowest_kph = min(each.truth.speed_mps for each in played.rows) * 3.6
    assert played.judgement.measures["speed_lost_kph"] == pytest.approx(50 - slowest_kph, abs=0.1)
    assert played.judgement.verdict == "fail"


def test_the_drivers_own_slowing_is_not_lost_to_a_policy_that_warns(cases, run):
    case = replace(cases("nuisance")["car_behind_rail-50kph"], criteria=Criteria(braking="never"))
    slows_s = case.scene.ego.events[0].when.time_s

    def lift_briefly(stage, truth):
        return Decision("warning") if -0.5 < truth.time_s - slows_s < 1 else None

    judgement = run(case, lift_briefly).judgement
    assert judgement.verdict == "pass"
    assert 0 < judgement.measures["speed_lost_kph"] < 1.5


def test_a_stop_well_short_fails_though_the_braking_began_in_time(cases, run):
    case, early, speed = cases("r152")["stationary_car-30kph"], ((3, WARN), (2, BRAKE)), 30 / 3.6
    judgement = run(replace(case, criteria=Criteria()), from_ttc(*early)).judgement
    assert judgement.measures["stop_gap_m"] == pytest.approx(speed * 1.84 - speed**2 / (1.8 * G), abs=0.15)
    assert [reason[:5] for reason in judgement.reasons] == ["Stood"]
    by_the_regulation = run(case, from_ttc(*early)).judgement
    assert by_the_regulation.verdict == "pass"
    assert by_the_regulation.measures["stop_gap_m"] == judgement.measures["stop_gap_m"]


def test_a_jolt_of_the_brake_is_no_warning(cases, run):
    case, jolt = cases("r152")["stationary_car-40kph"], Decision("braking", brake=0.02)
    assert run(case, from_ttc((2, WARN), (1, BRAKE))).judgement.verdict == "pass"
    for with_state in (True, False):
        assert run(case, from_ttc((2, jolt), (1, BRAKE)), with_state).judgement.reasons == (
            "Gave no warning.",
        )


def test_the_robot_lifts_off_and_brakes_after_the_warning_and_none_of_it_counts_as_the_policys(cases, run):
    played = run(cases("fmvss127")["lead_stopped_manual-80kph"], from_ttc((3, WARN)))
    warned_s = next(each.truth.time_s for each in played.rows if each.warns)
    at = {round(each.truth.time_s - warned_s, 2): each for each in played.rows}
    pedals = {
        time: (at[time].command.controls.throttle > 0, at[time].command.controls.brake > 0) for time in at
    }
    assert [pedals[time] for time in (0.45, 0.5, 0.95, 1.0)] == [(1, 0), (0, 0), (0, 0), (0, 1)]
    assert at[2.0].truth.speed_mps - at[3.0].truth.speed_mps == pytest.approx(0.4 * G, abs=0.02)
    measures = played.judgement.measures
    assert (measures["peak_demand_mps2"], measures["speed_lost_kph"]) == (0, 0)


def test_a_false_alarm_does_not_have_the_robot_stop_the_car_before_the_lead_brakes(cases, run):
    case = cases("fmvss127")["lead_decelerating_manual-50kph-gap_m_12-decel_g_0.3"]
    played = run(case, lambda stage, truth: WARN)
    assert min(each.truth.speed_mps for each in played.rows[:60]) == pytest.approx(50 / 3.6, abs=0.01)


def test_a_demand_that_the_robot_covers_adds_nothing(cases, run):
    case = cases("fmvss127")["steel_plate_manual-80kph"]

    def brake_lightly(stage, truth):
        return Decision("braking", brake=0.15) if (truth.level_in_s or 0) < 0.8 else None

    measures = run(case, brake_lightly).judgement.measures
    assert (measures["peak_demand_mps2"], measures["peak_added_g"]) == (1.7, 0)


@pytest.mark.parametrize(("speed", "contact"), [(35, False), (50, True)])
def test_the_hysteresis_policy_with_its_lidar_stops_in_town_and_not_above(speed, contact, cases):
    case = cases("r152")[f"stationary_car-{speed}kph"]
    judge = Judge(case)
    for each in play(Stage(case.scene, map_for(case.scene)), AebParameters(), HysteresisPolicy):
        judge.add(each)
    assert (judge.judgement().measures["impact_speed_kph"] > 0) == contact
    assert judge.judgement().verdict != "error"
