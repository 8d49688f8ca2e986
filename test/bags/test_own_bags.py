"""A replay of our own run gives that run's decisions."""

import base64
import contextlib
import json
import shutil
import zlib

import pytest

from carla_aeb_braking.cli import main
from carla_aeb_braking.evaluation.closed_loop import play
from carla_aeb_braking.evaluation.report import read_playbacks
from carla_aeb_braking.policies import AebParameters
from carla_aeb_braking.policies.catalog import load_policy
from carla_sensor_sim.messages.json_messages import to_json
from carla_sensor_sim.messages.lockstep import Command, Controls
from carla_sensor_sim.scenario.config import SceneConfig
from carla_sensor_sim.scenario.episode import Episode

with contextlib.suppress(ModuleNotFoundError):
    from carla_aeb_braking.evaluation.replay.findings import Findings
    from carla_aeb_braking.evaluation.replay.recorder import RunRecorder
    from carla_sensor_sim.bags.serialising import deserialise
    from carla_sensor_sim.bags.writing.recorder import Recorder

pytestmark = pytest.mark.needs("mcap", "rosbags")


def texts_on(messages, topic):
    return [deserialise(data, "std_msgs/String").data for name, _, _, data in messages if name == topic]


@pytest.mark.parametrize("policy", ["hysteresis", "predictive"])
def test_raw_and_standard_topics_give_the_recorded_decisions(recorded, read_mcap, replayed, tmp_path, policy):
    bag = recorded.bag
    if policy != "hysteresis":
        bag, stage = tmp_path / "bag", SceneConfig(recorded.scene, rig=recorded.rig).stage()
        with contextlib.closing(RunRecorder(bag, stage)) as recorder:
            list(play(stage, AebParameters(), load_policy(policy), recorder=recorder))
    messages = read_mcap(bag)
    for standard, ending in ((False, "raw_data"), (True, "point_cloud")):
        run = replayed(bag, policy, standard=standard)
        roles = ["roof", "nose"] if policy == "predictive" else ["roof"]
        assert [source.topic for source in run.drive.index.sources] == [
            f"/carla/hero/{role}/{ending}" for role in roles
        ]
        assert [to_json(step.situation) for step in run.steps] == texts_on(messages, "/aeb/situation")
        assert [to_json(step.decision) for step in run.steps] == texts_on(messages, "/aeb/decision")
        assert "braking" in {step.decision.state for step in run.steps}
        assert not run.notes


def test_a_cloud_odometry_and_tf_are_enough(recorded, read_mcap, replayed, foreign, tmp_path):
    kept = (
        "/carla/hero/roof/point_cloud",
        "/carla/hero/nose/point_cloud",
        "/carla/hero/odometry",
        "/tf_static",
    )
    rows = [row for row in read_mcap(recorded.bag) if row[0] in kept]
    stripped, whole = replayed(foreign.write_bytes(tmp_path / "few", rows)), replayed(recorded.bag)
    assert stripped.gaps == pytest.approx(whole.gaps, abs=1e-3)
    assert [(step.decision.frame, step.decision.state) for step in stripped.steps] == [
        (step.decision.frame, step.decision.state) for step in whole.steps
    ]


def test_the_command_reports_each_event_and_the_rate(recorded, tmp_path, capsys):
    assert main(["replay", str(recorded.bag), "--policy", "hysteresis", "--out", str(tmp_path)]) == 0
    summary, run = (json.loads((folder / "summary.json").read_text()) for folder in (tmp_path, recorded.out))
    assert [(event["state"], event["time_s"]) for event in summary["events"]] == [
        ("warning", run["warning_time_s"]),
        ("braking", run["brake_time_s"]),
    ]
    assert summary["recorded"] == {"frames": 44, "differing_frames": 0, "first_difference_s": None}
    # The lead stands, so the ego has gone as far as the true gap has shrunk since the first tick.
    first_gap = float((recorded.out / "trace.csv").read_text().splitlines()[1].split(",")[-1])
    assert summary["interventions_per_km"] == pytest.approx(1000 / (first_gap - run["min_gap_m"]), rel=0.02)
    assert (tmp_path / "trace.csv").read_text() == (recorded.out / "trace.csv").read_text()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    (playback,) = read_playbacks(tmp_path / "report.html").values()
    shown = json.loads(zlib.decompress(base64.b64decode(playback.removeprefix("1:"))))
    assert shown["others"][0]["name"] in {group[1] for group in shown["sensed"]["returns"][-1]}
    printed = capsys.readouterr().out
    assert all(
        f"{event['gap_m']:.1f} m" in printed and event["reason"] in printed for event in summary["events"]
    )


def test_another_policy_is_told_from_the_recorded_one(recorded, replayed):
    run = replayed(recorded.bag, "none")
    findings = Findings(run.drive.index, 80.0)
    for step in run.steps:
        findings.add(step)
    warned_at = json.loads((recorded.out / "summary.json").read_text())["warning_time_s"]
    assert findings.summary().recorded["first_difference_s"] == warned_at
    assert findings.summary().interventions_per_km == 0


@pytest.mark.parametrize("standard", [False, True])
def test_each_episode_of_a_repeating_scene_gets_its_own_scans(
    recorded, read_mcap, replayed, tmp_path, standard
):
    episodes = [
        Episode(SceneConfig(recorded.scene, rig=recorded.rig, duration=0.2, gap=gap).stage(), number)
        for number, gap in ((1, 12), (2, 20))
    ]
    with contextlib.closing(Recorder(tmp_path / "bag", episodes[0].stage)) as recorder:
        for episode in episodes:
            for _ in episode:
                recorder.add_tick(episode)
                episode.answer(Command(episode.number, 0, Controls(brake=episode.number - 1.0)))
    times = [time for topic, _, time, _ in read_mcap(tmp_path / "bag") if topic == "/carla/tick"]
    assert times == [50_000_000 * tick for tick in range(1, 9)]
    run = replayed(tmp_path / "bag", standard=standard)
    assert [step.decision.episode for step in run.steps] == [1] * 4 + [2] * 4
    assert run.gaps[3::4] == pytest.approx([step.frame.true_gap_m for step in run.steps[3::4]], abs=0.5)
    assert run.steps[7].situation.ego_speed_mps < run.steps[3].situation.ego_speed_mps - 0.3


def test_the_lanes_come_again_a_second_into_a_later_episode(recorded, read_mcap, tmp_path):
    new_stage = SceneConfig(recorded.scene, rig=recorded.rig, duration=1.1).stage
    with contextlib.closing(Recorder(tmp_path / "bag", new_stage())) as recorder:
        for episode in (Episode(new_stage(), 1), Episode(new_stage(), 2)):
            for _ in episode:
                recorder.add_tick(episode)
                episode.answer(Command(episode.number, 0, Controls(brake=1.0)))
    times = [time for topic, _, time, _ in read_mcap(tmp_path / "bag") if topic == "/carla/lanes"]
    assert times == [50_000_000, 2_100_000_000]


def test_a_truncated_bag_replays_as_far_as_it_goes(recorded, replayed, tmp_path):
    bag = shutil.copytree(recorded.bag, tmp_path / "bag")
    data = (bag / "bag.mcap").read_bytes()
    (bag / "bag.mcap").write_bytes(data[: len(data) * 3 // 4])
    cut, whole = replayed(bag), replayed(recorded.bag)
    assert 5 < len(cut.gaps) < len(whole.gaps)
    assert cut.gaps == whole.gaps[: len(cut.gaps)]
    assert "bag.mcap is truncated" in cut.notes
