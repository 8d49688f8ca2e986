"""Spawns sensors, ticks the world, and collects the measurements that are due."""

from __future__ import annotations

import dataclasses
import operator
from collections import deque
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from numbers import Integral

from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.inputs.settings import SettingError
from carla_sensor_sim.sensors.attributes import TickDescription, attribute_error, read_attributes
from carla_sensor_sim.sensors.sensor import Sensor, SensorTick
from carla_sensor_sim.sensors.v2x.radio import CustomSensor
from carla_sensor_sim.wire.measurement import SensorMeasurement
from carla_sensor_sim.wire.registry import sensor_type
from carla_sensor_sim.world.actors import Actor
from carla_sensor_sim.world.assets.blueprint import ActorBlueprint
from carla_sensor_sim.world.world import World

_NANOSECONDS = 10**9


class _Listener:
    """A checked sensor and its timer. Making one changes nothing in the world."""

    def __init__(self, blueprint: ActorBlueprint, world: World, parent: Actor | None) -> None:
        sensor_class = sensor_type(blueprint.id).sensor_class
        self._blueprint = blueprint.copy()
        self._period_ns = round(read_attributes(TickDescription, blueprint).sensor_tick * _NANOSECONDS)
        self._waited_ns = self._waited_steps = 0
        self.is_due_at_once = False
        self.sensor: Sensor = sensor_class(blueprint)
        self.sensor.check_world(world)
        self.sensor.check_parent(parent)
        step_ns = _step_ns(world)
        # The same rule as in `interval_after`, solved for the number of steps.
        self._checked(step_ns * max(1, -(-2 * self._period_ns // (2 * step_ns + 1))))

    def interval_after(self, step_ns: int) -> float | None:
        """The seconds that a measurement would cover, if one more step makes it due."""
        waited_ns = self._waited_ns + step_ns
        # A step such as 1/30 s loses up to half a nanosecond in rounding, which must not cost a frame.
        rounding_ns = (self._waited_steps + 1) // 2
        is_due = self.is_due_at_once or waited_ns + rounding_ns >= self._period_ns
        return self._checked(waited_ns) if is_due else None

    def count_step(self, step_ns: int, was_due: bool) -> None:
        self.is_due_at_once = False
        self._waited_ns = 0 if was_due else self._waited_ns + step_ns
        self._waited_steps = 0 if was_due else self._waited_steps + 1

    def _checked(self, interval_ns: int) -> float:
        seconds = interval_ns / _NANOSECONDS
        try:
            self.sensor.check_interval(seconds)
        except SettingError as error:
            raise attribute_error(self._blueprint, error) from None
        return seconds


class SensorManager:
    """Tick the manager, not the world: a sensor's timer counts only the ticks made here.

    ``v2x_start_ms`` is the world's start in milliseconds since 2004, from which CAMs count their time.
    With more ``threads``, cameras, lidars and radars are measured side by side. The bytes are the same.
    """

    _measures_at_once = False

    def __init__(self, *, v2x_start_ms: int = 0, threads: int = 1) -> None:
        if not isinstance(threads, int | Integral) or threads < 1:
            raise InputError(f"threads must be a whole number of at least 1, not {threads!r}")
        self._helpers = operator.index(threads) - 1
        self._pool = ThreadPoolExecutor(self._helpers, "sensors") if self._helpers else None
        self._v2x_start_ms = operator.index(v2x_start_ms)
        self._listeners: dict[Actor, _Listener] = {}

    def spawn_sensor(
        self, world: World, blueprint: ActorBlueprint, transform: Transform, parent: Actor | None = None
    ) -> Actor:
        """Spawns a sensor at ``transform`` in its parent's frame, and listens to it.

        A failure changes neither the world nor the manager, and uses no actor id.
        """
        listener = _Listener(blueprint, world, parent)
        actor = world.spawn_actor(blueprint, transform, parent)
        self._start(world, actor, listener)
        return actor

    def listen(self, world: World, sensor: Actor) -> None:
        """Starts a sensor that was spawned or stopped before, with a fresh timer and noise stream.

        One that is listening goes on undisturbed. One that is refused stays alive and silent.
        """
        if sensor.get_world() is not world:
            raise InputError(f"{sensor} belongs to another world")
        if not sensor.is_alive:
            raise InputError(f"{sensor} has been destroyed")
        if sensor not in self._listeners:
            self._start(world, sensor, _Listener(_blueprint_of(sensor), world, sensor.parent))

    def stop(self, sensor: Actor) -> None:
        """Ends a sensor's measurements, and drops any messages that it has queued. The actor stays."""
        self._listeners.pop(sensor, None)

    def is_listening(self, sensor: Actor) -> bool:
        """Whether the ``sensor`` actor is alive and measuring."""
        return sensor.is_alive and sensor in self._listeners

    def send(self, sensor: Actor, message: bytes | str) -> None:
        """Queues up to 100 bytes on a custom V2X sensor, for its next due tick. Text goes as UTF-8."""
        if not self.is_listening(sensor):
            raise InputError(f"{sensor} cannot send: it is not a sensor that is listening")
        radio = self._listeners[sensor].sensor
        if not isinstance(radio, CustomSensor):
            raise InputError(f"{sensor} cannot send: only sensor.other.v2x_custom can")
        radio.send(sensor, message.encode() if isinstance(message, str) else bytes(memoryview(message)))

    def tick(self, world: World) -> list[SensorMeasurement]:
        """Ticks the world, then measures each of its sensors that is due, in the order of listening.

        A sensor is due once ``sensor_tick`` has passed since its last measurement, and the new one covers
        that whole time. A destroyed sensor drops out, as does one whose parent is destroyed.

        If a longer step has made a measurement too large, it raises before anything moves.
        """
        self._listeners = {actor: listener for actor, listener in self._listeners.items() if actor.is_alive}
        if not self._listeners:
            world.tick()
            return []
        step_ns = _step_ns(world)
        intervals = {
            actor: listener.interval_after(step_ns)
            for actor, listener in self._listeners.items()
            if step_ns and actor.get_world() is world
        }
        ticks = [
            SensorTick(world, actor, self._listeners[actor].sensor, interval, self._v2x_start_ms)
            for actor, interval in intervals.items()
            if interval is not None
        ]
        for actor in intervals:
            self._listeners[actor].sensor.before_tick(actor)
        for tick in ticks:
            tick.sensor.prepare(tick)
        world.tick()
        for actor, interval in intervals.items():
            self._listeners[actor].sensor.after_tick(actor)
            self._listeners[actor].count_step(step_ns, interval is not None)
        measured = _measure_on(self._pool, self._helpers, world, ticks) if self._pool else _measure(ticks)
        return [measurement for tick in ticks for measurement in measured[tick]]

    def _sensor_of(self, actor: Actor) -> Sensor:
        return self._listeners[actor].sensor

    def _start(self, world: World, actor: Actor, listener: _Listener) -> None:
        listener.sensor.start(world, actor)
        listener.is_due_at_once = self._measures_at_once
        self._listeners[actor] = listener


def _measure(ticks: list[SensorTick]) -> dict[SensorTick, list[SensorMeasurement]]:
    return {tick: tick.sensor.measure(tick, ticks) for tick in ticks}


def _measure_on(
    pool: ThreadPoolExecutor, helpers: int, world: World, ticks: list[SensorTick]
) -> dict[SensorTick, list[SensorMeasurement]]:
    jobs: dict[Hashable, list[SensorTick]] = {}
    for tick in ticks:
        jobs.setdefault(tick.sensor.job(tick), []).append(tick)
    measured = _measure(jobs.pop(None, []))
    world.rays.layers()  # Brings the scene up to date, so that the threads only read it.

    def steps(job: list[SensorTick]) -> Iterator[None]:
        for tick in job:
            yield from tick.sensor.prepare_steps(tick, job)
            measured[tick] = tick.sensor.measure(tick, job)
            yield

    waiting = deque(map(steps, jobs.values()))
    futures = [pool.submit(_take_steps, waiting) for _ in range(min(helpers, len(jobs) - 1))]
    try:
        _take_steps(waiting)
    finally:
        wait(futures)  # Even after an error, nothing may go on reading a world that the caller can change.
    for future in futures:
        future.result()
    return measured


def _take_steps(waiting: deque[Iterator[None]]) -> None:
    """The jobs advance in turn, so that no thread is left with a whole long one at the end."""
    while True:
        try:
            job = waiting.popleft()
        except IndexError:
            return
        for _ in job:
            waiting.append(job)
            break


def _step_ns(world: World) -> int:
    """The length of the next tick, or 0 if the world has no fixed step yet and so cannot tick."""
    return round(float(world.get_settings().fixed_delta_seconds or 0) * _NANOSECONDS)


def _blueprint_of(actor: Actor) -> ActorBlueprint:
    """An actor keeps its attributes as text alone, so their types come from the defaults."""
    defaults = sensor_type(actor.type_id).sensor_class.blueprint(actor.type_id)
    return ActorBlueprint(
        actor.type_id,
        (
            dataclasses.replace(attribute, chosen=actor.attributes[attribute.id])
            for attribute in defaults
            if attribute.id in actor.attributes
        ),
    )
