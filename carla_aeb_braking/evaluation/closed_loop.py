"""The whole loop in one process, through the same objects that the three nodes hold."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, TypeVar

from carla_aeb_braking.evaluation.observed_row import ObservedRow
from carla_aeb_braking.evaluation.signal_survey import perception_for
from carla_aeb_braking.policies.catalog import describe_error, load_policy
from carla_aeb_braking.policies.configuration import policy_for
from carla_aeb_braking.policies.contract import Decision, Observation, Policy, Situation
from carla_aeb_braking.policies.parameters import AebParameters
from carla_aeb_braking.runtime.stack import AebStack
from carla_sensor_sim.scenario.episode import Episode
from carla_sensor_sim.scenario.stage import Stage
from carla_sensor_sim.scenario.trace import TraceRow

if TYPE_CHECKING:
    from carla_aeb_braking.evaluation.replay.recorder import RunRecorder

Returned = TypeVar("Returned")


class PolicyError(Exception):
    """The policy broke the run. The message is the run's fault."""


def play(
    stage: Stage,
    parameters: AebParameters,
    policy_type: type[Policy] | None = None,
    watch: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext,
    recorder: RunRecorder | None = None,
) -> Iterator[TraceRow]:
    """Plays a stage to its end with an AEB, and yields each tick's row while the stage is at that tick.

    The policy defaults to the one that the ``parameters`` are for. Its ticks run only inside ``watch``,
    and its errors are raised as `PolicyError`. ``recorder`` writes a bag.
    """
    episode, policy_type = Episode(stage), checked(policy_type or load_policy(policy_for(parameters)))
    with blaming_policy():
        policy_type.prepare()
    with watch(), blaming_policy():
        stack = AebStack(policy_type, parameters)
    perception = perception_for(stage) if stage.follows_perception else None
    for step in episode:
        observed = episode.tick, step.odometry, step.measurements
        if recorder:  # First, so that a tick that breaks the policy can be replayed.
            recorder.add_tick(episode)
        with watch(), blaming_policy():
            outcome = stack.step(*observed)
        if recorder:
            recorder.add_outcome(episode, *outcome)
        row = episode.answer(outcome.command, perception.step(*observed).report if perception else None)
        yield ObservedRow.of(row, step.measurements, outcome.situation.tracks, outcome.decision.target_id)


def checked(policy_type: type[Policy]) -> type[Policy]:
    class Checked(policy_type):  # type: ignore[valid-type, misc]
        """The policy, with the types of its answers checked."""

        def perceive(self, observation: Observation) -> Situation:
            return _expect(Situation, super().perceive(observation), "perceive")

        def decide(self, situation: Situation) -> Decision:
            return _expect(Decision, super().decide(situation), "decide")

    return Checked


def _expect(kind: type[Returned], value: object, method: str) -> Returned:
    if not isinstance(value, kind):
        raise PolicyError(f"the policy's {method} returned {type(value).__name__}, not a {kind.__name__}")
    return value


@contextlib.contextmanager
def blaming_policy() -> Iterator[None]:
    try:
        yield
    except PolicyError:
        raise
    except (Exception, SystemExit) as error:
        raise PolicyError(f"the policy raised {describe_error(error)}") from error
