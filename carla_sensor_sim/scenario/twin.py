"""A scene with some of its actors taken out, and all else as it was."""

from __future__ import annotations

from collections.abc import Collection

from carla_sensor_sim.geometry.vectors import Vector3D
from carla_sensor_sim.rig.mounts import Rig
from carla_sensor_sim.road.map import Map
from carla_sensor_sim.scenario.scene import Scene
from carla_sensor_sim.scenario.stage import Stage, Step
from carla_sensor_sim.wire.measurement import SensorMeasurement


class TwinStage(Stage):
    """Nothing senses or hits the ``hidden`` actors, and no event ends the scene.

    They still move as the storyboard says, so a trigger that names one fires just when it would have.
    """

    def __init__(self, scene: Scene, road_map: Map, seed: int, rig: Rig, hidden: Collection[str]) -> None:
        self.hidden = hidden
        super().__init__(scene, road_map, seed, rig)

    def _set_up(self) -> None:
        super()._set_up()
        self._hide()

    def _observe(self, measurements: list[tuple[str, SensorMeasurement]], heading: Vector3D) -> Step:
        self._hide()  # The storyboard may just have added one.
        self.entities.context.ended = False
        return super()._observe(measurements, heading)

    def _hide(self) -> None:
        context, names = self.entities.context, set(self.hidden)
        while trailers := {name for name, tower in context.towers.items() if tower in names} - names:
            names |= trailers
        for name in sorted(names):
            if actor := context.entities[name].actor:
                self.world._physics.hide(actor.id)
