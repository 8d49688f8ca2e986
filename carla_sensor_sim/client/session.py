"""Our session on a server that others may share: what we change there, and putting it back.

Every actor of ours has a mark in its ``ros_name``, and every other change has an actor whose mark says how to
undo it. So the server itself holds the record, and a later run, from any machine, can tidy up a killed one.
"""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import re
import secrets
import signal
import struct
import threading
from collections.abc import Callable, Iterator

import carla

from carla_sensor_sim.client.address import Server
from carla_sensor_sim.client.connection import ANSWER_WITHIN_S
from carla_sensor_sim.geometry.transform import Transform
from carla_sensor_sim.inputs.errors import InputError, suggestion
from carla_sensor_sim.world.weather import WeatherParameters

# The 1 is the format. CARLA's own ROS interface makes topics of these names, so they are words.
_MARK = re.compile(
    r"carla_aeb_1_(?P<run>[0-9a-f]{8})_"
    r"(?P<kind>actor|lights|settings(?=_)|weather(?=_))"
    r"(_(?P<synchronous>[01])_(?P<step>[0-9a-f]{16})|_(?P<weather>[0-9a-f]{112}))?"
)
_STEP, _WEATHER = struct.Struct(">d"), struct.Struct(">14f")
_WEATHER_FIELDS = [field.name for field in dataclasses.fields(WeatherParameters)]
_KEEPER = "sensor.other.gnss"  # It has no body, and costs nothing.
_TICKED_WITHIN_S = 0.7
_TIDY_WITHIN_S = 4.0

_log = logging.getLogger(__name__)


class Session:
    """A connection to a server, which undoes all that it has changed there."""

    def __init__(self, server: Server, client: carla.Client) -> None:
        self.server, self.client = server, client
        self.world = client.get_world()
        self._run = secrets.token_hex(4)
        self._library: carla.BlueprintLibrary = None
        self._listening: list[carla.Sensor] = []
        self._frame: int | None = None
        self._holds_lights = self._has_weather = False
        self._has_changed = False

    def tidy_after_others(self) -> None:
        """Undoes what killed runs left."""
        if self.world.get_settings().synchronous_mode and self._is_being_ticked():
            raise InputError(f"another client is ticking the CARLA server at {self.server}; only one may")
        if left := self._marked():
            self._undo(left)
            _log.warning("removed what a killed run had left on the CARLA server at %s", self.server)

    def make_synchronous(self, step: float) -> None:
        self._library = self.world.get_blueprint_library()
        settings = self.world.get_settings()
        step_before = _STEP.pack(settings.fixed_delta_seconds or 0.0).hex()
        self._keep_note(f"settings_{settings.synchronous_mode:d}_{step_before}")
        settings.synchronous_mode, settings.fixed_delta_seconds = True, step
        self.world.apply_settings(settings)

    def blueprint(self, blueprint_id: str) -> carla.ActorBlueprint:
        try:
            return self._library.find(blueprint_id)
        except IndexError:
            hint = suggestion(blueprint_id, (each.id for each in self._library))
            raise InputError(f"the server at {self.server} has no '{blueprint_id}'; {hint}") from None

    def spawn(
        self,
        blueprint: carla.ActorBlueprint,
        pose: carla.Transform,
        parent: carla.Actor = None,
        kind: str = "actor",
    ) -> carla.Actor:
        self._has_changed = True
        blueprint.set_attribute("ros_name", f"carla_aeb_1_{self._run}_{kind}")
        return self.world.spawn_actor(blueprint, pose, attach_to=parent)

    def listen(self, sensor: carla.Sensor, callback: Callable[[carla.SensorData], None]) -> None:
        self._listening.append(sensor)
        sensor.listen(callback)

    def stop(self, sensor: carla.Sensor) -> None:
        self._listening.remove(sensor)
        sensor.stop()

    def hold_lights(self, light: carla.TrafficLight) -> None:
        """Freezes every light. ``light`` is any of them."""
        if not (self._holds_lights or light.is_frozen()):
            self._keep_note("lights")
            self.world.freeze_all_traffic_lights(True)
        self._holds_lights = True

    def set_weather(self, weather: WeatherParameters) -> None:
        if not self._has_weather:
            before = self.world.get_weather()
            self._keep_note(
                f"weather_{_WEATHER.pack(*(getattr(before, name) for name in _WEATHER_FIELDS)).hex()}"
            )
        self._has_weather = True
        self.world.set_weather(carla.WeatherParameters(**dataclasses.asdict(weather)))

    def destroy(self, actor: carla.Actor) -> None:
        self._destroy([actor])

    def tick(self, alone: bool = False) -> int:
        """With ``alone``, no frame may have passed since our last."""
        last, self._frame = self._frame, self.world.tick(ANSWER_WITHIN_S)
        if alone and last is not None and self._frame != last + 1:
            raise InputError(f"another client ticked the CARLA server at {self.server} during the run")
        return self._frame

    def clear(self, keep: str | None = "settings") -> None:
        """Removes our actors and puts back the lights and the weather."""
        while self._listening:
            self._listening.pop().stop()
        ours = [(actor, mark) for actor, mark in self._marked() if mark["run"] == self._run]
        self._undo([(actor, mark) for actor, mark in ours if mark["kind"] != keep])
        self._holds_lights = self._has_weather = False

    def close(self) -> None:
        if not self._has_changed:
            return
        self._has_changed = False
        with _undisturbed():
            self.client.set_timeout(_TIDY_WITHIN_S)
            try:
                self.clear(keep=None)
            except RuntimeError:
                _log.warning("the CARLA server at %s could not be tidied; the next run will", self.server)

    def _keep_note(self, note: str) -> None:
        self.spawn(self.blueprint(_KEEPER), carla.Transform(), kind=note)

    def _is_being_ticked(self) -> bool:
        try:
            for _ in range(2):  # A server may greet us with its last frame.
                self.world.wait_for_tick(_TICKED_WITHIN_S)
        except RuntimeError:
            return False
        return True

    def _next_frame(self) -> None:
        """The client learns of actors only from a frame, and a stopped CARLA sends none to a newcomer."""
        if self.world.get_settings().synchronous_mode:
            self.world.tick()
        else:
            self.world.wait_for_tick()

    def _marked(self) -> list[tuple[carla.Actor, re.Match[str]]]:
        """The youngest first, so a sensor comes before its parent."""
        self._next_frame()
        actors = sorted(self.world.get_actors(), key=lambda actor: -actor.id)
        return [(a, mark) for a in actors if (mark := _MARK.fullmatch(a.attributes.get("ros_name", "")))]

    def _undo(self, marked: list[tuple[carla.Actor, re.Match[str]]]) -> None:
        """A note goes only once it has been acted on, in case we are killed too."""
        if not marked:
            return
        self._destroy([actor for actor, mark in marked if mark["kind"] == "actor"])
        for _, mark in marked:
            if mark["kind"] == "lights":
                self.world.freeze_all_traffic_lights(False)
                self.world.reset_all_traffic_lights()
            elif mark["weather"]:
                fields = zip(_WEATHER_FIELDS, _WEATHER.unpack(bytes.fromhex(mark["weather"])), strict=True)
                self.world.set_weather(carla.WeatherParameters(**dict(fields)))
            # If it runs freely, someone has chosen new settings since.
            elif mark["step"] and (settings := self.world.get_settings()).synchronous_mode:
                settings.synchronous_mode = mark["synchronous"] == "1"
                settings.fixed_delta_seconds = _STEP.unpack(bytes.fromhex(mark["step"]))[0] or None
                self.world.apply_settings(settings)
        self._destroy([actor for actor, mark in marked if mark["kind"] != "actor"])
        self._next_frame()

    def _destroy(self, actors: list[carla.Actor]) -> None:
        self.client.apply_batch_sync([carla.command.DestroyActor(actor.id) for actor in actors])


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """A second Ctrl-C must not cut the tidying short."""
    with contextlib.ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                handlers.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield


def their_pose(pose: Transform, lift: float = 0.0) -> carla.Transform:
    x, y, z = pose.location
    return carla.Transform(carla.Location(x, y, z + lift), carla.Rotation(*pose.rotation))
