"""A prop that is attached to another actor."""

from __future__ import annotations

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.actors import Actor, BodyActor


class CarriedProp(BodyActor):
    """It moves with its parent. Sensors see it, and nothing hits it."""

    def mount(self, parent: Actor, transform: Transform) -> None:
        self.parent, body = parent, self._body
        body["simulated"] = body["solid"] = False
        self._world._self_driven[self.id] = self
        self._teleport(transform)

    def get_transform(self) -> Transform:
        return Actor.get_transform(self)

    def get_location(self) -> Location:
        return Actor.get_location(self)

    def set_simulate_physics(self, enabled: bool = True) -> None:
        if enabled:
            raise InputError(f"{self} is attached, so it has no physics of its own")

    def _teleport(self, transform: Transform) -> None:
        self._mount = transform.copy()
        self._after_tick(0.0, False)

    def _after_tick(self, seconds: float, has_collided: bool) -> None:
        motion = Actor.get_velocity(self), Actor.get_angular_velocity(self), Actor.get_acceleration(self)
        self.take_state(self.get_transform(), *motion)
