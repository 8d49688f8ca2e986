"""Everyone in a scene, with their controllers and their storyboard."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.scenario.engine.actions.base import ActionScheduler
from carla_sensor_sim.scenario.engine.context import ScenarioContext
from carla_sensor_sim.scenario.engine.spawning import spawn_all
from carla_sensor_sim.scenario.engine.storyboard import StoryboardElement, StoryboardRunner
from carla_sensor_sim.scenario.events import events_of
from carla_sensor_sim.scenario.ground_truth.truth import STANDSTILL_MPS
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.scenario.story_scene import StoryScene
from carla_sensor_sim.traffic.controller import ActorArrays, Controller
from carla_sensor_sim.traffic.ego_driver import Driver
from carla_sensor_sim.world.actors import BodyActor
from carla_sensor_sim.world.world import World

if TYPE_CHECKING:
    from carla_sensor_sim.traffic.background_traffic import Traffic

MAX_OVERLAPS = 10


class EntityManager:
    """Spawns a scene's entities, and in each tick runs their controllers and then the storyboard."""

    def __init__(self, world: World, scene: Scene, ego_role: str, seed: int = 0) -> None:
        self._world, self.driver = world, Driver()
        self.context = context = ScenarioContext(world, scene.step_s)
        self.controllers: list[Controller] = [self.driver, context.scripted]
        context.seed, scheduler = seed, ActionScheduler(context)
        spawn_all(context, scene, ego_role, self.driver, scheduler)
        for process in context.processes.values():
            process.begin()
        self.ego = self.driver.vehicle
        context.target = None if scene.target is None else context.entities[scene.target]
        storyboard = scene.storyboard if isinstance(scene, StoryScene) else StoryboardElement("storyboard")
        children = (*storyboard.children, *events_of(scene, context.ego.definition.name))
        self._runner = StoryboardRunner(replace(storyboard, children=children), context, scheduler)
        self._names = np.array(list(context.entities), object)
        self._blueprints = np.array([own.definition.blueprint for own in context.entities.values()], object)
        context.traffic = context.traffic or self._start_traffic(scene, seed)
        self._overlaps: set[tuple[int, int]] = set()
        self._told: set[str] = set()

    @property
    def traffic(self) -> Traffic | None:
        return self.context.traffic

    def _start_traffic(self, scene: Scene, seed: int) -> Traffic | None:
        if scene.traffic is None:
            return None
        from carla_sensor_sim.traffic.background_traffic import (
            Traffic,
        )  # It needs scipy, which is slow to load.

        traffic, ego = scene.traffic, scene.ego
        if traffic.drives_ego and not ego.driver:
            raise traffic.error("drives_ego", "needs 'driver: true' under 'ego'")
        is_scripted = any(
            each.speed or each.shift or each.path or each.brake_mps2 is not None for each in ego.events
        )
        if traffic.drives_ego and (ego.route or is_scripted):
            raise traffic.error(
                "drives_ego", "chooses its own way and speed, so the ego's 'route' and 'events' cannot"
            )
        return Traffic(self._world, scene.traffic, seed, self.driver, frozenset(self.context.entities))

    @property
    def actors(self) -> dict[str, BodyActor]:
        """All but the ego that are now in the world."""
        scripted = {name: own.actor for name, own in list(self.context.entities.items())[1:] if own.actor}
        return scripted | self.traffic.actors if self.traffic else scripted

    def name_of(self, actor_id: int) -> str | None:
        """None for what is not, or no longer, one of the scene's."""
        if self.traffic and actor_id in self.traffic.names:
            return self.traffic.names[actor_id]
        found = np.flatnonzero(self.context.table.rows["actor_id"] == actor_id)
        return self._names.item(found[0]) if actor_id and len(found) else None

    def other_rows(self) -> np.ndarray:
        """(N,) int64: the rows in the world's table of the bodies of all but the ego. Do not change it."""
        if self.traffic and len(self.context.entities) == 1:
            return self.traffic.arrays().rows
        rows = self.context.body_rows()[1:]
        if trailers := self.context.ego_trailers:
            rows = rows[~np.isin(self.context.table.rows["actor_id"][1:], list(trailers))]
        return (
            np.concatenate([rows[rows >= 0], self.traffic.arrays().rows]) if self.traffic else rows[rows >= 0]
        )

    def _everyone(self) -> tuple[ActorArrays, np.ndarray]:
        """Those now in the world, the ego first, and which of the context's entities they begin with."""
        rows = self.context.body_rows()
        present = np.flatnonzero(rows >= 0)
        arrays = ActorArrays(rows[present], self._names[present], self._blueprints[present])
        if self.traffic:
            arrays = ActorArrays(*map(np.append, arrays, self.traffic.arrays()))
        return arrays, present

    def boxes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (N,) names and (N,) blueprints of those now in the world, and (N, 5) float64 for them.

        That is x and y of the box's middle and the heading, in OpenDRIVE's axes, then the length and width.
        """
        (rows, names, blueprints), _ = self._everyone()
        bodies = self._world._physics.bodies.rows
        columns = np.column_stack(
            [bodies[name][rows] for name in ("x", "y", "yaw_deg", "half_length", "half_width")]
        )
        return names, blueprints, columns * (1.0, -1.0, -math.pi / 180, 2.0, 2.0)

    def named_poses(self) -> tuple[float, list[str], list[list[float]]]:
        """The time, the names of those now in the world, and x, y, heading and speed for each.

        They are in OpenDRIVE's axes, in metres, radians and m/s. The point is the reference point. The speed
        is horizontal, and negative in reverse.
        """
        (rows, names, _), present = self._everyone()
        bodies, states = self._world._physics.bodies.rows, self.context.table.rows
        x, y, cos, sin, vx, vy = (bodies[name][rows] for name in ("x", "y", "cos_yaw", "sin_yaw", "vx", "vy"))
        ahead, right = np.zeros((2, len(rows)))
        ahead[: len(present)], right[: len(present)] = (
            states["centre_ahead"][present],
            states["centre_right"][present],
        )
        x, y = x - ahead * cos + right * sin, y - ahead * sin - right * cos
        speeds = np.sqrt(vx * vx + vy * vy)
        speeds[vx * cos + vy * sin < -speeds / 2] *= -1
        poses = np.column_stack([x, -y, -np.radians(bodies["yaw_deg"][rows]), speeds])
        return self._world.elapsed_seconds, names.tolist(), poses.tolist()

    def new_warnings(self) -> tuple[str, ...]:
        """Each is given once in a run."""
        untold = [warning for warning in self.context.warnings.values() if warning not in self._told]
        self._told.update(untold)
        return (*untold, *self._new_overlaps())

    def _new_overlaps(self) -> Iterator[str]:
        """The physics finds the contacts of scripted actors too, though none deflects them."""
        for contact in self._world.contacts:
            pair = contact.actor_id, contact.other_id
            if len(self._overlaps) > MAX_OVERLAPS:
                return
            if pair[0] > pair[1] or self.ego.id in pair or pair in self._overlaps:
                continue
            self._overlaps.add(pair)
            if len(self._overlaps) > MAX_OVERLAPS:
                yield f"more than {MAX_OVERLAPS} pairs of actors drive through each other"
            else:
                one, other = (quoted(name) if name else "a deleted actor" for name in map(self.name_of, pair))
                yield f"{one} and {other} drive through each other at {self._world.elapsed_seconds:.2f} s"

    def before_tick(self) -> None:
        for controller in self.controllers:
            controller.before_tick(self.context.step_s)
        if self.traffic:
            self.traffic.before_tick(self.context.step_s)
        for process in self.context.processes.values():
            process.before_tick()

    def after_tick(self) -> None:
        for controller in self.controllers:
            controller.after_tick()
        if self.traffic:
            self.traffic.after_tick()
        for process in self.context.processes.values():
            process.after_tick()

    def failures(self, is_complete: bool) -> tuple[str, ...]:
        """Of the criteria that the scene itself sets."""
        return tuple(each for own in self.context.processes.values() for each in own.failures(is_complete))

    def run_storyboard(self, warned_since: float | None = None, speed_lost: float = 0.0) -> None:
        """``warned_since`` is when the driving function first warned; ``speed_lost`` what it cost the ego."""
        context, ego, teleports = self.context, self.context.ego, self.ego.teleports
        context.time, stopped_since = self._world.elapsed_seconds, context.ego_stopped_since
        if self.ego.get_velocity().length() >= STANDSTILL_MPS:
            stopped_since = None
        elif stopped_since is None:
            stopped_since = context.time
        context.changes += (stopped_since, warned_since) != (context.ego_stopped_since, context.warned_since)
        context.ego_stopped_since, context.warned_since = stopped_since, warned_since
        ego.distance_lost += (ego.speed_lost + speed_lost) / 2 * context.step_s
        ego.speed_lost = speed_lost
        for process in context.processes.values():
            process.before_storyboard()
        self._runner.advance()
        for process in context.processes.values():
            process.after_storyboard()
        if context.time == 0 or self.ego.teleports != teleports:
            self.driver.read_motion()
