"""A rig's sensors, alive in a world."""

from __future__ import annotations

from pathlib import Path

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.yaml_file import Value
from carla_sensor_sim.messages.odometry import Odometry
from carla_sensor_sim.rig.mounts import Mount, MountPose, Rig
from carla_sensor_sim.rig.rig_errors import Measurements, RigErrors
from carla_sensor_sim.sensors.errors.lidar import LidarErrors
from carla_sensor_sim.sensors.errors.odometry import Motion
from carla_sensor_sim.sensors.errors.settings import SensorErrors
from carla_sensor_sim.sensors.manager import SensorManager
from carla_sensor_sim.sensors.sensor import SensorTick
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.registry import CARLA_SENSORS, sensor_type
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.world import World

CHASE_CAMERA = Mount(
    "screenshot",
    "sensor.camera.rgb",
    MountPose(x=-6.0, y=-1.5, z=3.5, pitch=-15.0, yaw=6.0),
    attributes=Value.of({"image_size_x": 800, "image_size_y": 450, "shading": "natural"}, "").entries(),
)
# Behind a larger body the camera stands further off.
_CAR_HALF_LENGTH_M, _VAN_HALF_HEIGHT_M = 2.4, 1.2


def photograph(ego: Actor) -> SensorMeasurement:
    """The camera is never spawned and the world does not tick, so the run goes on as it would have."""
    world, blueprint = ego.get_world(), CHASE_CAMERA.configured(seed=0)
    camera = sensor_type(blueprint.id).sensor_class(blueprint)
    camera.check_world(world)
    pose, half = CHASE_CAMERA.at.transform(), ego.bounding_box.extent
    pose.location *= max(1.0, half.x / _CAR_HALF_LENGTH_M, half.z / _VAN_HALF_HEIGHT_M)
    tick = SensorTick(world, Actor(world, 0, blueprint, pose, ego), camera, 0.0)
    return camera.measure(tick, [tick])[0]


def check_rig(rig: Rig, errors: SensorErrors | None) -> None:
    """Refuses, with no world, what mounting the rig would. A user's own sensor is left to do that itself."""
    for real in RigErrors(rig, errors or SensorErrors(), seed=0).sensors.values():
        if real.mount.blueprint in CARLA_SENSORS:
            blueprint = real.mount.configured(seed=0)
            try:
                sensor_type(blueprint.id).sensor_class(blueprint)
            except InputError as error:
                raise real.mount.place.error(str(error)) from None


class MountedRig:
    """A rig's sensors, spawned on an ego and ticked together."""

    _errors: RigErrors | None = None
    """A server's sensors have none."""
    overdue: tuple[tuple[str, int], ...] = ()
    """The role and the kind of each sensor that measured before the last `report`, and gave nothing in it."""

    def __init__(
        self, rig: Rig, world: World, ego: Actor, seed: int, errors: SensorErrors | None = None
    ) -> None:
        self.rig = rig
        """As a driving function is told it."""
        self._errors = RigErrors(rig, errors or SensorErrors(), seed)
        self._world, self._ego = world, ego
        self._manager = SensorManager()
        self._actors: dict[str, Actor] = {}
        for real in self._errors.sensors.values():
            mount = real.mount
            blueprint, parent = mount.configured(seed), None if mount.fixed else ego
            try:
                actor = self._manager.spawn_sensor(world, blueprint, real.true_pose, parent)
                self._actors[mount.role] = actor
                self._manager._sensor_of(actor)._use_errors(real.settings, real.streams)
                if mount.send is not None:
                    self.send(mount.role, mount.send)
            except InputError as error:
                raise mount.place.error(str(error)) from None
        self._roles = {actor.id: role for role, actor in self._actors.items()}
        self._beacons = {mount.role: mount.send for mount in rig.sensors if mount.send is not None}

    def sweeping_lidars(self) -> tuple[str, ...]:
        """The roles of those whose scans are distorted by motion."""
        sensors = self._errors.sensors if self._errors else {}
        return tuple(
            role
            for role, real in sensors.items()
            if isinstance(real.settings, LidarErrors) and real.settings.motion_distortion
        )

    def send(self, role: str, text: str) -> None:
        self._manager.send(self._actors[role], text.encode())

    def prepare_screenshot(self) -> None:
        """The first picture may compile kernels, which a node's peers would take for silence."""
        photograph(self._ego)

    def save_screenshot(self, path: Path) -> None:
        photograph(self._ego).save_to_disk(path)

    def report(self, ego: Actor, measured: Measurements) -> tuple[Odometry | None, Measurements]:
        """What a driving function is given now, of what `tick` has measured in this tick and before."""
        truth = Motion(
            self._world.elapsed_ns, ego.get_transform(), ego.get_velocity(), ego.get_angular_velocity()
        )
        if not self._errors:
            return truth.odometry(), measured
        odometry, arrived = self._errors.report(truth, measured, self._actors)
        heard = {role for role, _ in arrived}
        self.overdue = tuple({role: int(each.kind) for role, each in measured if role not in heard}.items())
        return odometry, arrived

    def tick(self) -> Measurements:
        """Ticks the world. Each measurement comes with its sensor's role."""
        measurements = self._manager.tick(self._world)
        for role, text in self._beacons.items():
            self.send(role, text)
        return [(self._roles[measurement.sensor_id], measurement) for measurement in measurements]
