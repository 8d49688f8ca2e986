"""Trailers, whose axles roll towards the hitches that pull them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.inputs.errors import quoted
from carla_sensor_sim.inputs.settings import origin
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.scenario.engine.actions.base import GlobalAction, PrivateAction, Rest
from carla_sensor_sim.scenario.engine.context import Process, ScenarioContext
from carla_sensor_sim.scenario.engine.entity import Entity, ResolvedPose
from carla_sensor_sim.scenario.engine.world.following import measure_from
from carla_sensor_sim.traffic.paths import PlanePose, wrapped
from carla_sensor_sim.wire.labels import CityObjectLabel
from carla_sensor_sim.world.outlines import clearance_and_gaps, distance_between
from carla_sensor_sim.world.physics.state import Contact


@dataclass
class _Coupling:
    """A trailer on its hitch."""

    tower: Entity
    trailer: Entity
    pose: PlanePose | None = None
    """Of the trailer's reference point, which is on its axle. None has it lined up behind its tower."""
    teleports: int = 0

    def hitch(self, tower: PlanePose) -> PlanePose:
        return tower.moved(self.tower.definition.hitch_m, 0.0)

    def pulled_to(self, hitch: PlanePose) -> PlanePose:
        """The tractrix, which is exact for a hitch that has moved in a straight line."""
        assert self.pose
        reach = self.trailer.definition.coupler_m
        if reach <= 0:  # Nothing lines such an axle up, so the coupling is taken as rigid.
            return hitch.moved(-reach, 0.0)
        before = self.pose.moved(reach, 0.0)
        way = math.atan2(hitch.y - before.y, hitch.x - before.x)
        half, kept = wrapped(before.yaw - way) / 2, math.exp(-before.distance_to(hitch) / reach)
        yaw = wrapped(way + 2 * math.atan2(math.sin(half) * kept, math.cos(half)))
        return hitch._replace(yaw=yaw).moved(-reach, 0.0)


class Trailers(Process):
    """Moves every coupled trailer. The ego's own are left out of the physics, so they cannot strike it."""

    def __init__(self, context: ScenarioContext) -> None:
        super().__init__(context)
        self._couplings: dict[str, _Coupling] = {}
        """By the name of the one that tows."""
        self._released: list[Entity] = []
        """The ego's former trailers, until it is clear of them."""

    def connect(self, tower: Entity, trailer: Entity, place: Value) -> None:
        context, name = self.context, trailer.definition.name
        if trailer is context.ego or tower in (trailer, *self.behind(trailer)):
            cause = "is the ego" if trailer is context.ego else "would tow itself"
            raise place.error(f"{quoted(name)} cannot be a trailer here: it {cause}")
        self.disconnect(tower)
        if name in context.towers:
            self.disconnect(context.entities[context.towers[name]])
        coupling = self._couplings[tower.definition.name] = _Coupling(tower, trailer)
        context.towers[name] = tower.definition.name
        if tower.actor and trailer.actor:  # It keeps the side that it stands on.
            hitch, axle = coupling.hitch(tower.pose()), trailer.pose()
            drawbar = hitch._replace(yaw=math.atan2(hitch.y - axle.y, hitch.x - axle.x))
            coupling.teleports = tower.actor.teleports
            self._set_down(coupling, drawbar.moved(-trailer.definition.coupler_m, 0.0))

    def disconnect(self, tower: Entity) -> None:
        if coupling := self._couplings.pop(tower.definition.name, None):
            trailer = coupling.trailer
            del self.context.towers[trailer.definition.name]
            if trailer.actor:
                trailer.carry_on_from(ResolvedPose(trailer.pose(), trailer.height()))
                trailer.frenet.set_speed(0.0)
                self._released += [
                    each
                    for each in (trailer, *self.behind(trailer))
                    if each.actor and each.actor.id in self.context.ego_trailers
                ]

    def behind(self, tower: Entity) -> Iterator[Entity]:
        while coupling := self._couplings.get(tower.definition.name):
            yield (tower := coupling.trailer)

    def _in_order(self) -> Iterator[_Coupling]:
        """Each after that of its own tower."""
        for name, first in self._couplings.items():
            if name not in self.context.towers:
                yield first
                names = (each.definition.name for each in self.behind(first.tower))
                yield from (self._couplings[each] for each in names if each in self._couplings)

    def begin(self) -> None:
        self.after_storyboard()

    def after_storyboard(self) -> None:
        for coupling in self._in_order():
            tower, trailer = coupling.tower.actor, coupling.trailer
            if tower is None and coupling.pose:
                trailer.delete()
                coupling.pose = None
            elif tower and (coupling.pose is None or coupling.teleports != tower.teleports):
                coupling.teleports, hitch = tower.teleports, coupling.hitch(coupling.tower.pose())
                self._set_down(coupling, hitch.moved(-trailer.definition.coupler_m, 0.0))
        self._sort_out_the_egos()

    def _set_down(self, coupling: _Coupling, pose: PlanePose) -> None:
        coupling.pose, trailer = pose, coupling.trailer
        trailer.frenet.set_speed(coupling.tower.speed())
        trailer.jump_to(ResolvedPose(pose, coupling.tower.height()))
        if not trailer.actor:
            trailer.spawn()

    def _sort_out_the_egos(self) -> None:
        context, ego = self.context, self.context.ego.actor
        assert ego
        towed = [each.actor for each in self.behind(context.ego) if each.actor]
        self._released = [e for e in self._released if e.actor and distance_between(e.actor, ego) == 0]
        ids = {actor.id for actor in towed} | {each.actor.id for each in self._released if each.actor}
        for actor_id in ids ^ context.ego_trailers:
            if context.world.get_actor(actor_id):
                context.world._physics.set_solid(actor_id, actor_id not in ids)
        context.ego_trailers = ids

    def before_tick(self) -> None:
        seconds = self.context.step_s
        for coupling in self._in_order():
            tower, trailer, before = coupling.tower, coupling.trailer, coupling.pose
            if not (before and tower.actor and trailer.actor):
                continue
            coupling.pose = pose = coupling.pulled_to(coupling.hitch(_after_the_tick(tower, seconds)))
            speed = tower.speed() * math.cos(pose.yaw - tower.pose().yaw)
            behind = trailer.definition.coupler_m - tower.definition.hitch_m
            measure_from(trailer, tower.frenet.path, tower.frenet.distance - behind, pose)
            trailer.frenet.set_speed(speed, tower.frenet.acceleration)
            middle, heading = (
                pose.moved(*trailer.frenet.centre),
                Vector3D(math.cos(pose.yaw), math.sin(pose.yaw)),
            )
            trailer.actor.glide_to(middle.x, middle.y, math.degrees(pose.yaw), heading * speed)

    def after_tick(self) -> None:
        """Drops the contacts within a combination. A hit on the ego's trailer counts as one on the ego."""
        context, world = self.context, self.context.world
        heads: dict[int, int] = {}
        for coupling in self._in_order():
            if (tower := coupling.tower.actor) and (trailer := coupling.trailer.actor):
                heads[trailer.id] = heads.setdefault(tower.id, tower.id)
        world.contacts = [
            each for each in world.contacts if heads.get(each.actor_id, -1) != heads.get(each.other_id, -2)
        ]
        if context.ego_trailers:
            world.contacts += self._hits_on_the_egos()

    def _hits_on_the_egos(self) -> Iterator[Contact]:
        world, ego = self.context.world, self.context.ego.actor
        assert ego
        bodies = world._physics.bodies.rows
        rows = np.flatnonzero(bodies["solid"] & (bodies["id"] != ego.id))
        for trailer in (each.actor for each in self.behind(self.context.ego)):
            if trailer and clearance_and_gaps(trailer, rows)[0] == 0:
                others = world.get_actors(bodies["id"][rows].tolist())
                other = min(others, key=lambda each: distance_between(trailer, each))
                velocity, tag = trailer.get_velocity() - other.get_velocity(), other.semantic_tags[0]
                yield Contact(ego.id, other.id, CityObjectLabel(tag), Vector3D(), velocity.length(), velocity)


def _after_the_tick(own: Entity, seconds: float) -> PlanePose:
    """Where its reference point will be. A body with dynamics is taken to keep its velocity and its turn."""
    assert own.actor
    body = own.actor._body
    if body["gliding"]:
        middle = PlanePose(body["goal_x"], body["goal_y"], math.radians(body["goal_yaw_deg"]))
    else:
        yaw = math.radians(body["yaw_deg"]) + body["yaw_rate"] * seconds
        middle = PlanePose(body["x"] + body["vx"] * seconds, body["y"] + body["vy"] * seconds, yaw)
    return middle.moved(-own.frenet.centre[0], -own.frenet.centre[1])


@dataclass(frozen=True)
class DeclareTrailer(GlobalAction):
    """Couples the trailer that a vehicle is defined with. It enters the world when the vehicle does."""

    tower: str
    trailer: str
    place: Value = origin()

    def apply(self, context: ScenarioContext) -> None:
        context.process(Trailers).connect(
            context.entities[self.tower], context.entities[self.trailer], self.place
        )


@dataclass(frozen=True)
class ConnectTrailer(PrivateAction):
    """Couples a trailer, in place of any other. With None it leaves the present one standing."""

    trailer: str | None
    place: Value = origin()

    def start(self, own: Entity, context: ScenarioContext) -> Rest:
        if self.trailer is None:
            context.process(Trailers).disconnect(own)
        else:
            context.process(Trailers).connect(own, context.entities[self.trailer], self.place)
        return None
