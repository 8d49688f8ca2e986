format: 1
title: A van brakes while a child waits
map: straight
rig: rig.yaml
duration_s: 0.25
scenery: false
target: van
ego: {at: {road: 1, lane: -1, s_m: 20}, speed_kph: 36, driver: true}
actors:
  - name: van
    blueprint: vehicle.mercedes.sprinter
    size: {length_m: 6, width_m: 2, height_m: 2.5}
    gap_m: 12
    speed_kph: 18
    events: [{when: {time_s: 0.1}, speed: {to_kph: 0, rate_mps2: 4}}]
  - {name: child, blueprint: walker.pedestrian.0009, ahead_m: 40, right_m: 5, heading_deg: -90}
