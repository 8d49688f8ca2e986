format: 1
title: A slower car cuts in from the right, then pulls away
map: straight
duration_s: 15
ego:
  at: {road: 1, lane: -1, s_m: 20}
  speed_kph: 50
  driver: true
actors:
  - name: cutter
    blueprint: vehicle.lincoln.mkz_2020
    gap_m: 30
    lanes_right: 1
    speed_kph: 35
    events:
      - when: {gap_below_m: 20}
        shift: {lanes_right: -1, duration_s: 3}
      - when: {after_s: 5}
        speed: {to_kph: 70, rate_mps2: 2}
