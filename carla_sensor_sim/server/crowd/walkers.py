"""The walkers of a client's crowd. The client finds their way, and tells the server every step."""

from __future__ import annotations

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.geometry.vectors import Location, Vector3D
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.world.actors import Walker
from carla_sensor_sim.world.control import WalkerControl
from carla_sensor_sim.world.world import World

_AFTERLIFE_NS = 10 * 10**9
_FURTHEST_STEP = 0.5  # Metres beyond what its speed explains. Any further is a teleport.


class Crowd:
    """Moves a world's walkers for their controllers, and knows which of them are dead."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._dead_until_ns: dict[Walker, int] = {}

    def lead(self, walker: Walker, pose: Transform, speed: float) -> None:
        """``pose`` is that of its feet. With physics off, as under a controller, the tick takes it there."""
        if walker in self._dead_until_ns:
            raise InputError(f"{walker} is dead")
        (x, y, z), ahead = pose.location, pose.get_forward_vector()
        there = Location(x, y, z + walker.bounding_box.extent.z - walker.bounding_box.location.z)
        way = there - walker.get_location()
        reach = _FURTHEST_STEP + abs(speed) * self._world.delta_seconds
        if walker._body["simulated"] or way.length() > reach:
            walker.set_transform(Transform(there, pose.rotation))
            walker.set_target_velocity(ahead * speed)
        else:
            # It turns to face its way only by degrees.
            heading = Vector3D(way.x, way.y).make_unit_vector()
            walker.glide_to(x, y, pose.rotation.yaw, heading * abs(speed))
            walker.apply_control(WalkerControl(ahead, speed))

    def kill(self, walker: Walker) -> None:
        """It stops, and gives way to the vehicle that hit it."""
        self._dead_until_ns.setdefault(walker, self._world.elapsed_ns + _AFTERLIFE_NS)
        walker.apply_control(WalkerControl())
        walker.set_simulate_physics(True)

    def take_departed(self) -> list[Walker]:
        """Those that died ten seconds ago, which is when CARLA removes them."""
        due = [walker for walker, end in self._dead_until_ns.items() if end <= self._world.elapsed_ns]
        for walker in due:
            del self._dead_until_ns[walker]
        return [walker for walker in due if walker.is_alive]
