# The defaults. Copy this file, change it, and pass it as params_file:=FILE or --params-file FILE.
/**:
  ros__parameters:
    # The version of the file.
    format: 2
    # A built-in policy, or package.module:Class. A launch argument or a flag comes before it.
    policy: predictive
    # The throttle in the state cruise, when there is no driver. hysteresis halves it in warning.
    cruise_throttle: 0.55
    # The gap that means a clear road, in m.
    valid_max: 80.0
    # Whether the AEB may brake before /aeb/arm is called.
    start_armed: true
    # The seconds that each /aeb/obstacle_distance counts for, when no /aeb/situation gives the time.
    fixed_update: 0.05
    # Wall-clock seconds before a silent node is a fault.
    peer_timeout: 5.0

    # A policy's own parameters go here too. The manual's page on this file lists those of `predictive`.
    # stop_margin_m: 2.0

    # Of the built-in policies only `hysteresis` reads the rest, and the others refuse them.
    # The AEB warns when the gap falls below this, in m.
    # warn_enter: 18.0
    # The AEB cruises again when the gap rises above this, in m.
    # warn_exit: 24.0
    # The AEB brakes when it is closing and the gap falls below this, in m.
    # brake_enter: 7.0
    # The AEB eases the brake when the gap rises above this, in m.
    # brake_exit: 12.0
    # The ego counts as closing when the gap shrinks faster than this, in m/s.
    # close_min: 0.5
    # The brake pedal in the state warning.
    # warn_brake: 0.15
    # The brake pedal in the state braking.
    # brake_max: 1.0
    # Lidar returns nearer than this, in m, are ignored.
    # valid_min: 0.3
    # The distance from the lidar to the front bumper, in m. Default: taken from the ego's box.
    # bumper_offset: 2.4
    # No new obstacle is detected nearer to the lidar than this, in m.
    # lidar_x_min: 3.0
    # How many points of the fused scans, within 1 m of range, make an obstacle.
    # lidar_min_points: 6
