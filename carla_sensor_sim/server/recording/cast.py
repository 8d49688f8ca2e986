"""Which actor of the world stands for each actor of a recording."""

from __future__ import annotations

import functools
from collections.abc import Callable

from carla_sensor_sim.geometry.transform import Rotation, Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.inputs.errors import InputError, quoted
from carla_sensor_sim.server import catalogue
from carla_sensor_sim.server.episode import ServerEpisode
from carla_sensor_sim.server.recording.packets import CENTIMETRES, Creation
from carla_sensor_sim.world.actors import Actor, BodyActor
from carla_sensor_sim.world.traffic_actors import TrafficLight
from carla_sensor_sim.world.world import SpawnError

MAX_ACTORS = 5000
_MAX_KEPT_ID = 2**24  # A larger one would use up the world's ids.
_SAME_LIGHT = 3.0  # Metres. CARLA's towns have their poles placed by hand.


def pose_from(numbers: list[float]) -> Transform:
    """From a log's location and rotation."""
    x, y, z, roll, pitch, yaw = numbers
    return Transform(Location(x / CENTIMETRES, y / CENTIMETRES, z / CENTIMETRES), Rotation(pitch, yaw, roll))


class ReplayCast:
    """A living actor that was recorded, or that the ``last`` replay spawned, stands for itself."""

    def __init__(
        self, episode: ServerEpisode, report: Callable[[str], None], last: ReplayCast | None
    ) -> None:
        self.actors: dict[int, Actor] = {}
        """By their ids in the recording."""
        self.fixed: set[Actor] = set()
        """The props that had no physics before the replay took theirs away."""
        self._episode, self._world, self._report = episode, episode.world, report
        self._earlier = last.actors if last else {}
        self._spawned: set[Actor] = {actor for actor in last._spawned if actor.is_alive} if last else set()
        self._lights = [actor for actor in self._world.get_actors() if isinstance(actor, TrafficLight)]

    def add(self, creation: Creation, parent_id: int | None) -> None:
        """An actor whose parent is left out is left out too."""
        pose, parent = pose_from([*creation.pose]), self.actors.get(parent_id) if parent_id else None
        actor: Actor | None
        if creation.type_id == "spectator":
            actor = self._world.get_spectator()
        elif creation.type_id.startswith("traffic."):
            actor = self._light_at(creation, pose) if creation.type_id == "traffic.traffic_light" else None
        elif parent_id and not (parent and parent.is_alive):
            actor = None
        elif creation.type_id not in _free_attributes():
            self._report(f"the replay leaves out {quoted(creation.type_id)}: there is no such blueprint")
            actor = None
        else:
            actor = self._living(creation, parent) or self._spawn(creation, pose, parent)
            if isinstance(actor, BodyActor) and not parent:
                if creation.type_id.startswith("static.") and not actor._body["simulated"]:
                    self.fixed.add(actor)
                actor.set_simulate_physics(False)
                actor.set_transform(pose)
        if actor:
            self.actors[creation.id] = actor

    def remove(self, recorded_id: int) -> None:
        actor = self.actors.pop(recorded_id, None)
        if actor and actor.is_alive and not actor._is_permanent:
            self._episode.destroy(actor.id)

    def destroy_spawned(self) -> None:
        for actor in sorted(self._spawned, key=lambda actor: -actor.id):
            if actor.is_alive:
                self._episode.destroy(actor.id)

    def _light_at(self, creation: Creation, pose: Transform) -> TrafficLight | None:
        """Of several in one place, the one with the recorded id."""

        def misfit(light: TrafficLight) -> tuple[float, bool]:
            return round(light.get_location().distance(pose.location), 2), light.id != creation.id

        light = min(self._lights, key=misfit, default=None)
        if light and misfit(light)[0] <= _SAME_LIGHT:
            return light
        self._report(
            "the replay leaves out traffic lights that this map does not have in their recorded places"
        )
        return None

    def _living(self, creation: Creation, parent: Actor | None) -> Actor | None:
        for actor in (self._earlier.get(creation.id), self._world.get_actor(creation.id)):
            if (
                actor
                and actor.is_alive
                and (actor.type_id, actor.parent) == (creation.type_id, parent)
                and all(actor.attributes.get(name, value) == value for name, value in _chosen(creation))
                and actor not in self.actors.values()
            ):
                return actor
        return None

    def _spawn(self, creation: Creation, pose: Transform, parent: Actor | None) -> Actor | None:
        """It gets its recorded id if the world has not got that far."""
        if len(self.actors) >= MAX_ACTORS:
            self._report(f"the replay leaves out the actors past the limit of {MAX_ACTORS}")
            return None
        if creation.id <= _MAX_KEPT_ID:
            self._world._next_id = max(self._world._next_id, creation.id)
        try:
            blueprint = catalogue.blueprint_from(creation.type_id, _chosen(creation))
            actor = self._episode.spawn(blueprint, pose, parent.id if parent else None, may_overlap=True)
        except (InputError, SpawnError) as error:
            self._report(f"the replay leaves out {quoted(creation.type_id)}: {error}")
            return None
        self._spawned.add(actor)
        return actor


def _chosen(creation: Creation) -> list[tuple[str, str]]:
    """The attributes that can be set here. Another release has others, and other read-only values."""
    free = _free_attributes()[creation.type_id]
    return [(name, value) for _, name, value in creation.attributes if name in free]


@functools.cache
def _free_attributes() -> dict[str, set[str]]:
    """By blueprint."""
    return {
        type_id: {name for name, _, _, _, is_modifiable, _ in attributes if is_modifiable}
        for _, type_id, _, attributes in catalogue.definitions()
    }
