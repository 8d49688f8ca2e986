format: 1
title: An adult walks into the lane from the right
map: straight
duration_s: 15
ego:
  at: {road: 1, lane: -3, s_m: 20}
  speed_kph: 25
  driver: true
actors:
  - name: pedestrian
    blueprint: walker.pedestrian.0015
    gap_m: 40
    right_m: 4
    heading_deg: -90
    events:
      - when: {ttc_below_s: 2.9}
        speed: {to_kph: 5}
