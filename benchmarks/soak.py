"""Ticks and reloads a server for long through the official client, and watches what the server holds.

The exit status is 1 if it stalls, or if its memory, threads or descriptors grow. It needs Linux.
"""

from __future__ import annotations

import argparse
import queue
import sys
import time
from typing import Any

from benchmarks.figures.server import lidar_blueprint
from benchmarks.served import HOST, Usage, served
from benchmarks.traffic import STEP

# More maps than the server keeps, so that loads both find them and build them.
_MAPS = ("town", "straight", "bends", "", "curves")
_STALL = 30.0  # Seconds.
_ALLOWED_MIB = 16.0
_CLOSING = 4  # Sockets that the client has closed, and the server has yet to hear of.
_ROWS = 10


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--ticks", type=int, default=50_000, help="in one world (default: %(default)s)")
    parser.add_argument("--reloads", type=int, default=300, help="after those (default: %(default)s)")
    options = parser.parse_args(arguments)
    if min(options.ticks, options.reloads) < _ROWS:
        parser.error(f"--ticks and --reloads must be at least {_ROWS}")
    import carla

    with served() as server:
        client = carla.Client(HOST, server.port)
        client.set_timeout(_STALL)
        client.get_world().apply_settings(carla.WorldSettings(True, fixed_delta_seconds=STEP))
        scene = _Scene(carla, client.get_world())

        def reload(number: int) -> None:
            nonlocal scene
            scene.stop()
            name = _MAPS[number % len(_MAPS)]
            world = client.load_world(name, False) if name else client.reload_world(False)
            scene = _Scene(carla, world)
            scene.tick()

        is_flat = True
        print(f"{'':>15} {'MiB':>7} {'Threads':>8} {'Descriptors':>12} {'Slowest, s':>11}")
        for what, count, step in (
            ("ticks", options.ticks, lambda _: scene.tick()),
            ("reloads", options.reloads, reload),
        ):
            rows = []
            for row in range(_ROWS):
                start, end = count * row // _ROWS, count * (row + 1) // _ROWS
                slowest = max(_seconds(step, number) for number in range(start, end))
                rows.append(server.usage())
                memory, threads, descriptors = rows[-1]
                print(
                    f"{end:>7} {what:<7} {memory:7.1f} {threads:8} {descriptors:12} {slowest:11.3f}",
                    flush=True,
                )
            is_flat &= _is_flat(rows)
        scene.stop()
    print("flat" if is_flat else "NOT FLAT")
    return 0 if is_flat else 1


class _Scene:
    """A car that circles with a lidar, a camera and an IMU. Each tick waits for all three."""

    def __init__(self, carla: Any, world: Any) -> None:
        self._world = world
        self._frames: queue.SimpleQueue[int] = queue.SimpleQueue()
        library = world.get_blueprint_library()
        car = world.spawn_actor(library.find("vehicle.audi.a2"), world.get_map().get_spawn_points()[0])
        car.apply_ackermann_control(carla.VehicleAckermannControl(steer=-0.7, speed=2))
        camera = library.find("sensor.camera.rgb")
        camera.set_attribute("image_size_x", "64")
        camera.set_attribute("image_size_y", "48")
        self._sensors = [
            world.spawn_actor(blueprint, carla.Transform(carla.Location(z=2)), car)
            for blueprint in (lidar_blueprint(world), camera, library.find("sensor.other.imu"))
        ]
        for sensor in self._sensors:
            sensor.listen(lambda data: self._frames.put(data.frame))

    def tick(self) -> None:
        frame = self._world.tick(_STALL)
        if any(self._frames.get(timeout=_STALL) != frame for _ in self._sensors):
            raise RuntimeError(f"a measurement of frame {frame} is missing")

    def stop(self) -> None:
        """The car and the last sensor are left for the load to remove."""
        self._sensors[-1].stop()
        for sensor in self._sensors[:-1]:
            sensor.destroy()


def _seconds(step: Any, number: int) -> float:
    start = time.perf_counter()
    step(number)
    return time.perf_counter() - start


def _is_flat(rows: list[Usage]) -> bool:
    """The most in the second half, against the most in the first, in which the caches fill."""
    early, late = (Usage(*map(max, *half)) for half in (rows[: _ROWS // 2], rows[_ROWS // 2 :]))
    return (
        late.resident_mib <= early.resident_mib + _ALLOWED_MIB
        and late.threads <= early.threads
        and late.descriptors <= early.descriptors + _CLOSING
    )


if __name__ == "__main__":
    sys.exit(main())
