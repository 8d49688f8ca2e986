# One level laser at the bumper, so that a run of the search benchmark takes milliseconds.
format: 1
sensors:
  - role: lidar
    blueprint: sensor.lidar.ray_cast
    at: {x: 2.45, z: 0.6}
    attributes: {channels: 1, upper_fov: 0, lower_fov: 0, horizontal_fov: 90, points_per_second: 1800, rotation_frequency: 10, range: 100, dropoff_general_rate: 0, dropoff_zero_intensity: 0}
