"""Calls about traffic lights. The client reads their states and times from the world's state."""

from __future__ import annotations

from typing import Any

from carla_sensor_sim.server.calls.table import Caller, Reply, actor_call, call
from carla_sensor_sim.server.shapes import box_fields, flag, number, whole
from carla_sensor_sim.world.traffic_actors import TrafficLight


@call(flag, reply=Reply.VOID)
def freeze_all_traffic_lights(caller: Caller, frozen: bool) -> None:
    caller.simulation.world.freeze_all_traffic_lights(frozen)


@call(reply=Reply.VOID)
def reset_all_traffic_lights(caller: Caller) -> None:
    caller.simulation.world.reset_all_traffic_lights()


def _group(light: TrafficLight) -> list[int]:
    return [member.id for member in light.get_group_traffic_lights()]


def _boxes(light: TrafficLight) -> list[Any]:
    return [box_fields(box) for box in light.get_light_boxes()]


actor_call("set_traffic_light_state", TrafficLight, TrafficLight.set_state, whole)
actor_call("set_traffic_light_green_time", TrafficLight, TrafficLight.set_green_time, number)
actor_call("set_traffic_light_yellow_time", TrafficLight, TrafficLight.set_yellow_time, number)
actor_call("set_traffic_light_red_time", TrafficLight, TrafficLight.set_red_time, number)
actor_call("reset_traffic_light_group", TrafficLight, TrafficLight.reset_group)
actor_call("get_group_traffic_lights", TrafficLight, _group, reply=Reply.VALUE)
actor_call("get_light_boxes", TrafficLight, _boxes, reply=Reply.VALUE)
