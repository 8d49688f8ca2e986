format: 1
title: The driver stops for a red light that the camera sees, and goes on at green
map: town
rig: perception
duration_s: 25
ego:
  at: {road: 1, lane: -1, s_m: 120}
  speed_kph: 30
  driver: true
  stop_short_m: 7
  events:
    - lights: red
    - when: {ego_stopped_s: 1.5}
      lights: green
    - when: {travelled_m: 65}
      end: true
