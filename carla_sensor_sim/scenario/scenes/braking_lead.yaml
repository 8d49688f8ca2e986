format: 1
title: The car ahead brakes to a stop from 30 km/h
map: straight
duration_s: 20
ego:
  speed_kph: 30
  driver: true
  events:
    - when: {ego_stopped_s: 1}
      end: true
actors:
  - name: lead
    gap_m: 25
    speed_kph: 30
    events:
      - when: {time_s: 2}
        speed: {to_kph: 0, rate_mps2: 4}
