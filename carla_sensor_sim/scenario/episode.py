"""A stage as its peers see it. The simulation node and the in-process runner both play through this."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from carla_sensor_sim.messages.lockstep import (
    Command,
    Controls,
    EgoVehicle,
    FiredSensor,
    ObstacleReport,
    Status,
    Tick,
    throttle_off,
)
from carla_sensor_sim.scenario.stage import Stage, Step
from carla_sensor_sim.scenario.trace import TraceRow
from carla_sensor_sim.world.control import VehicleControl
from carla_sensor_sim.world.physics.presets import GRAVITY, LIGHT_PEDAL


class Episode:
    """One run as the lockstep's messages: `tick` goes out, `answer` takes its command, `advance` applies it.

    Making one plays the first tick, in which only the test driver has a say. Iterating gives each tick's
    `Step`, and advances when the next is asked for, so the stage is always at the tick in hand.
    """

    def __init__(self, stage: Stage, number: int = 1) -> None:
        self.stage = stage
        self.number = number
        box, demand_at = stage.ego.bounding_box, stage.ego.brake_demand_at
        self._ego = EgoVehicle(
            stage.sensors.rig.ego_role,
            box.extent.x + box.location.x,
            box.extent.x - box.location.x,
            2 * box.extent.y,
            2 * box.extent.z,
            stage.ego.data_sheet,
            stage.sensors.sweeping_lidars(),
            brake_curve=(LIGHT_PEDAL, demand_at(LIGHT_PEDAL), 1.0, demand_at(1.0)),
        )
        self._fixed = {mount.role for mount in stage.sensors.rig.sensors if mount.fixed}
        self._last = Command(number, 0, Controls())
        self._warns = False
        self._take(stage.step())

    def __iter__(self) -> Iterator[Step]:
        yield self.step
        while not self.step.ended:
            self.advance()
            yield self.step

    def answer(self, command: Command, report: ObstacleReport | None = None) -> TraceRow:
        """Closes the tick in flight. ``report`` is perception's, for a test driver who follows it."""
        if report:  # A driver who cannot see stops.
            self.stage.report_obstacle(0.0 if report.faults else report.obstacle_distance_m)
            command = replace(command, faults=tuple(dict.fromkeys(command.faults + report.faults)))
            if report.faults:
                command = replace(command, controls=throttle_off(command.controls))
        if self.step.truth.contact_with and self._last.frame:
            # This tick was measured after the impact, in the rebound. What was in force is what counts.
            command = replace(
                command, controls=self._last.controls, status=replace(self._last.status, events=())
            )
        row = self._row(command)
        self._last, self._warns = command, row.warns
        if command.status.state == "braking":
            self.stage.note_braking()
        return row

    def advance(self) -> None:
        """Plays the next tick with the last command."""
        controls = self._last.controls
        # CARLA's controls are float32, and so is a bare /aeb/control: every route gives the same run.
        throttle, steer, brake = np.array([controls.throttle, controls.steer, controls.brake], "f4").tolist()
        control = VehicleControl(throttle, steer, brake, reverse=controls.reverse)
        self._take(self.stage.step(control, self._warns))

    def unanswered(self, fault: str) -> Command:
        """What stands in for a silent peer: throttle off, any brake held, and the driver still steering."""
        tick, last = self.tick, self._last
        controls = throttle_off(tick.driver or last.controls, last.controls.brake)
        status = Status(last.status.state, brake=last.status.brake, reason=fault)
        return Command(tick.episode, tick.frame, controls, status, (fault,))

    def doubted(self, command: Command, fault: str) -> Command:
        """A command that came beside an unreadable one. It may add brake, and take none away."""
        last = self._last
        controls = throttle_off(command.controls, last.controls.brake)
        status = replace(command.status, brake=max(command.status.brake, last.status.brake))
        return replace(command, controls=controls, status=status, faults=(*command.faults, fault))

    def _row(self, command: Command) -> TraceRow:
        demand_at, driver = self.stage.ego.brake_demand_at, self.step.driver
        applied, drivers = command.controls.brake, driver.brake if driver else 0.0
        # Only the status shows a demand that the driver's own braking covers. The margin is for float32.
        demanded = applied if applied > drivers + 1e-6 else min(max(command.status.brake, 0.0), applied)
        demand = demand_at(demanded)
        added = max(demand - demand_at(drivers), 0.0)
        return TraceRow(self.step.truth, command, demand, added, self._needed_ttc_s())

    def _needed_ttc_s(self) -> float:
        sheet, grip = self._ego.data_sheet, self.stage.world.friction_at(self.stage.ego.get_location())
        braking = min(sheet.max_braking_mps2, grip * GRAVITY)
        return sheet.brake_delay_s + sheet.brake_rise_s / 2 + abs(self.step.truth.speed_mps) / (2 * braking)

    def _take(self, step: Step) -> None:
        world, driver = self.stage.world, step.driver
        frames: dict[tuple[str, int], list[int]] = {}
        for role, measurement in step.measurements:
            frames.setdefault((role, int(measurement.kind)), []).append(measurement.frame)
        fired = tuple(
            FiredSensor(role, kind, len(of), role in self._fixed, tuple(of) if of[0] < world.frame else ())
            for (role, kind), of in frames.items()
        )
        self.step = step
        self.tick = Tick(
            self.number,
            world.frame,
            world.elapsed_seconds,
            self._ego,
            fired,
            Controls(driver.throttle, driver.steer, driver.brake, driver.reverse) if driver else None,
            self._last.status.brake,
            has_odometry=step.odometry is not None,
            overdue=tuple(
                FiredSensor(role, kind, 0, role in self._fixed) for role, kind in self.stage.sensors.overdue
            ),
        )
