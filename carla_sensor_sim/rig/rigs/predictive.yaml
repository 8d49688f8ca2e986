# The predictive policy's: two roof lidars with CARLA's drop-offs, back to back, and a forward radar.
format: 1
sensors:
  - role: lidar
    blueprint: sensor.lidar.ray_cast
    anchor: auto
    at: {z: 2.0}
    attributes:
      {channels: 38, points_per_second: 486400, horizontal_fov: 160, upper_fov: 2, lower_fov: -17.5, range: 150,
       rotation_frequency: 20, noise_stddev: 0.02}
  - role: rear_lidar
    blueprint: sensor.lidar.ray_cast
    anchor: auto
    at: {z: 2.0, yaw: 180}
    attributes:
      {channels: 16, points_per_second: 80000, horizontal_fov: 150, upper_fov: -1, lower_fov: -21, range: 30,
       rotation_frequency: 20, noise_stddev: 0.02}
  - role: radar
    blueprint: sensor.other.radar
    anchor: auto
    at: {x: 0.5, z: 1.9, pitch: -2}
    attributes: {horizontal_fov: 24, vertical_fov: 8, range: 100, points_per_second: 3000}
