format: 1
ego_role: hero
sensors:
  - role: roof
    blueprint: sensor.lidar.ray_cast
    at: {z: 2.0}
    attributes: {channels: 8, points_per_second: 60000, rotation_frequency: 20, upper_fov: 0, lower_fov: -7, range: 30}
  - {role: imu, blueprint: sensor.other.imu}
