"""Lets the client's Traffic Manager drive, and prints what happened as JSON.

    unshare -rn sh -c 'ip link set lo up && PYTHONPATH=. python test/server/autopilot_drive.py MAP CARS TICKS'

The Traffic Manager listens on every interface, so this runs only where loopback is the only one.
"""

import json
import os
import random
import socket
import sys

import carla

from benchmarks.served import HOST, served

STOP_LINE = 3.0  # Metres past a light's stop waypoint.


def lead_over(line, place):
    """How far a place on the line's lane is past it, or None for a place elsewhere."""
    offset = place - line.location
    ahead = offset.dot(line.get_forward_vector()) - STOP_LINE
    return ahead if abs(ahead) < 8 and abs(offset.dot(line.get_right_vector())) < 1.75 else None


def drive(client, count, ticks, seed):
    world = client.get_world()
    world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
    manager = client.get_trafficmanager()
    manager.set_synchronous_mode(True)
    manager.set_random_device_seed(seed)
    road_map, chance, command = world.get_map(), random.Random(seed), carla.command
    models = sorted(world.get_blueprint_library().filter_by_attribute("base_type", "car"), key=lambda b: b.id)
    answers = client.apply_batch_sync(
        [
            command.SpawnActor(chance.choice(models), point).then(
                command.SetAutopilot(command.FutureActor, True, manager.get_port())
            )
            for point in chance.sample(road_map.get_spawn_points(), count)
        ],
        True,
    )
    cars = list(world.get_actors([answer.actor_id for answer in answers]))
    collisions, sensors = [], []
    for car in cars:
        blueprint = world.get_blueprint_library().find("sensor.other.collision")
        sensors.append(world.spawn_actor(blueprint, carla.Transform(), car))
        sensors[-1].listen(lambda event: collisions.append((event.actor.type_id, event.other_actor.type_id)))
    lights = world.get_actors().filter("traffic.traffic_light")
    lines = [(light, waypoint.transform) for light in lights for waypoint in light.get_stop_waypoints()]

    places = {car.id: car.get_location() for car in cars}
    driven, limits, waits, crossings = dict.fromkeys(places, 0.0), set(), set(), []
    off_road, widest = 0, 0.0
    for _ in range(ticks):
        world.tick()
        for car in cars:
            before, place = places[car.id], car.get_location()
            places[car.id] = place
            driven[car.id] += place.distance(before)
            limits.add(round(car.get_speed_limit()))
            off_road += road_map.get_waypoint(place, project_to_road=False) is None
            widest = max(widest, place.distance_2d(road_map.get_waypoint(place).transform.location))
            for light, line in lines:
                if line.location.distance(place) > 12 or (ahead := lead_over(line, place)) is None:
                    continue
                if ahead >= 0 > (lead_over(line, before) or 0):
                    crossings.append(str(light.state))
                if ahead < 0 and light.state == carla.TrafficLightState.Red and place.distance(before) < 1e-3:
                    waits.add((car.id, light.id))
    return {
        "cars": len(cars),
        "least_metres": round(min(driven.values())),
        "mean_metres": round(sum(driven.values()) / len(cars)),
        "off_road": off_road,
        "widest_m": round(widest, 2),
        "collisions": sorted(set(collisions)),
        "waits_at_red": len(waits),
        "crossings": {state: crossings.count(state) for state in ("Green", "Yellow", "Red")},
        "speed_limits": sorted(limits),
    }


def main(town, cars, ticks, seed=0):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this in a network namespace that has only loopback")
    with served(town) as server:
        client = carla.Client(HOST, server.port)
        client.set_timeout(60)
        print(json.dumps(drive(client, int(cars), int(ticks), int(seed))), flush=True)
        os._exit(0)  # With the server still up, since the Traffic Manager goes on calling it.


if __name__ == "__main__":
    main(*sys.argv[1:])
