# The predictive policy's: a roof lidar with CARLA's drop-offs, and a forward radar under it.
format: 1
sensors:
  - role: lidar
    blueprint: sensor.lidar.ray_cast
    at: {z: 2.0}
    attributes:
      {channels: 44, points_per_second: 1232000, range: 100, rotation_frequency: 20, upper_fov: 2.5, lower_fov: -19,
       noise_stddev: 0.02}
  - role: radar
    blueprint: sensor.other.radar
    at: {x: 0.5, z: 1.9, pitch: -2}
    attributes: {horizontal_fov: 24, vertical_fov: 8, range: 100, points_per_second: 3000}
